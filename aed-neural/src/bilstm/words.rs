//! What the network reads of each word: features to learn a vector from, and fixed vectors.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

use aed_core::{Dataset, Embedder, Error, Inputs, Monitor, Result, Silent, Texts, Unit};
use aed_learn::features::{FeatureOptions, Featuriser, SparseRows, split_words};
use ndarray::{Array1, Array2, Axis};
use serde::{Deserialize, Serialize};

use super::glove;
use crate::splitter::number_words;
use crate::{Encoder, EncoderOptions, Precision};

/// Where fixed vectors come from. A saved model goes back there for new texts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Source {
    File(PathBuf),
    Encoder(String),
    /// [`Inputs::embeddings`]; a text's vector stands beside each of its words.
    Given,
}

/// Vectors, and the row of each word of the corpus among them.
struct Fixed {
    vectors: Array2<f32>,
    rows: Vec<u32>,
}

impl Source {
    pub fn file(path: &str) -> Self {
        Self::File(std::path::absolute(path).unwrap_or_else(|_| path.into()))
    }

    pub fn encoder(name: &str) -> Self {
        let folder = std::path::absolute(name).ok().filter(|_| Path::new(name).is_dir());
        Self::Encoder(folder.map_or_else(|| name.into(), |folder| folder.to_string_lossy().into()))
    }

    fn read(
        &self,
        inputs: Inputs,
        unit: Unit,
        sentences: &Texts,
        precision: Precision,
        monitor: &dyn Monitor,
    ) -> Result<Fixed> {
        let each_word = || Vec::from_iter(0..sentences.tokens().flatten().len() as u32);
        match self {
            Self::File(file) => {
                let (rows, distinct) = number_words(sentences);
                Ok(Fixed { vectors: glove::read(file, &distinct)?, rows })
            }
            Self::Encoder(name) => {
                let options = EncoderOptions { precision, ..EncoderOptions::default() };
                let encoder = Encoder::open_watched(name, &options, monitor)?;
                Ok(Fixed {
                    vectors: encoder.embed(sentences, Unit::Token, monitor)?,
                    rows: each_word(),
                })
            }
            Self::Given => {
                let missing =
                    || Error::Input("this model was trained on embeddings, and needs them".into());
                let vectors =
                    inputs.embeddings.ok_or_else(missing)?.as_standard_layout().into_owned();
                Error::check_length(
                    "embeddings",
                    Dataset::new(inputs.texts, unit, 1).unit_count(),
                    vectors.nrows(),
                )?;
                let texts = (0..).zip(sentences.tokens().sizes());
                let rows = match unit {
                    Unit::Token => each_word(),
                    Unit::Text => {
                        texts.flat_map(|(item, words)| std::iter::repeat_n(item, words)).collect()
                    }
                };
                Ok(Fixed { vectors, rows })
            }
        }
    }
}

/// What it takes to read new texts as those of the training were read.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Reader {
    featuriser: Featuriser,
    /// Each source, with the mean and the inverse deviation of each of its dimensions.
    sources: Vec<(Source, [Vec<f32>; 2])>,
}

impl Reader {
    /// The length of all fixed vectors side by side.
    pub fn width(&self) -> usize {
        self.sources.iter().map(|(_, [means, _])| means.len()).sum()
    }

    pub fn features(&self) -> usize {
        self.featuriser.width()
    }

    pub fn read(
        &self,
        inputs: Inputs,
        unit: Unit,
        precision: Precision,
        monitor: &dyn Monitor,
    ) -> Result<Words> {
        let (sentences, mut all) = (sentences(inputs.texts, unit), Vec::new());
        for (source, moments) in &self.sources {
            let mut fixed = source.read(inputs, unit, &sentences, precision, monitor)?;
            Error::check_length(
                "dimensions in each vector",
                moments[0].len(),
                fixed.vectors.ncols(),
            )?;
            fixed.standardise(moments);
            all.push(fixed);
        }
        Ok(Words::new(&sentences, self.featuriser.transform(&sentences), all))
    }
}

impl Fixed {
    fn moments(&self) -> [Vec<f32>; 2] {
        let Some(means) = self.vectors.mean_axis(Axis(0)) else {
            return [0.0, 1.0].map(|value| vec![value; self.vectors.ncols()]);
        };
        let inverse = |&deviation: &f32| if deviation > 1e-12 { deviation.recip() } else { 0.0 };
        [means.to_vec(), self.vectors.std_axis(Axis(0), 0.0).iter().map(inverse).collect()]
    }

    /// A few dimensions of an encoder are far larger than the rest, and would saturate the gates.
    fn standardise(&mut self, [means, inverses]: &[Vec<f32>; 2]) {
        let (means, inverses) = (Array1::from(means.clone()), Array1::from(inverses.clone()));
        for mut row in self.vectors.rows_mut() {
            ndarray::Zip::from(&mut row).and(&means).and(&inverses).for_each(
                |value, mean, inverse| {
                    *value = (*value - mean) * inverse;
                },
            );
        }
    }
}

/// The words of a corpus, numbered through all its items.
pub(super) struct Words {
    pub items: Vec<Range<usize>>,
    pub features: SparseRows,
    fixed: Vec<Fixed>,
}

impl Words {
    fn new(sentences: &Texts, features: SparseRows, fixed: Vec<Fixed>) -> Self {
        let items = (0..sentences.len()).map(|item| sentences.tokens().range(item)).collect();
        Self { items, features, fixed }
    }

    pub fn fit(
        dataset: Dataset,
        sources: Vec<Source>,
        precision: Precision,
    ) -> Result<(Reader, Self)> {
        let sentences = sentences(dataset.inputs.texts, dataset.unit);
        let (mut all, mut described) = (Vec::new(), Vec::new());
        for source in sources {
            let mut fixed =
                source.read(dataset.inputs, dataset.unit, &sentences, precision, &Silent)?;
            let moments = fixed.moments();
            fixed.standardise(&moments);
            all.push(fixed);
            described.push((source, moments));
        }
        // The recurrence sees the neighbours, so a word's features describe the word alone.
        let alone = FeatureOptions {
            pairs: 0.0,
            neighbours: 0.0,
            document: 0.0,
            max_features: 1 << 17,
            ..FeatureOptions::default()
        };
        let (featuriser, features) = Featuriser::fit(&sentences, Unit::Token, alone);
        Ok((Reader { featuriser, sources: described }, Self::new(&sentences, features, all)))
    }

    /// Adds a word's fixed vectors to the end of `target`.
    pub fn append_fixed(&self, word: usize, target: &mut Vec<f32>) {
        for Fixed { vectors, rows } in &self.fixed {
            target
                .extend_from_slice(vectors.row(rows[word] as usize).to_slice().unwrap_or_default());
        }
    }
}

/// The items as words. A whole text is cut into words, and is a document of its own.
fn sentences(texts: &Texts, unit: Unit) -> Cow<'_, Texts> {
    if unit == Unit::Token {
        return Cow::Borrowed(texts);
    }
    let mut sentences = Texts::default();
    for item in 0..texts.len() {
        sentences.start_document();
        sentences.push_words(split_words(texts.text(item)));
    }
    Cow::Owned(sentences)
}
