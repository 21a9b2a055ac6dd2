use aed_math::random::Rng;
use aed_math::vector::{add_scaled, vectorised};
use rand::RngExt;

use super::{Parameter, Trainable, Update, sized};
use crate::kernel::{Arithmetic, Factor, Start};

/// `outputs = inputs · weightsᵀ + bias`.
#[derive(Clone)]
pub(crate) struct Linear {
    arithmetic: Arithmetic,
    inputs: usize,
    /// Outputs × inputs; empty in a frozen layer.
    pub weights: Parameter,
    pub bias: Parameter,
    forward: Factor,
    backward: Option<Factor>,
}

impl Linear {
    /// A layer that only predicts, and so keeps its weights only as the product reads them.
    pub fn frozen(arithmetic: Arithmetic, weights: &[f32], bias: Vec<f32>) -> Self {
        let inputs = weights.len() / bias.len();
        let mut forward = Factor::new(arithmetic, inputs, bias.len());
        forward.set_columns(weights);
        let (weights, bias) = (Parameter::default(), bias.into());
        Self { arithmetic, inputs, weights, bias, forward, backward: None }
    }

    /// A layer that can be trained.
    pub fn new(arithmetic: Arithmetic, weights: Vec<f32>, bias: Vec<f32>) -> Self {
        let layer = Self::frozen(arithmetic, &weights, bias);
        let mut backward = Factor::new(arithmetic, layer.outputs(), layer.inputs);
        backward.set_rows(&weights, layer.inputs);
        Self { weights: weights.into(), backward: Some(backward), ..layer }
    }

    /// Weights drawn evenly within ±`bound`, and no bias.
    pub fn random(arithmetic: Arithmetic, shape: [usize; 2], bound: f32, rng: &mut Rng) -> Self {
        let weights = (0..shape[0] * shape[1]).map(|_| rng.random_range(-bound..bound)).collect();
        Self::new(arithmetic, weights, vec![0.0; shape[0]])
    }

    pub fn inputs(&self) -> usize {
        self.inputs
    }

    pub fn outputs(&self) -> usize {
        self.bias.values.len()
    }

    pub fn forward(&self, inputs: &[f32], outputs: &mut Vec<f32>) {
        let outputs = sized(outputs, inputs.len() / self.inputs * self.outputs());
        self.forward.multiply(inputs, Start::Bias(&self.bias.values), outputs);
    }

    /// Adds `inputs · weightsᵀ` to `outputs`, without the bias.
    pub fn add_forward(&self, inputs: &[f32], outputs: &mut [f32]) {
        self.forward.multiply(inputs, Start::Kept, outputs);
    }

    /// The gradient of the inputs from that of the outputs.
    pub fn backward(&self, outputs: &[f32], inputs: &mut Vec<f32>) {
        let inputs = sized(inputs, outputs.len() / self.outputs() * self.inputs);
        self.backward_factor().multiply(outputs, Start::Zero, inputs);
    }

    /// Adds to the gradient of the inputs.
    pub fn add_backward(&self, outputs: &[f32], inputs: &mut [f32]) {
        self.backward_factor().multiply(outputs, Start::Kept, inputs);
    }

    fn backward_factor(&self) -> &Factor {
        self.backward.as_ref().expect("a frozen layer is never trained")
    }

    /// Adds to the gradient of the weights, from each shard's output gradient and inputs.
    pub fn gather_weights(&mut self, shards: &[(&[f32], &[f32])]) {
        self.arithmetic.add_transposed(shards, self.inputs, self.weights.gradient());
    }

    /// The same, and to that of the bias.
    pub fn gather(&mut self, shards: &[(&[f32], &[f32])]) {
        self.gather_weights(shards);
        let bias = self.bias.gradient();
        vectorised(
            #[inline(always)]
            || {
                for (outputs, _) in shards {
                    for row in outputs.chunks_exact(bias.len()) {
                        add_scaled(bias, 1.0, row);
                    }
                }
            },
        );
    }
}

impl Trainable for Linear {
    fn parameters(&mut self) -> Vec<&mut Parameter> {
        vec![&mut self.weights, &mut self.bias]
    }

    fn update(&mut self, update: Update) {
        self.weights.update(update);
        self.bias.update(update.without_decay());
    }

    fn refresh(&mut self) {
        self.forward.set_columns(&self.weights.values);
        if let Some(backward) = &mut self.backward {
            backward.set_rows(&self.weights.values, self.inputs);
        }
    }
}
