//! One layer of the encoder: attention, then a feed-forward block, each with a norm after it.

use aed_math::vector::vectorised;

use super::{Batch, Config};
use crate::layers::attention::{Attention, Scratch};
use crate::layers::{Linear, Norm, NormTape, sized};

#[derive(Clone)]
pub(crate) struct Layer {
    /// To query, key and value; from the context; up to the inner width; and back down.
    pub linears: [Linear; 4],
    pub norms: [Norm; 2],
}

/// The values that a layer computes for one shard.
#[derive(Clone, Default)]
pub(crate) struct LayerTape {
    input: Vec<f32>,
    /// Queries, keys and values; after the backward pass, their gradient.
    projected: Vec<f32>,
    context: Vec<f32>,
    middle: Vec<f32>,
    inner: Vec<f32>,
    /// The activation's derivative; after the backward pass, the gradient of its input.
    slopes: Vec<f32>,
    pub norms: [NormTape; 2],
}

impl LayerTape {
    /// The gradient of a linear part's outputs, and its inputs.
    pub fn around(&self, linear: usize) -> (&[f32], &[f32]) {
        let outputs = [&self.projected, &self.norms[0].branch, &self.slopes, &self.norms[1].branch];
        let inputs = [&self.input, &self.context, &self.middle, &self.inner];
        (outputs[linear], inputs[linear])
    }
}

/// Where a layer runs.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub config: &'a Config,
    pub batch: &'a Batch<'a>,
    pub layer: usize,
}

impl Place<'_> {
    /// Each dropout of the network has its own number; the embeddings' is 0.
    fn site(self, within_layer: usize) -> usize {
        1 + 3 * self.layer + within_layer
    }

    fn drop_out(self, norm: usize, branch: &mut [f32]) {
        self.batch.drop_out(self.site(norm), branch, self.config.width);
    }

    /// Each sequence's attention, with its part of the projected values and of the context.
    fn attentions(self) -> impl Iterator<Item = (Attention, [std::ops::Range<usize>; 2])> {
        let Config { heads, width, .. } = *self.config;
        self.batch.rows().map(move |(sequence, rows)| {
            let dropout = sequence.dropout.map(|dropout| dropout.at(self.site(2)));
            let parts = [3 * width, width].map(|width| rows.start * width..rows.end * width);
            (Attention { heads, width, length: rows.len(), dropout }, parts)
        })
    }
}

impl Layer {
    /// Replaces `stream` with the layer's output. With `keep`, the tape allows a backward pass.
    pub(super) fn forward(
        &self,
        place: Place,
        stream: &mut [f32],
        tape: &mut LayerTape,
        scratch: &mut Scratch,
        keep: bool,
    ) {
        let [project, merge, up, down] = &self.linears;
        if keep {
            stream.clone_into(&mut tape.input);
        }
        project.forward(stream, &mut tape.projected);
        let context = sized(&mut tape.context, stream.len());
        for (attention, [projected, rows]) in place.attentions() {
            attention.forward(&tape.projected[projected], &mut context[rows], scratch);
        }
        merge.forward(context, &mut tape.norms[0].branch);
        place.drop_out(0, &mut tape.norms[0].branch);
        self.norms[0].forward(stream, &mut tape.norms[0]);

        up.forward(stream, &mut tape.inner);
        if keep {
            stream.clone_into(&mut tape.middle);
            let slopes = sized(&mut tape.slopes, tape.inner.len());
            place.config.activation.apply_keeping(&mut tape.inner, slopes);
        } else {
            place.config.activation.apply(&mut tape.inner);
        }
        down.forward(&tape.inner, &mut tape.norms[1].branch);
        place.drop_out(1, &mut tape.norms[1].branch);
        self.norms[1].forward(stream, &mut tape.norms[1]);
    }

    /// Replaces the gradient of the layer's output with that of its input.
    pub(super) fn backward(
        &self,
        place: Place,
        gradient: &mut [f32],
        tape: &mut LayerTape,
        scratch: &mut Scratch,
        spare: &mut [Vec<f32>; 2],
    ) {
        let ([project, merge, up, down], [inner, context]) = (&self.linears, spare);
        self.norms[1].backward(place.batch.lengths(), gradient, &mut tape.norms[1]);
        place.drop_out(1, &mut tape.norms[1].branch);
        down.backward(&tape.norms[1].branch, inner);
        vectorised(
            #[inline(always)]
            || tape.slopes.iter_mut().zip(&*inner).for_each(|(slope, inner)| *slope *= inner),
        );
        up.add_backward(&tape.slopes, gradient);

        self.norms[0].backward(place.batch.lengths(), gradient, &mut tape.norms[0]);
        place.drop_out(0, &mut tape.norms[0].branch);
        merge.backward(&tape.norms[0].branch, context);
        for (attention, [projected, rows]) in place.attentions() {
            attention.backward(&mut tape.projected[projected], &context[rows], scratch);
        }
        project.add_backward(&tape.projected, gradient);
    }
}
