//! LIMIT: a helper network learns from the labels, and the classifier only from the helper.

use aed_math::vector;

use super::losses::through_softmax;

/// How far the helper's output is from the label.
#[derive(Clone, Copy, Debug)]
pub(super) enum Distance {
    Laplace,
    Gaussian,
    CrossEntropy,
}

impl Distance {
    pub const NAMES: &[(&str, Self)] = &[
        ("laplace", Self::Laplace),
        ("gaussian", Self::Gaussian),
        ("cross-entropy", Self::CrossEntropy),
    ];
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Limit {
    pub distance: Distance,
    /// The weight of the squared distance between the two networks in the helper's loss.
    pub penalty: f32,
}

impl Limit {
    /// Overwrites both networks' logits of one row with their gradients.
    pub fn gradients(
        self,
        classifier: &mut [f32],
        helper: &mut [f32],
        label: usize,
        scratch: &mut [f32],
    ) {
        vector::softmax(classifier);
        vector::softmax(helper);
        vector::add_scaled(classifier, -1.0, helper);
        for (class, slope) in scratch.iter_mut().enumerate() {
            let (q, target) = (helper[class], f32::from(class == label));
            let distance = match self.distance {
                Distance::Laplace => 1.0 - 2.0 * target,
                Distance::Gaussian => 2.0 * (q - target),
                Distance::CrossEntropy => -target / q.max(1e-30),
            };
            *slope = distance - 2.0 * self.penalty * classifier[class];
        }
        through_softmax(helper, scratch);
    }
}
