//! The passes of a fine-tuned encoder over a batch of items.

use std::ops::Range;

use aed_core::{Dataset, Result};
use aed_math::parallel;
use aed_math::random::Rng;
use aed_math::vector::add_scaled;

use crate::kernel::{Arithmetic, Dropout};
use crate::layers::{Linear, Table, Trainable};
use crate::pretrained::{Pretrained, Tapes};
use crate::readout::{Pooling, Readout};
use crate::training::{Net, Output, Prepared};
use crate::transformer::{Batch, Purpose, Sequence, Tape, Transformer};
use crate::windows::{Windows, runs_of};

/// The new layer starts from nothing, so it learns this many times faster than the encoder.
const HEAD_RATE: f32 = 20.0;

/// The most bytes that a step keeps for its backward pass. A larger batch is taken in parts, for
/// the price of a second forward pass.
const TAPE_BYTES: usize = 1 << 30;

/// A dataset cut into pieces, with the model that all its trainings start from.
pub(super) struct Corpus {
    pub model: Pretrained,
    windows: Windows,
    pub longest: usize,
    /// The most pieces on the tapes at once.
    pub tape_pieces: usize,
    pieces: Table,
    /// Each item's units and windows.
    items: Vec<[Range<usize>; 2]>,
    logits: usize,
    dropout: f32,
}

/// A window within a batch.
#[derive(Clone, Copy)]
struct Job {
    window: usize,
    /// The row of its first span among the batch's units; the others follow.
    row: usize,
    dropout: Option<Dropout>,
}

impl Corpus {
    pub fn new(model: Pretrained, dataset: Dataset, window: usize, dropout: f32) -> Result<Self> {
        let (config, longest) = (model.config(), window.min(model.config().longest_input()));
        let readout = Readout::new(dataset.unit, Pooling::Mean, longest);
        let (windows, pieces) = model.cut(dataset.inputs.texts, &readout)?;
        let first_units = Vec::from_iter(windows.spans.rows().map(|spans| spans[0].unit));
        let first_window = |unit: usize| first_units.partition_point(|&first| first < unit);
        let items = (0..dataset.item_count() as u32).map(|item| {
            let units = dataset.units(item);
            [units.clone(), first_window(units.start)..first_window(units.end)]
        });
        let tape_pieces =
            TAPE_BYTES / (4 * config.layers * (8 * config.width + 2 * config.inner_width));
        let (items, logits) = (items.collect(), dataset.heads * dataset.classes);
        Ok(Self { model, windows, longest, tape_pieces, pieces, items, logits, dropout })
    }

    pub fn width(&self) -> usize {
        self.model.config().width
    }

    fn mask(&self, seed: Option<u64>) -> Option<Dropout> {
        seed.map(|seed| Dropout { rate: self.dropout, seed })
    }

    /// The windows of some items, and the number of their units.
    fn jobs(&self, items: &[u32], seed: Option<u64>) -> (Vec<Job>, usize) {
        let (mut jobs, mut rows) = (Vec::new(), 0);
        for [units, windows] in items.iter().map(|&item| &self.items[item as usize]) {
            jobs.extend(windows.clone().map(|window| Job {
                window,
                row: rows + self.windows.spans[window][0].unit - units.start,
                dropout: self.mask(seed).map(|mask| mask.at(0).at(window)),
            }));
            rows += units.len();
        }
        (jobs, rows)
    }

    fn size(&self, job: &Job) -> usize {
        self.windows.pieces[job.window].len()
    }

    fn batch(&self, jobs: &[Job]) -> Batch<'_> {
        let sequence =
            |job: &Job| Sequence { pieces: &self.windows.pieces[job.window], dropout: job.dropout };
        Batch(jobs.iter().map(sequence).collect())
    }

    /// For each span of some jobs: its unit's row, its rows in their batch, and its share.
    fn spans(&self, jobs: &[Job]) -> Vec<(usize, Range<usize>, f32)> {
        let (mut spans, mut start) = (Vec::new(), 0);
        for job in jobs {
            spans.extend((job.row..).zip(&self.windows.spans[job.window]).map(|(row, span)| {
                (row, start + span.pieces.start..start + span.pieces.end, span.share)
            }));
            start += self.size(job);
        }
        spans
    }

    /// Cuts jobs into equal shards, as many for each thread. No result depends on the cuts.
    fn shards<'j>(&self, jobs: &'j [Job]) -> Vec<&'j [Job]> {
        #[cfg(feature = "threads")]
        let threads = rayon::current_num_threads();
        #[cfg(not(feature = "threads"))]
        let threads = 1;
        let total: usize = jobs.iter().map(|job| self.size(job)).sum();
        let count =
            total.div_ceil(2 * self.model.arithmetic.batch_rows()).next_multiple_of(threads);
        let mut start = 0;
        let shard = |job: &Job, start: usize| (start + self.size(job) / 2) * count / total;
        let together = |job: &Job, next: &Job| {
            let own = shard(job, start);
            start += self.size(job);
            own == shard(next, start)
        };
        jobs.chunk_by(together).collect()
    }

    pub fn tuned(&self, rng: &mut Rng) -> Tuned<'_> {
        Tuned {
            corpus: self,
            transformer: self.model.transformer.clone(),
            pieces: self.pieces.clone(),
            head: Linear::random(Arithmetic::F32, [self.logits, self.width()], 0.02, rng),
            tapes: Vec::new(),
        }
    }
}

impl Prepared for Corpus {
    fn start(&self, rng: &mut Rng) -> Box<dyn Net + '_> {
        Box::new(self.tuned(rng))
    }
}

/// The weights of one training.
pub(super) struct Tuned<'a> {
    pub corpus: &'a Corpus,
    pub transformer: Transformer,
    /// The vectors of the pieces that the dataset has.
    pieces: Table,
    pub head: Linear,
    tapes: Vec<Tape>,
}

