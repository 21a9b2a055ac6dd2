//! A suite that holds any detector, built in or from a plugin, to the contract of this crate.
//!
//! It runs the detector on [`Sample`]s of each task that it lists, with only the evidence that it
//! declares. On ordinary data it must give one finite result for each instance. On odd data, such
//! as no instances, one class or NaN, it may instead fail with a message. It must never panic, and
//! the same seed must give the same result.
//!
//! ```
//! use aed_core::{Context, Detector, DetectorSpec, Need, Result, Scorer, Scores, Task};
//!
//! struct Length;
//!
//! impl Scorer for Length {
//!     fn needs(&self) -> Vec<Need> {
//!         Vec::new()
//!     }
//!
//!     fn score(&self, Context { view, .. }: &Context) -> Result<Scores> {
//!         Ok(view.instances().iter().map(|instance| view.surface(instance).len() as f64).collect())
//!     }
//! }
//!
//! aed_core::conformance::check(&DetectorSpec {
//!     name: "length",
//!     summary: "Long texts are suspicious",
//!     reference: "",
//!     tasks: Task::ALL,
//!     settings: &[],
//!     build: |_| Ok(Detector::scorer(Length)),
//! })?;
//! # Ok::<(), aed_core::conformance::Failures>(())
//! ```

mod sample;
mod trainer;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use sample::{Case, Sample};

use crate::{
    Context, Detector, DetectorFactory, Error, Evidence, Monitor, Registry, SettingValues, Task,
};

/// Each way in which detectors broke the contract, as a line that names the detector and the case.
#[derive(Clone, PartialEq, Eq)]
pub struct Failures(pub Vec<String>);

impl fmt::Display for Failures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("\n"))
    }
}

// As readable after `unwrap` in a test as when printed.
impl fmt::Debug for Failures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Failures {}

/// Checks a detector with its default settings.
pub fn check(factory: &dyn DetectorFactory) -> Result<(), Failures> {
    check_with(factory, &SettingValues::new())
}

/// Checks every detector of a registry.
pub fn check_all(registry: &Registry) -> Result<(), Failures> {
    verdict(registry.detectors().filter_map(|factory| check(factory).err()).flat_map(|all| all.0))
}

/// Checks a detector with some settings of your choice.
pub fn check_with(factory: &dyn DetectorFactory, values: &SettingValues) -> Result<(), Failures> {
    let mut problems = Vec::new();
    let mut note = |case: String, outcome: Result<(), String>| {
        problems
            .extend(outcome.err().map(|problem| format!("{}, {case}: {problem}", factory.name())));
    };
    note("description".into(), check_description(factory));
    for setting in factory.settings() {
        for odd in ["", "NaN", "-1", "1e99"] {
            let values = [(setting.name.to_owned(), odd.to_owned())].into();
            let outcome = without_panic(|| factory.create(&values)).map(|_| ());
            note(format!("{} = `{odd}`", setting.name), outcome);
        }
    }
    match without_panic(|| factory.create(values)).and_then(|made| made.map_err(|e| e.to_string()))
    {
        Err(problem) => note("creation".into(), Err(problem)),
        Ok(detector) => {
            for &task in factory.tasks() {
                for case in Case::ALL {
                    note(format!("{task}, {case:?}"), check_case(&detector, task, case));
                }
                note(format!("{task}, interrupted"), check_interruptions(&detector, task));
            }
        }
    }
    verdict(problems)
}

/// Checks that a detector ranks every planted error of the ordinary samples above every right
/// label, and that a flagger flags only errors. This is no part of the contract, since a detector
/// may look for something else; it is a first test for one that uses the given labels.
pub fn check_finds_errors(factory: &dyn DetectorFactory) -> Result<(), Failures> {
    let finds = |task| -> crate::Result<bool> {
        let sample = Sample::new(task, Case::Ordinary)?;
        let found = sample.run(&factory.create(&SettingValues::new())?, 0)?;
        let errors = sample.errors();
        let scores = |wrong| found.scores.iter().zip(&errors).filter(move |pair| *pair.1 == wrong);
        let ranked = scores(true).all(|wrong| scores(false).all(|right| wrong.0 > right.0));
        let mut flags = found.flagged.iter().flatten().zip(&errors);
        Ok(ranked && flags.all(|(&flagged, &wrong)| wrong || !flagged))
    };
    verdict(factory.tasks().iter().filter_map(|&task| match finds(task) {
        Ok(true) => None,
        Ok(false) => Some(format!("{}, {task}: a right label outranks an error", factory.name())),
        Err(error) => Some(format!("{}, {task}: {error}", factory.name())),
    }))
}

