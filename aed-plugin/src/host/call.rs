//! One run of a loaded detector.

use std::ffi::{CStr, c_void};

use aed_core::ndarray::{ArrayView2, CowArray, Ix2};
use aed_core::{
    Context, Error, Flagger, Flags, Monitor, NO_LABEL, Need, Result, Scorer, Scores, Target,
};

use crate::abi::{self, Slice};

const MESSAGE_CAPACITY: usize = 1024;

#[derive(Clone)]
pub(super) struct Call {
    pub run: abi::Run,
    pub state: *const c_void,
    pub needs: Vec<Need>,
    /// One for each declared setting.
    pub values: Vec<String>,
}

// SAFETY: the header requires that `run` can be called with `state` from several threads at once.
unsafe impl Send for Call {}
// SAFETY: as above.
unsafe impl Sync for Call {}

unsafe extern "C" fn is_cancelled(host: *const c_void) -> u32 {
    // SAFETY: `host` is the pointer that `Call::run` made, and is used only during that call.
    unsafe { (*host.cast::<&dyn Monitor>()).is_cancelled().into() }
}

/// A table in row-major order, or one without rows.
fn row_major<T: Clone>(table: Option<ArrayView2<'_, T>>) -> CowArray<'_, T, Ix2> {
    match table {
        Some(table) if table.is_standard_layout() => table.into(),
        Some(table) => table.as_standard_layout().into_owned().into(),
        None => aed_core::ndarray::aview2::<T, 0>(&[]).into(),
    }
}

fn lend<T>(table: &CowArray<T, Ix2>) -> abi::Table<T> {
    abi::Table { values: table.as_ptr(), rows: table.nrows(), columns: table.ncols() }
}

fn texts(texts: &[String]) -> Vec<abi::Text> {
    texts.iter().map(|text| Slice::of(text.as_bytes())).collect()
}

impl Call {
    fn run(&self, context: &Context) -> Result<Flags> {
        let Context { view, evidence, seed, monitor } = *context;
        let tokens = view.texts().tokens().map(|token| [token.start, token.end]);
        let items = view
            .texts()
            .documents()
            .flat_map(|items| items.clone().map(move |item| (item, item == items.start)));
        let items = Vec::from_iter(items.map(|(item, is_first)| abi::Item {
            text: Slice::of(view.texts().text(item).as_bytes()),
            tokens: Slice::of(&tokens[item]),
            starts_document: is_first.into(),
        }));
        let instances = Vec::from_iter(view.instances().iter().map(|instance| {
            let tokens = instance.target.tokens().unwrap_or_default();
            let class_id =
                if let Target::Class(class) = instance.target { class } else { abi::NONE };
            abi::Instance {
                item: instance.item,
                start: tokens.start as u32,
                end: tokens.end as u32,
                class_id,
                label: instance.label,
            }
        }));

        let wants = |need| self.needs.contains(&need);
        let predictions = if wants(Need::Predictions) { evidence.predictions()? } else { &[] };
        let probabilities =
            wants(Need::Probabilities).then(|| evidence.probabilities()).transpose()?;
        let samples =
            wants(Need::DropoutSamples).then(|| evidence.dropout_samples()).transpose()?;
        let votes = wants(Need::Votes).then(|| evidence.votes()).transpose()?;
        let embeddings = wants(Need::Embeddings).then(|| evidence.embeddings()).transpose()?;
        let dynamics = wants(Need::Dynamics).then(|| evidence.dynamics()).transpose()?;
        let numbers = [
            probabilities.map(|all| all.view()),
            samples.map(|all| all.mean.view()),
            embeddings.map(|all| all.view()),
            dynamics.map(|all| all.given()),
            dynamics.map(|all| all.rival()),
        ]
        .map(row_major);
        let ballots =
            [samples.map(|all| all.votes.view()), votes.map(|all| all.view())].map(row_major);
        let mut others = Vec::new();
        for need in &self.needs {
            if let Need::Scores(name) = need {
                others.push(evidence.scores(name)?.as_ptr());
            }
        }
        // A plugin reads one row for each instance without knowing any better.
        evidence.check(view)?;

        let (settings, labels) = (texts(&self.values), texts(view.label_set().names()));
        let [probabilities, dropout_mean, embeddings, dynamics_given, dynamics_rival] =
            numbers.each_ref().map(lend);
        let [dropout_votes, votes] = ballots.each_ref().map(lend);
        let input = abi::Input {
            size: size_of::<abi::Input>(),
            task: abi::to_bits(abi::TASKS, &[view.task()]),
            seed,
            settings: settings.as_ptr(),
            items: Slice::of(&items),
            labels: Slice::of(&labels),
            instances: Slice::of(&instances),
            predictions: abi::Table {
                values: predictions.as_ptr(),
                rows: predictions.len(),
                columns: 1,
            },
            probabilities,
            dropout_mean,
            dropout_votes,
            votes,
            embeddings,
            dynamics_given,
            dynamics_rival,
            scores: others.as_ptr(),
            host: std::ptr::from_ref(&monitor).cast(),
            is_cancelled,
        };
        self.collect(&input)
    }

    fn collect(&self, input: &abi::Input) -> Result<Flags> {
        let count = input.instances.length;
        let (mut scores, mut flagged, mut suggestions) =
            (vec![0.0; count], vec![0; count], vec![NO_LABEL; count]);
        let mut message = [0; MESSAGE_CAPACITY + 1];
        let mut output = abi::Output {
            size: size_of::<abi::Output>(),
            scores: scores.as_mut_ptr(),
            flagged: flagged.as_mut_ptr(),
            suggestions: suggestions.as_mut_ptr(),
            count: 0,
            message: message.as_mut_ptr(),
            message_capacity: MESSAGE_CAPACITY,
        };
        // SAFETY: all that the two structs point to outlives the call, and is as large as they say.
        match unsafe { (self.run)(self.state, input, &raw mut output) } {
            abi::OK => Error::check_length("results from the plugin", count, output.count)?,
            abi::CANCELLED => return Err(Error::Cancelled),
            code => {
                let message =
                    CStr::from_bytes_until_nul(&message).unwrap_or_default().to_string_lossy();
                return Err(Error::other(if message.is_empty() {
                    format!("the plugin failed with code {code}")
                } else {
                    message.into_owned()
                }));
            }
        }
        let flagged = flagged.into_iter().map(|flag| flag != 0).collect();
        Ok(Flags { flagged, suggestions: Some(suggestions), scores: Some(scores) })
    }
}

impl Scorer for Call {
    fn needs(&self) -> Vec<Need> {
        self.needs.clone()
    }

    fn score(&self, context: &Context) -> Result<Scores> {
        let Flags { scores, suggestions, .. } = self.run(context)?;
        Ok(Scores { values: scores.unwrap_or_default(), suggestions })
    }
}

impl Flagger for Call {
    fn needs(&self) -> Vec<Need> {
        self.needs.clone()
    }

    fn flag(&self, context: &Context) -> Result<Flags> {
        let mut flags = self.run(context)?;
        flags.scores.take_if(|scores| scores.iter().all(|&score| score == 0.0));
        Ok(flags)
    }
}