impl Tuned<'_> {
    /// Writes the trained vectors of pieces into a table of the whole vocabulary.
    pub fn pieces_over(&self, mut all: Vec<f32>) -> Vec<f32> {
        let width = self.corpus.width();
        for (row, &id) in self.corpus.windows.vocabulary.iter().enumerate() {
            all[id as usize * width..][..width].copy_from_slice(self.pieces.row(row));
        }
        all
    }

    /// Encodes some jobs, and returns each span's part of its unit's vector with that unit's row.
    fn forward(&self, jobs: &[Job], tape: &mut Tape, purpose: Purpose) -> Vec<(usize, Vec<f32>)> {
        let width = self.corpus.width();
        self.transformer.forward(&self.pieces, &self.corpus.batch(jobs), tape, purpose, |_, _| {});
        let pool = |(row, pieces, share): (usize, Range<usize>, f32)| {
            let mut part = vec![0.0; width];
            Pooling::Mean.add(
                &tape.stream[pieces.start * width..pieces.end * width],
                share,
                &mut part,
            );
            (row, part)
        };
        self.corpus.spans(jobs).into_iter().map(pool).collect()
    }

    /// The vector of each unit. A pass for training leaves one tape for each shard.
    fn pooled(&self, jobs: &[Job], units: usize, tapes: Option<&mut Vec<Tape>>) -> Vec<f32> {
        let (shards, width, idle) =
            (self.corpus.shards(jobs), self.corpus.width(), Tapes::default());
        let parts = match tapes {
            Some(tapes) => {
                tapes.resize_with(shards.len(), Tape::default);
                let work = shards.into_iter().zip(tapes);
                parallel::map(work, |(shard, tape)| self.forward(shard, tape, Purpose::Train))
            }
            None => parallel::map(shards, |shard| {
                idle.with(|tape| self.forward(shard, tape, Purpose::Predict))
            }),
        };
        let mut pooled = vec![0.0; units * width];
        for (row, part) in parts.into_iter().flatten() {
            add_scaled(&mut pooled[row * width..], 1.0, &part);
        }
        pooled
    }

    /// Carries the gradient of the units' vectors through the jobs that are on the tapes.
    fn backward(&mut self, jobs: &[Job], gradient: &[f32], tapes: &mut [Tape]) {
        let (corpus, width) = (self.corpus, self.corpus.width());
        let batches =
            parallel::map(corpus.shards(jobs).into_iter().zip(&mut *tapes), |(shard, tape)| {
                tape.stream.fill(0.0);
                for (row, pieces, share) in corpus.spans(shard) {
                    for piece in
                        tape.stream[pieces.start * width..pieces.end * width].chunks_mut(width)
                    {
                        add_scaled(piece, share / pieces.len() as f32, &gradient[row * width..]);
                    }
                }
                let batch = corpus.batch(shard);
                self.transformer.backward(&batch, tape);
                batch
            });
        self.transformer.gather(&mut self.pieces, &batches, tapes);
    }

    /// The dropout between the encoder and the head.
    fn drop_out(&self, items: &[u32], seed: Option<u64>, mut pooled: &mut [f32]) {
        let Some(mask) = self.corpus.mask(seed) else { return };
        for &item in items {
            let (units, own) =
                (self.corpus.items[item as usize][0].len(), std::mem::take(&mut pooled));
            let (own, rest) = own.split_at_mut(units * self.corpus.width());
            mask.at(1).at(item as usize).apply(own);
            pooled = rest;
        }
    }
}

impl Net for Tuned<'_> {
    fn logits(&self, items: &[u32], dropout: Option<u64>) -> Vec<f32> {
        let (mut all, mut logits) = (Vec::new(), Vec::new());
        for items in items.chunks(1024) {
            let (jobs, units) = self.corpus.jobs(items, dropout);
            let mut pooled = self.pooled(&jobs, units, None);
            self.drop_out(items, dropout, &mut pooled);
            self.head.forward(&pooled, &mut logits);
            all.extend_from_slice(&logits);
        }
        all
    }

    fn gather(&mut self, items: &[u32], dropout: u64, loss: &mut dyn FnMut(&mut [f32])) {
        let (corpus, mut tapes) = (self.corpus, std::mem::take(&mut self.tapes));
        let (jobs, units) = corpus.jobs(items, Some(dropout));
        let parts = runs_of(&jobs, corpus.tape_pieces, |job| corpus.size(job));
        let mut pooled = self.pooled(&jobs, units, (parts.len() == 1).then_some(&mut tapes));
        let (mut logits, mut gradient) = (Vec::new(), Vec::new());
        self.drop_out(items, Some(dropout), &mut pooled);
        self.head.forward(&pooled, &mut logits);
        loss(&mut logits);
        self.head.gather(&[(&logits, &pooled)]);
        self.head.backward(&logits, &mut gradient);
        self.drop_out(items, Some(dropout), &mut gradient);
        for part in &parts {
            if parts.len() > 1 {
                self.pooled(part, units, Some(&mut tapes));
            }
            self.backward(part, &gradient, &mut tapes);
        }
        self.tapes = tapes;
    }

    fn parts(&mut self) -> Vec<(&mut dyn Trainable, f32)> {
        let mut parts: Vec<(&mut dyn Trainable, f32)> = vec![(&mut self.pieces, 1.0)];
        parts.extend(self.transformer.parts().into_iter().map(|part| (part, 1.0)));
        parts.push((&mut self.head, HEAD_RATE));
        parts
    }

    fn save(&self, output: &Output) -> Result<Vec<u8>> {
        super::saved::save(self, output)
    }
}
