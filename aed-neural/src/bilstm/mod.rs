//! The `bilstm` learner: a BiLSTM-CRF tagger (Huang et al. 2015), and a recurrent text classifier.
//!
//! A word enters as a learned vector, summed from those of its spelling, shape and affixes, with
//! any fixed vectors beside it. A tagger scores each word's two states and decodes with a
//! conditional random field. A classifier takes the largest value of each state over the text.

mod glove;
mod lstm;
mod net;
mod saved;
mod words;

use aed_core::{
    Abilities, Dataset, Learner, LearnerSpec, Predictor, Result, Setting, Settings, Task, Trainer,
    Unit,
};

use net::{Corpus, Shape};
use words::{Source, Words};

use crate::kernel::Arithmetic;
use crate::training::{Choices, NeuralTrainer, Schedule, check_shape};

const NAME: &str = "bilstm";

/// A small corpus gets more epochs, so that it sees about this many steps.
const LEAST_STEPS: usize = 850;

aed_core::register!(LearnerSpec {
    name: NAME,
    summary: "A BiLSTM-CRF tagger, or a recurrent text classifier",
    tasks: Task::ALL,
    abilities: Abilities {
        epochs: true,
        dropout: true,
        any_loss: true,
        embeddings: true,
        slow: true
    },
    settings: &[
        Setting {
            name: "encoder",
            default: "none",
            help: "A model whose word vectors are read too: a name or a folder"
        },
        Setting {
            name: "vectors",
            default: "none",
            help: "A file of word vectors in GloVe's format, to be read too"
        },
        Setting {
            name: "dimensions",
            default: "64",
            help: "The length of a word's learned vector; 0 leaves it out"
        },
        Setting {
            name: "hidden",
            default: "128",
            help: "The length of the state in each direction"
        },
        Setting {
            name: "epochs",
            default: "auto",
            help: "Passes over the data: 5, and up to 30 on a small corpus"
        },
        Setting { name: "batch", default: "32", help: "Texts or sentences for each step" },
        Setting { name: "rate", default: "auto", help: "The peak learning rate" },
        Setting {
            name: "dropout",
            default: "0.5",
            help: "The share of values hidden at each step"
        },
        Setting {
            name: "precision",
            default: "auto",
            help: "auto uses BF16 products where it can; f32 never does"
        },
    ],
    build: |settings| Ok(Box::new(BiLstm::new(settings)?)),
});

struct BiLstm {
    encoder: Option<String>,
    vectors: Option<String>,
    dimensions: usize,
    hidden: usize,
    choices: Choices,
}

impl BiLstm {
    fn new(settings: &Settings) -> Result<Self> {
        let optional =
            |name| settings.text(name).map(|value| (value != "none").then(|| value.to_owned()));
        Ok(Self {
            encoder: optional("encoder")?,
            vectors: optional("vectors")?,
            dimensions: settings.number("dimensions", 0..=1024)?,
            hidden: settings.number("hidden", 1..=2048)?,
            choices: Choices::read(settings)?,
        })
    }

    /// With both an encoder and given embeddings, those are taken to be the same encoder's: tokens
    /// use the ones at hand, and texts need a vector for each word instead.
    fn sources(&self, dataset: Dataset) -> Vec<Source> {
        let given = dataset.inputs.embeddings.is_some();
        let encoded = match &self.encoder {
            Some(name) if !given || dataset.unit == Unit::Text => Some(Source::encoder(name)),
            _ => given.then_some(Source::Given),
        };
        self.vectors.as_deref().map(Source::file).into_iter().chain(encoded).collect()
    }

    fn corpus(&self, dataset: Dataset) -> Result<Corpus> {
        let Choices { precision, dropout, .. } = self.choices;
        let (reader, words) = Words::fit(dataset, self.sources(dataset), precision)?;
        let (learned, hidden, logits) =
            (self.dimensions, self.hidden, dataset.heads * dataset.classes);
        let shape = Shape { unit: dataset.unit, learned, fixed: reader.width(), hidden, logits };
        if shape.inputs() == 0 {
            let problem = "0 leaves nothing to learn from without `vectors` or an encoder".into();
            return Err(aed_core::Error::Setting { name: format!("{NAME}.dimensions"), problem });
        }
        Ok(Corpus { reader, words, shape, arithmetic: Arithmetic::new(precision), dropout })
    }
}

impl Learner for BiLstm {
    fn prepare<'a>(&self, dataset: Dataset<'a>) -> Result<Box<dyn Trainer + 'a>> {
        check_shape(dataset)?;
        let Choices { epochs, batch, rate, .. } = self.choices;
        let enough = (LEAST_STEPS * batch).div_ceil(dataset.item_count().max(1));
        let schedule = Schedule {
            epochs: epochs.unwrap_or(enough.clamp(5, 30)),
            batch,
            rate: rate.unwrap_or(3e-3),
            chained: dataset.unit == Unit::Token,
        };
        Ok(Box::new(NeuralTrainer { dataset, schedule, prepared: self.corpus(dataset)? }))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Predictor>> {
        saved::load(saved, self.choices.precision)
    }
}

#[cfg(test)]
mod tests {
    use aed_core::Texts;
    use aed_math::random;

    use super::*;
    use crate::tests::settings;
    use crate::training::{Prepared, check_gradient};

    #[test]
    fn gradients_match_finite_differences() {
        let values =
            [("precision", "f32"), ("hidden", "5"), ("dimensions", "6"), ("dropout", "0.2")];
        let learner = BiLstm::new(&settings(NAME, &values)).unwrap();
        let sentences = ["a cat sat", "", "the cat saw a dog run", "run", "the dog sat"];
        let texts = Texts::from_sentences(sentences.map(str::split_whitespace));
        for unit in [Unit::Text, Unit::Token] {
            let dataset = Dataset::new(&texts, unit, 3);
            let vectors = ndarray::Array2::from_shape_fn((dataset.unit_count(), 2), |(a, b)| {
                (a * 7 + b) as f32 % 5.0
            });
            let corpus = learner
                .corpus(Dataset::new(&texts, unit, 3).with_embeddings(vectors.view()).unwrap())
                .unwrap();
            check_gradient(&mut *corpus.start(&mut random::stream(0, 0)), &[4, 0, 1, 2, 3]);
        }
    }
}
