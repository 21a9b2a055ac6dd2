use serde::Serialize;

use crate::error::Place;
use crate::source::Source;

/// Something about a file that its user should know, such as rows that cannot be checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Note {
    /// The first line concerned, from 1.
    pub line: Option<usize>,
    /// What was found, how often, and what became of it.
    pub message: String,
}

/// Gathers notes so that each is given once, with a count and its first lines.
#[derive(Debug, Default)]
pub(crate) struct Notes(Vec<Tally>);

#[derive(Debug)]
struct Tally {
    message: String,
    count: usize,
    places: Vec<Place>,
}

impl Notes {
    const LINES_SHOWN: usize = 5;

    /// Counts one more of `what`, a plural such as "rows without a label, not checked".
    pub fn count(&mut self, what: &str, at: &str) {
        let index = self.0.iter().position(|tally| tally.message == what).unwrap_or_else(|| {
            self.say(what);
            self.0.len() - 1
        });
        let tally = &mut self.0[index];
        tally.count += 1;
        if tally.places.len() < Self::LINES_SHOWN {
            tally.places.push(Place::of(at));
        }
    }

    /// Adds a note about the whole file.
    pub fn say(&mut self, message: impl Into<String>) {
        self.0.push(Tally { message: message.into(), count: 0, places: Vec::new() });
    }

    pub fn finish(self, source: &Source) -> Vec<Note> {
        let note = |Tally { message, count, places }| {
            let mut lines = Vec::from_iter(places.iter().flat_map(|&at| source.line_of(Some(at))));
            lines.dedup();
            let shown = Vec::from_iter(lines.iter().map(usize::to_string)).join(", ");
            let more = if count > places.len() { ", …" } else { "" };
            let message = match (count, lines.len()) {
                (0, _) => message,
                (_, 0 | 1) => format!("{message}: {count}"),
                _ => format!("{message}: {count} (lines {shown}{more})"),
            };
            Note { line: lines.first().copied(), message }
        };
        self.0.into_iter().map(note).collect()
    }
}
