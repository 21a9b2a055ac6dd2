//! The passes of the BiLSTM over a batch of items.

use std::ops::Range;

use aed_core::{Result, Unit};
use aed_math::parallel;
use aed_math::random::Rng;
use aed_math::vector::{add_scaled, vectorised};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::lstm::{Lstm, LstmTape, add_by_word};
use super::words::{Reader, Words};
use crate::kernel::{Arithmetic, Dropout};
use crate::layers::{Linear, Table, Trainable, sized};
use crate::training::{Net, Output, Prepared};

/// A rare feature is seldom updated, so the table learns this many times faster than the rest.
const TABLE_RATE: f32 = 3.0;

/// Items that are predicted together.
const BATCH: usize = 64;

/// The places of dropout.
const FEATURES: usize = 0;
const INPUTS: usize = 1;
const OUTPUTS: usize = 2;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Shape {
    pub unit: Unit,
    /// The lengths of a word's learned vector, and of its fixed ones.
    pub learned: usize,
    pub fixed: usize,
    pub hidden: usize,
    pub logits: usize,
}

impl Shape {
    pub fn inputs(&self) -> usize {
        self.learned + self.fixed
    }
}

pub(super) struct Corpus {
    pub reader: Reader,
    pub words: Words,
    pub shape: Shape,
    pub arithmetic: Arithmetic,
    pub dropout: f32,
}

impl Prepared for Corpus {
    fn start(&self, rng: &mut Rng) -> Box<dyn Net + '_> {
        let shape @ Shape { learned, hidden, logits, .. } = self.shape;
        let table = (0..self.reader.features() * learned).map(|_| rng.random_range(-0.1..0.1));
        let layers = Layers {
            shape,
            table: Table::new(table.collect(), learned),
            directions: [(); 2]
                .map(|()| Lstm::random(self.arithmetic, shape.inputs(), hidden, rng)),
            head: Linear::random(
                self.arithmetic,
                [logits, 2 * hidden],
                (hidden as f32).sqrt().recip(),
                rng,
            ),
        };
        Box::new(Recurrent { corpus: self, layers, tape: Tape::default() })
    }
}

/// All the weights.
pub(super) struct Layers {
    pub shape: Shape,
    /// One vector for each feature.
    pub table: Table,
    /// Left to right, and right to left.
    pub directions: [Lstm; 2],
    pub head: Linear,
}

/// The values of one pass. Words are numbered through the batch.
#[derive(Default)]
struct Tape {
    sentences: Vec<Range<usize>>,
    /// The word and feature of each term of the learned vectors, and its factor.
    terms: Vec<(usize, usize)>,
    factors: Vec<f32>,
    inputs: Vec<f32>,
    directions: [LstmTape; 2],
    /// What the head reads of each unit.
    pooled: Vec<f32>,
    /// For a text, where each pooled value came from among the words' states.
    origins: Vec<Option<usize>>,
    logits: Vec<f32>,
}

fn drop_out(dropout: Option<Dropout>, place: usize, values: &mut [f32]) {
    if let Some(dropout) = dropout {
        let rate = if place == FEATURES { dropout.rate / 2.0 } else { dropout.rate };
        Dropout { rate, ..dropout.at(place) }.apply(values);
    }
}

impl Layers {
    pub fn logits(&self, words: &Words, items: &[u32], dropout: Option<Dropout>) -> Vec<f32> {
        let batches = parallel::map(items.chunks(BATCH).enumerate(), |(at, items)| {
            let mut tape = Tape::default();
            self.forward(words, items, dropout.map(|mask| mask.at(at)), &mut tape);
            tape.logits
        });
        batches.concat()
    }

    fn embed(&self, words: &Words, items: &[u32], dropout: Option<Dropout>, tape: &mut Tape) {
        let (Shape { learned, .. }, width) = (self.shape, self.shape.inputs());
        let Tape { sentences, terms, factors, inputs, .. } = tape;
        sentences.clear();
        terms.clear();
        factors.clear();
        inputs.clear();
        for &item in items {
            let (start, own) = (inputs.len() / width, words.items[item as usize].clone());
            sentences.push(start..start + own.len());
            for (row, word) in (start..).zip(own) {
                for (feature, value) in words.features.entries(word) {
                    terms.push((row, feature as usize));
                    factors.push(value);
                }
                inputs.resize(inputs.len() + learned, 0.0);
                words.append_fixed(word, inputs);
            }
        }
        drop_out(dropout, FEATURES, factors);
        vectorised(
            #[inline(always)]
            || {
                for (&(row, feature), &factor) in terms.iter().zip(&*factors) {
                    add_scaled(&mut inputs[row * width..], factor, self.table.row(feature));
                }
            },
        );
        drop_out(dropout, INPUTS, inputs);
    }

