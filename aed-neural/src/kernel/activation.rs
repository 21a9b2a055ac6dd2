use aed_math::vector::{exp, vectorised};
use serde::{Deserialize, Serialize};

/// A function applied to each value, under its name in a model's `config.json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Activation {
    Gelu,
    #[serde(alias = "gelu_pytorch_tanh", alias = "gelu_fast")]
    GeluNew,
    Relu,
    Tanh,
    Sigmoid,
    Linear,
}

/// Repeats `$work` for each function, so that each loop is compiled with its function inlined.
macro_rules! with_function {
    ($activation:expr, $function:ident => $work:expr) => {
        with_function!($activation, $function => $work;
            Gelu gelu, GeluNew gelu_new, Relu relu, Tanh tanh, Sigmoid sigmoid, Linear linear)
    };
    ($activation:expr, $function:ident => $work:expr; $($variant:ident $name:ident),*) => {
        match $activation {
            $(Activation::$variant => vectorised(#[inline(always)] || {
                let $function = $name;
                $work
            }),)*
        }
    };
}

impl Activation {
    pub fn apply(self, values: &mut [f32]) {
        with_function!(self, function => for value in values {
            *value = function(*value).0;
        });
    }

    /// Also keeps the derivative at each value.
    pub fn apply_keeping(self, values: &mut [f32], slopes: &mut [f32]) {
        with_function!(self, function => for (value, slope) in values.iter_mut().zip(slopes) {
            (*value, *slope) = function(*value);
        });
    }
}

/// x·Φ(x). A rational function, fitted for the least largest error, gives Φ within 3e-7.
#[inline(always)]
fn gelu(x: f32) -> (f32, f32) {
    const BOUND: f32 = 5.4;
    let u = x * x;
    let top = 0.005_906_419 + u * (3.731_168_4e-4 + u * 6.762_926e-6);
    let top = 0.398_941_73 + u * (0.054_901_224 + u * top);
    let bottom = 0.003_046_730_5 + u * (1.338_862_6e-4 + u * 5.634_035e-7);
    let bottom = 1.0 + u * (0.304_274_56 + u * (0.040_534_05 + u * bottom));
    let (inside, outside) = (0.5 + x * top / bottom, if x > 0.0 { 1.0 } else { 0.0 });
    let below = if u < BOUND * BOUND { inside } else { outside };
    (x * below, below + x * 0.398_942_3 * exp(-0.5 * u.min(80.0)))
}

/// GELU's tanh form, written with tanh(u) = 2σ(2u) − 1.
#[inline(always)]
fn gelu_new(x: f32) -> (f32, f32) {
    const SCALE: f32 = 1.595_769_2;
    const CUBIC: f32 = 0.044_715;
    let (gate, slope) = sigmoid(SCALE * x * (1.0 + CUBIC * x * x));
    (x * gate, gate + x * slope * SCALE * (1.0 + 3.0 * CUBIC * x * x))
}

#[inline(always)]
fn relu(x: f32) -> (f32, f32) {
    if x > 0.0 { (x, 1.0) } else { (0.0, 0.0) }
}

/// The value and the derivative, as for the functions above.
#[inline(always)]
pub(crate) fn sigmoid(x: f32) -> (f32, f32) {
    // The bound keeps later products clear of subnormal numbers, which are slow.
    let value = 1.0 / (1.0 + exp(-x.max(-30.0)));
    (value, value * (1.0 - value))
}

#[inline(always)]
pub(crate) fn tanh(x: f32) -> (f32, f32) {
    let value = 2.0 * sigmoid(2.0 * x).0 - 1.0;
    (value, 1.0 - value * value)
}

#[inline(always)]
fn linear(x: f32) -> (f32, f32) {
    (x, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gelu_follows_the_normal_distribution() {
        let mut values = [-2.0, 0.0, 1.0, 40.0];
        Activation::Gelu.apply(&mut values);
        let expected = [-2.0 * 0.022_750_13, 0.0, 0.841_344_7, 40.0];
        assert!(values.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{values:?}");
    }

    #[test]
    fn slopes_match_finite_differences() {
        for function in [gelu, gelu_new, relu, tanh, sigmoid, linear] {
            for x in [-3.0, -0.7, 0.2, 1.9] {
                let difference = (function(x + 0.01).0 - function(x - 0.01).0) / 0.02;
                assert!((function(x).1 - difference).abs() < 1e-3);
            }
        }
    }
}
