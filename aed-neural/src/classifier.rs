use aed_core::{LabelSet, Monitor, Result, Silent, Texts, Unit};
use aed_math::vector::softmax;
use ndarray::Array2;

use crate::files::CONFIG;
use crate::kernel::{Activation, Arithmetic};
use crate::pretrained::Pretrained;
use crate::readout::{Pooling, Readout};
use crate::transformer::{Config, Family, Purpose};
use crate::{EncoderOptions, ModelError};

/// A sequence or token classifier that was already trained, such as `dslim/bert-base-NER`.
///
/// A word is judged by its first piece. A long text is the mean of its windows' logits.
pub struct Classifier {
    model: Pretrained,
    readout: Readout,
    labels: LabelSet,
}

impl Classifier {
    /// Opens a folder, or a model on the [hub](crate::Hub), which is downloaded on first use.
    pub fn open(name_or_folder: &str, options: &EncoderOptions) -> Result<Self> {
        Self::open_watched(name_or_folder, options, &Silent)
    }

    /// Like [`open`](Self::open), with a download that reports its bytes and can be cancelled.
    pub fn open_watched(
        name_or_folder: &str,
        options: &EncoderOptions,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let folder = options.hub.locate(name_or_folder, monitor)?;
        let model = Pretrained::open(&folder, options, Purpose::Predict)?;
        let (config, file) = (model.config(), folder.join(CONFIG));
        let unit = unit_of(config).ok_or_else(|| {
            ModelError::unsupported(&file, "it is no trained classifier; use it as an encoder")
        })?;
        let pooler = format!("{}pooler.dense", model.loader.prefix);
        let steps = match (unit, config.family) {
            (Unit::Token, _) => vec![("classifier", Activation::Linear)],
            (_, Family::Bert) => {
                vec![(&*pooler, Activation::Tanh), ("classifier", Activation::Linear)]
            }
            (_, Family::Distilbert) => {
                vec![("pre_classifier", Activation::Relu), ("classifier", Activation::Linear)]
            }
            (_, Family::Roberta) => vec![
                ("classifier.dense", Activation::Tanh),
                ("classifier.out_proj", Activation::Linear),
            ],
        };
        let mut readout = Readout::new(unit, Pooling::First, config.longest_input());
        for (name, activation) in steps {
            let linear =
                model.loader.weights.linear(name, readout.width(config.width), Arithmetic::F32)?;
            readout.head.push((linear, activation));
        }
        let count = readout.width(config.width);
        if count < 2 || config.problem_type.as_deref() == Some("regression") {
            return Err(ModelError::unsupported(&file, "it predicts a number, not a label").into());
        }
        let name = |id| {
            let given = config.id2label.as_ref().and_then(|names| names.get(&id).cloned());
            given.unwrap_or_else(|| format!("LABEL_{id}"))
        };
        let labels: LabelSet = (0..count as u32).map(name).collect();
        if labels.len() != count {
            return Err(ModelError::damaged(&file, "two of its labels share a name").into());
        }
        Ok(Self { model, readout, labels })
    }

    /// Whether it labels texts or tokens.
    pub fn unit(&self) -> Unit {
        self.readout.unit
    }

    /// Its own labels, in the order of the columns that it predicts.
    pub fn labels(&self) -> &LabelSet {
        &self.labels
    }

    /// Whether each label is a yes-or-no question of its own, so that rows need not sum to 1.
    pub fn is_multi_label(&self) -> bool {
        self.model.config().problem_type.as_deref() == Some("multi_label_classification")
    }

    /// Probabilities: units × [labels](Self::labels).
    pub fn predict(&self, texts: &Texts, monitor: &dyn Monitor) -> Result<Array2<f32>> {
        let mut logits = self.model.run(texts, &self.readout, "classifying", monitor)?;
        for row in logits.rows_mut().into_iter().filter_map(|row| row.into_slice()) {
            if self.is_multi_label() {
                Activation::Sigmoid.apply(row);
            } else {
                softmax(row);
            }
        }
        Ok(logits)
    }
}

fn unit_of(config: &Config) -> Option<Unit> {
    config.architectures.iter().flatten().find_map(|class| match class.rsplit_once("For")?.1 {
        "SequenceClassification" => Some(Unit::Text),
        "TokenClassification" => Some(Unit::Token),
        _ => None,
    })
}
