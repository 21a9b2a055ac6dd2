use aed_math::parallel;
use aed_math::vector::{dot, vectorised};

const FIRST_DECAY: f32 = 0.9;
const SECOND_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

/// Weights, with their gradient and Adam's two moments once training has begun.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub(crate) struct Parameter {
    pub values: Vec<f32>,
    #[serde(skip)]
    gradient: Vec<f32>,
    #[serde(skip)]
    moments: [Vec<f32>; 2],
}

impl From<Vec<f32>> for Parameter {
    fn from(values: Vec<f32>) -> Self {
        Self { values, ..Self::default() }
    }
}

impl Parameter {
    /// The gradient gathered since the last update.
    pub fn gradient(&mut self) -> &mut [f32] {
        if self.gradient.is_empty() {
            // Writing the zeros costs one page fault each, where reading them first would cost two.
            let zeros = || {
                let mut zeros = vec![0.0; self.values.len()];
                std::hint::black_box(&mut zeros).fill(0.0);
                zeros
            };
            (self.gradient, self.moments) = (zeros(), [zeros(), zeros()]);
        }
        &mut self.gradient
    }

    /// Of the gradient.
    fn squared_length(&self) -> f32 {
        vectorised(
            #[inline(always)]
            || dot(&self.gradient, &self.gradient),
        )
    }

    /// Updates all values and clears their gradient.
    pub fn update(&mut self, update: Update) {
        self.update_part(0..self.values.len(), update);
    }

    pub fn update_part(&mut self, part: std::ops::Range<usize>, update: Update) {
        self.gradient();
        let [first, second] = self.moments.each_mut().map(|moment| &mut moment[part.clone()]);
        let (values, gradient) = (&mut self.values[part.clone()], &mut self.gradient[part]);
        vectorised(
            #[inline(always)]
            || update.apply(values, gradient, first, second),
        );
    }
}

/// One step of AdamW, as it applies to each weight.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Update {
    /// Scales the gradient down to the largest length allowed.
    clip: f32,
    /// The learning rate over the first moment's bias correction.
    stride: f32,
    /// One over the root of the second moment's bias correction.
    correction: f32,
    /// What weight decay leaves of a weight.
    shrink: f32,
}

impl Update {
    /// The same step for biases and norms, which are not decayed.
    pub fn without_decay(self) -> Self {
        Self { shrink: 1.0, ..self }
    }

    /// The same step at a multiple of the learning rate.
    pub fn times(self, factor: f32) -> Self {
        Self { stride: self.stride * factor, ..self }
    }

    #[inline(always)]
    fn apply(
        self,
        values: &mut [f32],
        gradient: &mut [f32],
        first: &mut [f32],
        second: &mut [f32],
    ) {
        // Moments that fade away would end as subnormal numbers, which are slow.
        let flushed = |moment: f32| if moment.abs() < 1e-30 { 0.0 } else { moment };
        for (((value, gradient), first), second) in
            values.iter_mut().zip(gradient).zip(first).zip(second)
        {
            let gradient = std::mem::take(gradient) * self.clip;
            *first = flushed(FIRST_DECAY * *first + (1.0 - FIRST_DECAY) * gradient);
            *second = flushed(SECOND_DECAY * *second + (1.0 - SECOND_DECAY) * gradient * gradient);
            let change = self.stride * *first / (second.sqrt() * self.correction + EPSILON);
            *value = *value * self.shrink - change;
        }
    }
}

/// A part of a network that one thread updates.
pub(crate) trait Trainable: Send {
    fn parameters(&mut self) -> Vec<&mut Parameter>;

    /// Follows a change to the values.
    fn refresh(&mut self) {}

    fn squared_gradient(&mut self) -> f32 {
        self.parameters().iter().map(|parameter| parameter.squared_length()).sum()
    }

    fn update(&mut self, update: Update) {
        self.parameters()
            .into_iter()
            .for_each(|parameter| parameter.update(update.without_decay()));
    }
}

impl Trainable for Parameter {
    fn parameters(&mut self) -> Vec<&mut Parameter> {
        vec![self]
    }
}

/// Adam with decoupled weight decay, and a bound on the length of the whole gradient.
#[derive(Clone, Debug)]
pub(crate) struct AdamW {
    decay: f32,
    longest_gradient: f32,
    steps: i32,
}

impl AdamW {
    pub fn new(decay: f32, longest_gradient: f32) -> Self {
        Self { decay, longest_gradient, steps: 0 }
    }

    /// Updates each part at `rate` times its own factor.
    pub fn step(&mut self, mut parts: Vec<(&mut dyn Trainable, f32)>, rate: f32) {
        self.steps = self.steps.saturating_add(1);
        let squares = parallel::map(&mut parts, |(part, _)| part.squared_gradient());
        let length = squares.iter().sum::<f32>().sqrt();
        let update = Update {
            clip: (self.longest_gradient / (length + 1e-6)).min(1.0),
            stride: rate / (1.0 - FIRST_DECAY.powi(self.steps)),
            correction: (1.0 - SECOND_DECAY.powi(self.steps)).sqrt().recip(),
            shrink: 1.0 - rate * self.decay,
        };
        parallel::map(parts, |(part, factor)| {
            part.update(update.times(factor));
            part.refresh();
        });
    }
}
