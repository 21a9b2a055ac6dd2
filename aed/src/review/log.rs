//! The log: a header, then one line of JSON for each step. Lines are only ever added.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use aed_task::Annotation;
use serde::{Deserialize, Serialize};

use super::anchors::Anchor;
use crate::{Error, Result};

const VERSION: u32 = 1;
/// The subject of a log about votes; that of any other is the corpus's task.
pub(super) const VOTES: &str = "votes";

#[derive(Serialize, Deserialize)]
struct Header {
    #[serde(rename = "aed-review-log")]
    version: u32,
    #[serde(default)]
    subject: String,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Event {
    Answer(Step),
    Undo,
}

/// What one key press decided. It is undone as a whole.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Step {
    pub from: Origin,
    pub decisions: Vec<Decision>,
}

/// Why an item was asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Origin {
    Ranking,
    /// It has words that were corrected elsewhere.
    Lead,
    /// It was offered the answer to another question.
    Like,
    Audit,
}

/// What an answer came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// The labels are right.
    Keep,
    /// The labels were corrected.
    Change,
    /// The item should leave the corpus.
    Drop,
    /// Nothing was decided.
    Skip,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Decision {
    pub action: Action,
    #[serde(flatten)]
    pub anchor: Anchor,
    /// The item's annotations when it was asked about.
    pub given: Vec<Annotation>,
    /// All its annotations after a change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Vec<Annotation>>,
    /// The tokens that were judged, unless the whole item was.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<Range<u32>>,
}

/// The answers of a review.
#[derive(Debug, Default)]
pub struct Log {
    path: PathBuf,
    /// Locked for as long as it is open.
    file: Option<File>,
    /// The bytes of the whole lines.
    length: u64,
    ends_mid_line: bool,
    lines: usize,
    subject: Option<String>,
    /// The steps that were not undone, each with its line.
    steps: Vec<(usize, Step)>,
}

impl Log {
    /// A log that is kept nowhere.
    pub fn in_memory() -> Self {
        Self { path: "the log".into(), ..Self::default() }
    }

    /// Reads a log without the means to add to its file.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &std::fs::read(path).map_err(failed(path))?)
    }

    /// Opens a log to add to, or starts one. Fails while another review has it open.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") || path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(refusal(path, None, "a log must be an ordinary file"));
        }
        let opened = File::options().read(true).append(true).create(true).open(path);
        let (mut file, mut bytes) = (opened.map_err(failed(path))?, Vec::new());
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(refusal(path, None, "another review is writing to this log"));
        }
        file.read_to_end(&mut bytes).map_err(failed(path))?;
        Ok(Self { file: Some(file), ..Self::parse(path, &bytes)? })
    }

    fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let mut log = Self { path: path.to_owned(), ..Self::default() };
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            let refuse = |problem: String| refusal(path, Some(log.lines + 1), &problem);
            if line.trim_ascii().is_empty() {
            } else if log.subject.is_none() {
                let Header { version, subject } = serde_json::from_slice(line)
                    .map_err(|_| refuse("this is not a review log".into()))?;
                if version != VERSION {
                    return Err(refuse(format!(
                        "this log has version {version}; it needs a newer aed"
                    )));
                }
                log.subject = Some(subject);
            } else {
                match serde_json::from_slice(line) {
                    Ok(event) => log.take(event),
                    // The write was cut short, so that answer was never confirmed.
                    Err(_) if !line.ends_with(b"\n") => break,
                    Err(cause) => return Err(refuse(format!("this line is damaged: {cause}"))),
                }
            }
            log.length += line.len() as u64;
            log.lines += 1;
            log.ends_mid_line = !line.ends_with(b"\n");
        }
        Ok(log)
    }

    /// Whether the log is about votes, and not about a corpus.
    pub fn is_about_votes(&self) -> bool {
        self.subject.as_deref() == Some(VOTES)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if the log was started on another kind of data.
    pub(super) fn check_subject(&self, subject: &str) -> Result<()> {
        let Some(own) = self.subject.as_deref().filter(|&own| own != subject) else {
            return Ok(());
        };
        let named = |subject: &str| match subject {
            VOTES => VOTES.to_owned(),
            task => format!("a corpus with the task {task}"),
        };
        let problem = format!("this log is about {}, not {}", named(own), named(subject));
        Err(refusal(&self.path, None, &problem))
    }

    /// Makes a new log one about this subject.
    pub(super) fn begin(&mut self, subject: &str) -> Result<()> {
        self.check_subject(subject)?;
        if self.subject.is_none() {
            self.write(&Header { version: VERSION, subject: subject.to_owned() })?;
            self.subject = Some(subject.to_owned());
            self.lines += 1;
        }
        Ok(())
    }

    /// The steps that stand, each with its line.
    pub(super) fn steps(&self) -> &[(usize, Step)] {
        &self.steps
    }

    /// The number of lines so far.
    pub(super) fn lines(&self) -> usize {
        self.lines
    }

    pub(super) fn push(&mut self, step: Step) -> Result<()> {
        self.append(Event::Answer(step))
    }

    /// Takes back the last step, if there is one.
    pub(super) fn undo(&mut self) -> Result<Option<Step>> {
        let last = self.steps.last().map(|(_, step)| step.clone());
        last.map(|step| self.append(Event::Undo).map(|()| step)).transpose()
    }

    fn append(&mut self, event: Event) -> Result<()> {
        self.write(&event)?;
        self.take(event);
        self.lines += 1;
        Ok(())
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::Answer(step) => self.steps.push((self.lines + 1, step)),
            Event::Undo => drop(self.steps.pop()),
        }
    }

    fn write(&mut self, record: &impl Serialize) -> Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        let mut line = Vec::from_iter(self.ends_mid_line.then_some(b'\n'));
        let mut write = || -> io::Result<()> {
            serde_json::to_writer(&mut line, record)?;
            line.push(b'\n');
            // Clears away what a write that was cut short has left.
            if file.metadata()?.len() > self.length {
                file.set_len(self.length)?;
            }
            file.write_all(&line)?;
            file.sync_data()
        };
        write().map_err(failed(&self.path))?;
        self.length += line.len() as u64;
        self.ends_mid_line = false;
        Ok(())
    }
}

fn failed(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| aed_io::Error::Io { path: path.to_owned(), cause }.into()
}

fn refusal(path: &Path, line: Option<usize>, problem: &str) -> Error {
    aed_io::Error::Content { path: path.to_owned(), line, problem: problem.to_owned() }.into()
}
