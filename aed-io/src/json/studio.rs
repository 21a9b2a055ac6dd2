//! Label Studio: tasks with `data`, and `annotations` whose `result` lists what each control got.

use std::collections::BTreeMap;

use aed_core::Task;

use super::value::{Json, Object, Style};
use crate::ReadOptions;
use crate::error::{Parsed, Problem, listed, quoted};
use crate::patch::Patches;

/// Before version 1.0, annotations were called completions.
const ANNOTATIONS: &[&str] = &["annotations", "completions"];

pub(super) fn is_task(record: &Object) -> bool {
    record.get("data").is_some_and(Json::is_object)
        && record.any(ANNOTATIONS).is_some_and(Json::is_list)
}

/// The annotations that were submitted, not skipped. Drafts and predictions are nobody's decision.
pub(super) fn submitted<'a>(task: &Object<'a>) -> Parsed<Vec<Object<'a>>> {
    let all = task.any(ANNOTATIONS).map_or(Ok(Vec::new()), Json::items)?;
    let mut all = all.into_iter().map(Json::object).collect::<Parsed<Vec<_>>>()?;
    all.retain(|annotation| {
        annotation.word("was_cancelled") != "true" && annotation.word("skipped") != "true"
    });
    Ok(all)
}

/// Who made an annotation: an e-mail address where the export has one, else an id.
pub(super) fn annotator(annotation: &Object) -> String {
    let name = ["completed_by.email", "completed_by.id", "completed_by"]
        .into_iter()
        .find_map(|path| annotation.at(path));
    name.map_or("unknown", Json::content).to_owned()
}

/// The part of the labelling interface whose results are read.
#[derive(Debug)]
pub(super) struct Control {
    pub name: String,
    /// The name of the object that it labels, which is usually the text's key in `data` too.
    pub to_name: String,
    pub has_spans: bool,
    annotator: Option<String>,
}

/// Whether a result is a span, or choices for the whole text; none for anything else.
fn is_span(result: &Object) -> Option<bool> {
    let has_offsets = result.at("value.start").is_some();
    match &*result.word("type") {
        "labels" if has_offsets => Some(true),
        "choices" if !has_offsets => Some(false),
        _ => None,
    }
}

impl Control {
    pub fn choose<'a>(
        tasks: impl Iterator<Item = Parsed<Object<'a>>>,
        options: &ReadOptions,
    ) -> Parsed<Self> {
        let mut controls = BTreeMap::new();
        for task in tasks {
            for annotation in submitted(&task?)? {
                for result in annotation.list("result")? {
                    let result = result.object()?;
                    if let Some(has_spans) = is_span(&result) {
                        controls
                            .entry(result.word("from_name"))
                            .or_insert((result.word("to_name"), has_spans));
                    }
                }
            }
        }
        let fits = |name: &str, has_spans: bool| match &options.label_column {
            Some(chosen) => chosen == name,
            None => options.task.is_none_or(|task| Task::is_sequence(task) == has_spans),
        };
        let names = listed(controls.keys());
        match Vec::from_iter(controls.iter().filter(|(name, control)| fits(name, control.1)))[..] {
            [(name, &(ref to_name, has_spans))] => {
                let annotator = options.annotator.clone();
                Ok(Self {
                    name: name.to_string(),
                    to_name: to_name.to_string(),
                    has_spans,
                    annotator,
                })
            }
            _ if controls.is_empty() => {
                Err(Problem::new("no submitted annotation has choices or labelled spans"))
            }
            _ => Err(Problem::new(format!(
                "the export has results for {names}; choose one with --label-column"
            ))),
        }
    }

    /// The chosen annotator's annotation, else the one marked as ground truth, else the newest.
    pub fn annotation<'a, 'b>(&self, all: &'b [Object<'a>]) -> Option<&'b Object<'a>> {
        let is_theirs = |annotation: &&Object| {
            let is_theirs = |name: &String| {
                *name == annotator(annotation)
                    || annotation.at("completed_by.id").is_some_and(|id| id.0 == name)
            };
            self.annotator.as_ref().is_none_or(is_theirs)
        };
        let rank = |annotation: &&Object<'a>| {
            (annotation.word("ground_truth") == "true", annotation.word("updated_at"))
        };
        all.iter().filter(is_theirs).max_by_key(rank)
    }

    /// An annotation's results for this control.
    pub fn results<'a>(&self, annotation: &Object<'a>) -> Parsed<Vec<Json<'a>>> {
        let is_own = |result: Object| {
            result.word("from_name") == self.name && is_span(&result) == Some(self.has_spans)
        };
        let mut results = annotation.list("result")?;
        results.retain(|result| result.object().is_ok_and(is_own));
        Ok(results)
    }

    /// A result with these choices.
    pub fn new_choices(&self, choices: String, style: Style) -> String {
        let text = super::value::string;
        style.object([
            ("value", style.object([("choices", choices)])),
            ("from_name", text(&self.name)),
            ("to_name", text(&self.to_name)),
            ("type", text("choices")),
        ])
    }

    /// Gives the task's annotation this list of results, making an annotation if there is none.
    pub fn set_results(
        &self,
        task: &Object,
        results: String,
        style: Style,
        patches: &mut Patches,
    ) -> Parsed<()> {
        if let Some(annotation) = self.annotation(&submitted(task)?) {
            annotation.set("result", results, style, patches);
        } else if let Some(name) = &self.annotator {
            return Err(Problem::new(format!("{} did not annotate this task", quoted(name))));
        } else {
            let key =
                ANNOTATIONS.iter().find(|key| task.get(key).is_some()).unwrap_or(&ANNOTATIONS[0]);
            let added = [style.object([("result", results)])];
            task.set(
                key,
                task.get(key).unwrap_or(Json("[]")).with_appended(added, style.comma())?,
                style,
                patches,
            );
        }
        Ok(())
    }
}
