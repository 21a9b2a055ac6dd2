//! The study as one page without scripts or outside files.

use std::io::{self, Write};

use aed::train::{Curve, Level, Outcome, Study};

use super::{RECOVERED, figures, noise, setting};

const HEAD: &str = include_str!("head.html");

/// The edges of a chart's plot, in a view box of 240 × 160.
const LEFT: f64 = 36.0;
const RIGHT: f64 = 230.0;
const TOP: f64 = 8.0;
const BOTTOM: f64 = 138.0;

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub fn write(out: &mut dyn Write, study: &Study, corpus: &str) -> io::Result<()> {
    let title = format!("Training through noise: {}", escaped(corpus));
    writeln!(out, "{HEAD}<title>{title}</title>\n<main>\n<h1>{title}</h1>")?;
    writeln!(out, "<p>{}</p>", escaped(&setting(study)))?;
    write_table(out, study)?;
    writeln!(
        out,
        "<p class=note>Accuracy on the clean test labels, the best at each level in bold. {RECOVERED}</p>"
    )?;
    writeln!(
        out,
        "<h2>Accuracy in each epoch</h2>\n<p class=legend><span class=test>test, clean labels</span> \
         <span class=training>training, noisy labels</span> \
         <span class=clean>test, had the training labels been clean</span> \
         <span class=kept>the epoch that was kept</span></p>\n\
         <p class=note>One line for each seed. A training line that climbs past the share of right \
         labels shows a model that memorises the wrong ones.</p>"
    )?;
    for level in &study.levels {
        writeln!(out, "<h3>{}</h3>\n<div class=charts>", noise(study, level))?;
        level.outcomes.iter().try_for_each(|outcome| {
            write_chart(out, outcome, lowest_tick(level), study.clean.accuracy)
        })?;
        writeln!(out, "</div>")?;
    }
    writeln!(out, "</main>\n</html>")
}

fn write_table(out: &mut dyn Write, study: &Study) -> io::Result<()> {
    write!(out, "<div class=scroll><table>\n<tr><th>Remedy")?;
    study.levels.iter().try_for_each(|level| write!(out, "<th>{}", noise(study, level)))?;
    let remedies = study.levels.iter().take(1).flat_map(|level| &level.outcomes);
    for (index, first) in remedies.enumerate() {
        write!(out, "\n<tr><th scope=row>{}", first.robust)?;
        for level in &study.levels {
            let outcome = &level.outcomes[index];
            let is_best = level.outcomes.iter().all(|other| other.accuracy <= outcome.accuracy);
            let [accuracy, deviation, recovered] = figures(outcome);
            write!(out, "<td{}>{accuracy}", if is_best { " class=best" } else { "" })?;
            if outcome.deviation.is_some() {
                write!(out, " <small>{deviation}</small>")?;
            }
            if outcome.recovered.is_some() {
                write!(out, "<br><small>{recovered} recovered</small>")?;
            }
        }
    }
    writeln!(out, "\n</table></div>")
}

/// The bottom of all charts of a level, in percent: a multiple of 20, so that quarters are round.
fn lowest_tick(level: &Level) -> f64 {
    let curves = level.outcomes.iter().flat_map(|outcome| &outcome.curves);
    let lowest = curves
        .flat_map(|curve| curve.training.iter().chain(&curve.test))
        .fold(0.8_f64, |a, &b| a.min(b));
    (5.0 * lowest).floor() * 20.0
}

fn write_chart(out: &mut dyn Write, outcome: &Outcome, floor: f64, clean: f64) -> io::Result<()> {
    let epochs = outcome.curves.iter().map(|curve| curve.test.len()).max().unwrap_or(1);
    let x = |epoch: usize| match epochs {
        1 => f64::midpoint(LEFT, RIGHT),
        _ => LEFT + (RIGHT - LEFT) * (epoch - 1) as f64 / (epochs - 1) as f64,
    };
    let y = |accuracy: f64| {
        BOTTOM - (BOTTOM - TOP) * (100.0 * accuracy - floor).max(0.0) / (100.0 - floor)
    };
    let (name, [accuracy, ..]) = (outcome.robust, figures(outcome));
    writeln!(out, "<figure><figcaption>{name} <small>{accuracy}</small></figcaption>")?;
    writeln!(
        out,
        r#"<svg viewBox="0 0 240 160" role="img" aria-label="{name}: accuracy in each epoch">"#
    )?;
    for tick in (0..=4).map(|quarter| floor + (100.0 - floor) * f64::from(quarter) / 4.0) {
        let y = y(tick / 100.0);
        writeln!(
            out,
            r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/><text class="y" x="31" y="{y:.1}">{tick}%</text>"#
        )?;
    }
    for epoch in (1..=epochs).step_by(epochs.div_ceil(7)) {
        writeln!(out, r#"<text x="{:.1}" y="153">{epoch}</text>"#, x(epoch))?;
    }
    writeln!(out, r#"<path class="clean" d="M{LEFT} {:.1}H{RIGHT}"/>"#, y(clean))?;
    for Curve { training, test, epoch } in &outcome.curves {
        for (class, values) in [("training", training), ("test", test)] {
            let points = (1..)
                .zip(values)
                .map(|(epoch, &value)| format!("{:.1} {:.1} ", x(epoch), y(value)));
            // The closing stub makes a single epoch visible as a dot.
            writeln!(out, r#"<path class="{class}" d="M{}h0"/>"#, String::from_iter(points))?;
        }
        writeln!(out, r#"<circle cx="{:.1}" cy="{:.1}" r="3"/>"#, x(*epoch), y(test[epoch - 1]))?;
    }
    writeln!(out, "</svg></figure>")
}
