//! The plugin's side: from its registered detectors to the table, and from the C input to a context.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use aed_core::ndarray::Array2;
use aed_core::{
    Context, Detection, DetectorFactory, DropoutSamples, Dynamics, Embeddings, Error, Evidence,
    Instance, Kind, LabelSet, Monitor, Need, Probabilities, RaggedArray, Registry, Result,
    SettingValues, Target, Task, Texts, View, Votes,
};

use crate::abi::{self, Slice};

/// What `state` points to.
struct Exported {
    factory: &'static dyn DetectorFactory,
    needs: Vec<Need>,
}

/// The table of this library's detectors. It is leaked, since the host keeps it for good.
pub fn table() -> *const abi::Plugin {
    let described = without_unwinding(|| {
        let registry: &Registry = Box::leak(Box::new(Registry::linked()?));
        registry.detectors().map(describe).collect::<Result<Vec<_>>>()
    });
    let failure = described.as_ref().err().map(Error::to_string).unwrap_or_default();
    let detectors = Slice::of(described.unwrap_or_default().leak());
    Box::leak(Box::new(abi::Plugin {
        size: size_of::<abi::Plugin>(),
        detectors,
        failure: text(failure.leak()),
    }))
}

fn text(text: &'static str) -> abi::Text {
    Slice::of(text.as_bytes())
}

/// A panic must not cross the boundary.
fn without_unwinding<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(Error::other(format!("the plugin panicked: {}", message.unwrap_or("no message"))))
    })
}

fn scores_of(needs: &[Need]) -> impl Iterator<Item = &String> {
    needs.iter().filter_map(|need| if let Need::Scores(name) = need { Some(name) } else { None })
}

fn describe(factory: &'static dyn DetectorFactory) -> Result<*const abi::Detector> {
    let detector = factory.create(&SettingValues::new())?;
    let exported: &Exported = Box::leak(Box::new(Exported { factory, needs: detector.needs() }));
    if exported.needs.contains(&Need::Trainer) {
        return Err(Error::Unsupported(format!(
            "{} needs a trainer, which only a linked detector can have",
            factory.name()
        )));
    }
    let settings = factory.settings().iter().map(|s| abi::Setting {
        name: text(s.name),
        default_value: text(s.default),
        help: text(s.help),
    });
    Ok(Box::leak(Box::new(abi::Detector {
        size: size_of::<abi::Detector>(),
        name: text(factory.name()),
        summary: text(factory.summary()),
        reference: text(factory.reference()),
        kind: if detector.kind() == Kind::Flagger { abi::FLAGGER } else { abi::SCORER },
        tasks: abi::to_bits(abi::TASKS, factory.tasks()),
        needs: abi::to_bits(abi::NEEDS, &exported.needs),
        scores_of: Slice::of(
            Vec::from_iter(scores_of(&exported.needs).map(|name| text(name))).leak(),
        ),
        settings: Slice::of(Vec::from_iter(settings).leak()),
        state: std::ptr::from_ref(exported).cast(),
        run: Some(run),
    })))
}

unsafe extern "C" fn run(
    state: *const c_void,
    input: *const abi::Input,
    output: *mut abi::Output,
) -> i32 {
    // SAFETY: `state` is the `Exported` that `describe` leaked, and the host promises the rest.
    let (exported, input, output) = unsafe { (&*state.cast::<Exported>(), &*input, &mut *output) };
    // SAFETY: the host promises that the input is as the header says. `Detector::run` has checked
    // that there is one result for each instance, which is what the buffers have room for.
    unsafe {
        match without_unwinding(|| detect(exported, input)) {
            Ok(Detection { scores, flagged, suggestions }) => {
                let flagged = Vec::from_iter(flagged.into_iter().flatten().map(u8::from));
                let suggestions = suggestions.unwrap_or_default();
                output.scores.copy_from(scores.as_ptr(), scores.len());
                output.flagged.copy_from(flagged.as_ptr(), flagged.len());
                output.suggestions.copy_from(suggestions.as_ptr(), suggestions.len());
                output.count = scores.len();
                abi::OK
            }
            Err(Error::Cancelled) => abi::CANCELLED,
            Err(error) => {
                let message = error.to_string();
                output.message.copy_from(
                    message.as_ptr(),
                    message.len().min(output.message_capacity.saturating_sub(1)),
                );
                abi::FAILED
            }
        }
    }
}

struct Host<'a>(&'a abi::Input);