    fn forward(&self, words: &Words, items: &[u32], dropout: Option<Dropout>, tape: &mut Tape) {
        self.embed(words, items, dropout, tape);
        let directions = self.directions.iter().zip(&mut tape.directions).zip([false, true]);
        parallel::map(directions, |((lstm, own), reversed)| {
            lstm.forward(&tape.inputs, &tape.sentences, reversed, own);
        });
        let (hidden, count) = (self.shape.hidden, tape.directions[0].order.len());
        let states = sized(&mut tape.pooled, count * 2 * hidden);
        states.fill(0.0);
        for (own, column) in tape.directions.iter().zip([0, hidden]) {
            add_by_word(&own.order, &own.states, states, column);
        }
        if self.shape.unit == Unit::Text {
            tape.origins = largest(states, &tape.sentences, 2 * hidden);
            tape.pooled =
                tape.origins.iter().map(|origin| origin.map_or(0.0, |at| states[at])).collect();
        }
        drop_out(dropout, OUTPUTS, &mut tape.pooled);
        self.head.forward(&tape.pooled, &mut tape.logits);
    }

    /// Adds to the gradient of all weights, given that of the logits on the tape.
    fn backward(&mut self, dropout: Option<Dropout>, tape: &mut Tape) {
        let (hidden, width, mut gradient) = (self.shape.hidden, self.shape.inputs(), Vec::new());
        self.head.gather(&[(&tape.logits, &tape.pooled)]);
        self.head.backward(&tape.logits, &mut gradient);
        drop_out(dropout, OUTPUTS, &mut gradient);
        if self.shape.unit == Unit::Text {
            let pooled =
                std::mem::replace(&mut gradient, vec![0.0; tape.inputs.len() / width * 2 * hidden]);
            let sources =
                tape.origins.iter().zip(pooled).filter_map(|(at, value)| Some(((*at)?, value)));
            sources.for_each(|(at, value)| gradient[at] = value);
        }
        let directions = self.directions.iter_mut().zip(&mut tape.directions).zip([0, hidden]);
        parallel::map(directions, |((lstm, own), column)| {
            let rows =
                own.order.iter().map(|word| &gradient[word * 2 * hidden + column..][..hidden]);
            lstm.backward(&mut Vec::from_iter(rows).concat(), own);
        });
        tape.inputs.fill(0.0);
        tape.directions
            .iter()
            .for_each(|own| add_by_word(&own.order, &own.inputs, &mut tape.inputs, 0));
        drop_out(dropout, INPUTS, &mut tape.inputs);
        for (&(row, feature), &factor) in tape.terms.iter().zip(&tape.factors) {
            if factor != 0.0 {
                self.table.gather(feature, factor, &tape.inputs[row * width..]);
            }
        }
    }
}

/// For each sentence and column, where its largest state is; none for an empty sentence.
fn largest(states: &[f32], sentences: &[Range<usize>], width: usize) -> Vec<Option<usize>> {
    let mut origins = Vec::with_capacity(sentences.len() * width);
    for words in sentences {
        let (mut values, mut rows) = (vec![f32::MIN; width], vec![0_u32; width]);
        vectorised(
            #[inline(always)]
            || {
                for (word, own) in
                    (0..).zip(states[words.start * width..words.end * width].chunks(width))
                {
                    for ((value, row), &state) in values.iter_mut().zip(&mut rows).zip(own) {
                        (*value, *row) =
                            if state > *value { (state, word) } else { (*value, *row) };
                    }
                }
            },
        );
        let origin = |(column, row): (usize, u32)| (words.start + row as usize) * width + column;
        origins.extend(
            rows.into_iter().enumerate().map(|best| (!words.is_empty()).then(|| origin(best))),
        );
    }
    origins
}

/// One training.
struct Recurrent<'a> {
    corpus: &'a Corpus,
    layers: Layers,
    tape: Tape,
}

impl Recurrent<'_> {
    fn mask(&self, seed: u64) -> Dropout {
        Dropout { rate: self.corpus.dropout, seed }
    }
}

impl Net for Recurrent<'_> {
    fn logits(&self, items: &[u32], dropout: Option<u64>) -> Vec<f32> {
        self.layers.logits(&self.corpus.words, items, dropout.map(|seed| self.mask(seed)))
    }

    fn gather(&mut self, items: &[u32], dropout: u64, loss: &mut dyn FnMut(&mut [f32])) {
        let dropout = Some(self.mask(dropout).at(0));
        self.layers.forward(&self.corpus.words, items, dropout, &mut self.tape);
        loss(&mut self.tape.logits);
        self.layers.backward(dropout, &mut self.tape);
    }

    fn parts(&mut self) -> Vec<(&mut dyn Trainable, f32)> {
        let Layers { table, directions, head, .. } = &mut self.layers;
        let mut parts: Vec<(&mut dyn Trainable, f32)> = vec![(table, TABLE_RATE), (head, 1.0)];
        for Lstm { input, recurrent } in directions {
            parts.extend([input, recurrent].map(|linear| (linear as &mut dyn Trainable, 1.0)));
        }
        parts
    }

    fn save(&self, output: &Output) -> Result<Vec<u8>> {
        super::saved::save(&self.layers, &self.corpus.reader, output)
    }
}
