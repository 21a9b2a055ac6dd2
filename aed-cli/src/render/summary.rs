//! What stands before and after the findings of a check.

use std::io::{self, Write};

use aed::{Confusion, DEFAULT_RANKING, FileSummary, Fit, Summary, Task};

use super::style::{BOLD, DIM, WARNING, counted, grouped, item_noun, percent, safe};

/// How many common words and confusions are shown.
const LISTED: usize = 5;

pub fn opening(out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    let noun = item_noun(summary.task);
    for FileSummary { path, format, items, trusted, notes } in &summary.files {
        let (path, role) = (path.to_string_lossy(), if *trusted { "Trusted" } else { "Read" });
        line(out, role, &format!("{path}: {format}, {}", counted(*items, noun)))?;
        for note in notes {
            let at = note.line.map_or(String::new(), |line| format!(":{line}"));
            line(out, "Note", &format!("{path}{at}: {}", note.message))?;
        }
    }
    line(out, "Task", &format!("{}: {}", summary.task, contents(summary)))?;
    if let Some(encoder) = &summary.encoder {
        line(out, "Encoder", encoder)?;
    }
    if summary.detectors != [DEFAULT_RANKING] {
        line(out, "Ranking", &summary.detectors.join(", "))?;
    }
    if let Some(fit) = &summary.fit {
        line(out, "Model", &quality(fit, summary.task))?;
    }
    line(out, "Found", &found(summary))?;
    let weak = summary.fit.iter().filter(|fit| fit.weak).map(|fit| match fit.supplied {
        true => {
            "the model is too weak to be trusted: many findings will be its own mistakes. \
                 Check that its rows and columns are in the right order"
        }
        false => {
            "the model is too weak to be trusted: many findings will be its own mistakes. \
                  More data, --trusted or --encoder can help"
        }
    });
    for warning in weak.chain(summary.warnings.iter().map(String::as_str)) {
        writeln!(out, "{WARNING}warning:{WARNING:#} {}", safe(warning))?;
    }
    Ok(())
}

pub fn closing(out: &mut dyn Write, summary: &Summary, shown: usize) -> io::Result<()> {
    let change = |Confusion { class, label, suggested, .. }: &Confusion| {
        let class = class.as_ref().map_or(String::new(), |class| format!("{class}: "));
        format!("{class}{label} -> {suggested}")
    };
    let words = summary.common_words.iter().map(|common| {
        let usual = common
            .commonest
            .as_ref()
            .map_or(String::new(), |usual| format!(" (mostly {})", change(usual)));
        (common.count, format!("{}{usual}", common.word))
    });
    counts(out, "Most often flagged", words)?;
    counts(
        out,
        "Commonest confusions",
        summary.confusions.iter().map(|confusion| (confusion.count, change(confusion))),
    )?;
    if shown < summary.flagged_items {
        let all = counted(summary.flagged_items, &format!("flagged {}", item_noun(summary.task)));
        writeln!(
            out,
            "\n{DIM}Shown: {} of {all}. See more with --top N, --json or --scores FILE.{DIM:#}",
            grouped(shown)
        )?;
    }
    Ok(())
}

fn line(out: &mut dyn Write, heading: &str, text: &str) -> io::Result<()> {
    writeln!(out, "{BOLD}{heading:<8}{BOLD:#} {}", safe(text))
}

fn counts(
    out: &mut dyn Write,
    heading: &str,
    entries: impl Iterator<Item = (usize, String)>,
) -> io::Result<()> {
    for (index, (count, text)) in entries.take(LISTED).enumerate() {
        if index == 0 {
            writeln!(out, "\n{BOLD}{heading}{BOLD:#}")?;
        }
        writeln!(out, "{:>7}  {}", grouped(count), safe(&text))?;
    }
    Ok(())
}

fn contents(summary: &Summary) -> String {
    let Summary { task, items, tokens, annotations, labels, .. } = summary;
    let (items, tokens) =
        (counted(*items, &format!("labelled {}", item_noun(*task))), counted(*tokens, "token"));
    let kinds = |noun| counted(labels.len(), noun);
    match task {
        Task::Text => format!("{items}, {}", kinds("label")),
        Task::Token => format!("{items}, {tokens}, {}", kinds("label")),
        Task::Span => {
            format!("{items}, {tokens}, {} of {}", counted(*annotations, "span"), kinds("type"))
        }
        Task::MultiLabel => {
            format!("{items}, {} of {}", counted(*annotations, "label"), kinds("class"))
        }
        Task::Aspect => {
            format!("{items}, {} with {}", counted(*annotations, "pair"), kinds("label"))
        }
    }
}

fn quality(fit: &Fit, task: Task) -> String {
    let source = if fit.supplied { "your model's" } else { "held-out" };
    let accuracy = format!(
        "{source} accuracy {} (the commonest label alone: {})",
        percent(fit.accuracy),
        percent(fit.baseline)
    );
    let unit = if task == Task::Span { "span" } else { "class" };
    fit.f1.map_or(accuracy.clone(), |f1| format!("{accuracy}, {unit} F1 {}", percent(f1)))
}

fn found(summary: &Summary) -> String {
    if summary.findings == 0 {
        return "no likely errors".to_owned();
    }
    let items = counted(summary.flagged_items, item_noun(summary.task));
    let share = percent(summary.flagged_items as f64 / summary.items as f64);
    let kinds = Vec::from_iter(
        summary.kinds.iter().map(|(kind, count)| format!("{} {kind}", grouped(*count))),
    );
    let kinds = if kinds.len() > 1 { format!(": {}", kinds.join(", ")) } else { String::new() };
    format!("{} in {items} ({share}){kinds}", counted(summary.findings, "finding"))
}