fn verdict(problems: impl IntoIterator<Item = String>) -> Result<(), Failures> {
    let problems = Vec::from_iter(problems);
    if problems.is_empty() { Ok(()) } else { Err(Failures(problems)) }
}

fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

fn without_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| "it panicked".to_owned())
}

fn check_description(factory: &dyn DetectorFactory) -> Result<(), String> {
    let is_name = |name: &str| {
        let allowed = |letter| matches!(letter, b'a'..=b'z' | b'0'..=b'9');
        name.split('-').all(|word| !word.is_empty() && word.bytes().all(allowed))
    };
    require(is_name(factory.name()), "its name is not in lower case with hyphens")?;
    require(factory.summary().lines().count() == 1, "its summary is not one line")?;
    require(!factory.tasks().is_empty(), "it lists no task")?;
    let described = factory.settings().iter().all(|s| is_name(s.name) && !s.help.is_empty());
    require(described, "a setting has no help, or a name that is not in lower case with hyphens")
}

fn check_case(detector: &Detector, task: Task, case: Case) -> Result<(), String> {
    let sample = Sample::new(task, case).map_err(|error| error.to_string())?;
    let run = || without_panic(|| sample.run(detector, 7));
    match run()? {
        Ok(first) => require(run()?.ok() == Some(first), "the same seed gave another result"),
        Err(error) if case == Case::Ordinary => Err(error.to_string()),
        Err(error) => {
            // `Detector::run` turns a wrong result into an error, which is no refusal of the input.
            let result_is_wrong = without_panic(|| sample.answers(detector, 7))?;
            require(!result_is_wrong, &error.to_string())?;
            require(!error.to_string().is_empty(), "its error has no message")
        }
    }
}

struct Cancelling;

impl Monitor for Cancelling {
    fn is_cancelled(&self) -> bool {
        true
    }
}

/// Evidence that is missing, and a monitor that cancels, must each be reported as what they are.
fn check_interruptions(detector: &Detector, task: Task) -> Result<(), String> {
    let text = |error: Error| error.to_string();
    let sample = Sample::new(task, Case::Ordinary).map_err(text)?;
    let (nothing, evidence) =
        (Evidence::default(), sample.evidence(&detector.needs()).map_err(text)?);
    let context = Context::new(sample.view(), &evidence).map_err(text)?;
    let bare = without_panic(|| detector.run(&Context { evidence: &nothing, ..context }))?;
    require(matches!(bare, Ok(_) | Err(Error::Missing(_))), "it misreports missing evidence")?;
    let cancelled = without_panic(|| detector.run(&Context { monitor: &Cancelling, ..context }))?;
    require(matches!(cancelled, Ok(_) | Err(Error::Cancelled)), "it misreports cancellation")
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;
    use crate::{DetectorSpec, Need, Result, Scorer, Scores, Settings};

    struct Faulty(fn(&Context) -> Result<Scores>);

    impl Scorer for Faulty {
        fn needs(&self) -> Vec<Need> {
            vec![Need::Probabilities]
        }

        fn score(&self, context: &Context) -> Result<Scores> {
            self.0(context)
        }
    }

    fn failures(build: fn(&Settings) -> Result<Detector>) -> String {
        let (name, summary, tasks) = ("faulty", "Breaks a rule", &[Task::Text]);
        let spec = DetectorSpec { name, summary, reference: "", tasks, settings: &[], build };
        check(&spec).unwrap_err().to_string()
    }

    macro_rules! assert_caught {
        ($score:expr, $problem:expr) => {
            let found = failures(|_| Ok(Detector::scorer(Faulty($score))));
            assert!(found.contains($problem), "{found}");
        };
    }

    #[test]
    fn each_kind_of_breach_is_caught() {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        assert_caught!(
            |c| Ok(vec![c.view.labels()[0].into(); c.view.len()].into()),
            "Empty: it panicked"
        );
        assert_caught!(
            |c| Ok(vec![1.0 / (c.view.label_set().len() - 1) as f64; c.view.len()].into()),
            "OneLabel: row 0: the score is inf"
        );
        assert_caught!(
            |c| Ok(vec![CALLS.fetch_add(1, Ordering::Relaxed).into(); c.view.len()].into()),
            "the same seed gave another result"
        );
        assert_caught!(
            |c| c.evidence.embeddings().map(|_| vec![0.0; c.view.len()].into()),
            "Ordinary: the evidence has no embeddings"
        );
    }
}