// SAFETY: only `is_cancelled` is used, which leads to the host's monitor, and that is `Sync`.
unsafe impl Sync for Host<'_> {}

impl Monitor for Host<'_> {
    fn is_cancelled(&self) -> bool {
        // SAFETY: the callback and its argument are valid during the call that made this.
        unsafe { (self.0.is_cancelled)(self.0.host) != 0 }
    }
}

/// # Safety
/// Here and below, `input` must be as the header says.
unsafe fn detect(exported: &Exported, input: &abi::Input) -> Result<Detection> {
    let declared = exported.factory.settings();
    // SAFETY: the caller's promise.
    let (view, evidence, values) = unsafe {
        let values =
            Slice { values: input.settings, length: declared.len() }.get().iter().zip(declared);
        let values =
            values.map(|(value, setting)| Ok((setting.name.to_owned(), value.text()?.to_owned())));
        (view(input)?, evidence(input, &exported.needs)?, values.collect::<Result<_>>()?)
    };
    let context =
        Context { seed: input.seed, monitor: &Host(input), ..Context::new(&view, &evidence)? };
    exported.factory.create(&values)?.run(&context)
}

unsafe fn view(input: &abi::Input) -> Result<View> {
    let task = abi::from_bits(abi::TASKS, input.task)
        .pop()
        .ok_or_else(|| Error::Unsupported("the task is unknown to this plugin".into()))?;
    let mut texts = Texts::default();
    // SAFETY: the caller's promise.
    let (labels, flat) = unsafe {
        for item in input.items.get() {
            if item.starts_document != 0 {
                texts.start_document();
            }
            texts.push_tokenised(
                item.text.text()?,
                &Vec::from_iter(item.tokens.get().iter().map(|&[start, end]| start..end)),
            )?;
        }
        (
            input.labels.get().iter().map(|label| label.text()).collect::<Result<LabelSet>>()?,
            input.instances.get(),
        )
    };
    let mut sizes = vec![0; texts.len()];
    let instances = flat.iter().map(|&abi::Instance { item, start, end, class_id, label }| {
        sizes[item as usize] += 1;
        let target = match task {
            Task::Text => Target::Text,
            Task::Token => Target::Token(start),
            Task::Span => Target::Span { start, end },
            Task::MultiLabel | Task::Aspect => Target::Class(class_id),
        };
        Instance { item, target, label }
    });
    let instances = RaggedArray::unflatten(instances.collect(), sizes)?;
    View::new(task, Arc::new(texts), labels, instances)
}

unsafe fn array<T: Clone>(table: &abi::Table<T>) -> Result<Array2<T>> {
    // SAFETY: the caller's promise.
    let values =
        unsafe { Slice { values: table.values, length: table.rows * table.columns }.get() };
    Array2::from_shape_vec((table.rows, table.columns), values.to_vec()).map_err(Error::other)
}

unsafe fn evidence(input: &abi::Input, needs: &[Need]) -> Result<Evidence<'static>> {
    let (mut evidence, labels) = (Evidence::default(), input.labels.length);
    // SAFETY: the caller's promise; the host fills in all that `describe` declared.
    unsafe {
        for need in needs {
            match need {
                Need::Predictions => {
                    evidence.predictions = Some(array(&input.predictions)?.into_iter().collect())
                }
                Need::Probabilities => {
                    evidence.probabilities = Some(Probabilities::new(array(&input.probabilities)?)?)
                }
                Need::Votes => evidence.votes = Some(Votes::new(array(&input.votes)?, labels)?),
                Need::Embeddings => {
                    evidence.embeddings = Some(Embeddings::new(array(&input.embeddings)?)?)
                }
                Need::Dynamics => {
                    evidence.dynamics = Some(Dynamics::from_tables(
                        array(&input.dynamics_given)?,
                        array(&input.dynamics_rival)?,
                    )?)
                }
                Need::DropoutSamples => {
                    let (mean, votes) = (array(&input.dropout_mean)?, array(&input.dropout_votes)?);
                    evidence.dropout_samples = Some(DropoutSamples {
                        mean: Probabilities::new(mean)?,
                        votes: Votes::new(votes, labels)?,
                    });
                }
                Need::Scores(_) | Need::Trainer => {}
            }
        }
        for (index, name) in scores_of(needs).enumerate() {
            let scores = Slice { values: *input.scores.add(index), length: input.instances.length };
            evidence.scores.insert(name.clone(), scores.get().to_vec());
        }
    }
    Ok(evidence)
}
