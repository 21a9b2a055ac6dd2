//! The steps that a sentence-transformers model adds after its encoder.

use std::path::Path;

use aed_core::Unit;
use serde::Deserialize;
use serde_json::Value;

use crate::ModelError;
use crate::files::{CONFIG, SENTENCE_CONFIG, WEIGHTS, Weights, read_json, read_optional_json};
use crate::kernel::{Activation, Arithmetic};
use crate::layers::Linear;
use crate::readout::{Pooling, Readout};
use crate::transformer::Config;

/// Each pooling under its name and under the switch of older files, in the order of their results.
const POOLINGS: [(&str, &str, Option<Pooling>); 6] = [
    ("cls", "pooling_mode_cls_token", Some(Pooling::First)),
    ("max", "pooling_mode_max_tokens", Some(Pooling::Largest)),
    ("mean", "pooling_mode_mean_tokens", Some(Pooling::Mean)),
    ("mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens", Some(Pooling::RootMean)),
    ("weightedmean", "pooling_mode_weightedmean_tokens", None),
    ("lasttoken", "pooling_mode_lasttoken", None),
];

#[derive(Deserialize)]
struct Module {
    path: String,
    #[serde(rename = "type")]
    class: String,
}

#[derive(Default, Deserialize)]
struct Limits {
    max_seq_length: Option<usize>,
}

/// How a model embeds a whole text: mean pooling, unless its folder says otherwise.
pub(crate) struct Recipe {
    pub readout: Readout,
    pub normalise: bool,
}

impl Recipe {
    pub fn read(folder: &Path, config: &Config) -> Result<Self, ModelError> {
        let limits: Limits = read_optional_json(&folder.join(SENTENCE_CONFIG))?;
        let longest = limits.max_seq_length.unwrap_or(usize::MAX).clamp(8, config.longest_input());
        let mut recipe =
            Self { readout: Readout::new(Unit::Text, Pooling::Mean, longest), normalise: false };
        let list = folder.join("modules.json");
        for Module { path, class } in read_optional_json::<Vec<Module>>(&list)? {
            let folder = folder.join(path);
            match class.rsplit('.').next().unwrap_or_default() {
                "Transformer" | "Dropout" => {}
                "Normalize" => recipe.normalise = true,
                "Pooling" if recipe.readout.head.is_empty() => {
                    recipe.readout.poolings = poolings(&folder.join(CONFIG))?;
                }
                "Dense" if !recipe.normalise => {
                    let dense = recipe.dense(&folder, recipe.readout.width(config.width))?;
                    recipe.readout.head.push(dense);
                }
                other => {
                    return Err(ModelError::unsupported(&list, format!("it has a step {other:?}")));
                }
            }
        }
        Ok(recipe)
    }

    fn dense(&mut self, folder: &Path, inputs: usize) -> Result<(Linear, Activation), ModelError> {
        let file = folder.join(CONFIG);
        let settings: Value = read_json(&file)?;
        let class = settings["activation_function"].as_str().unwrap_or("Tanh");
        let activation = match class.rsplit('.').next().unwrap_or_default() {
            "Tanh" => Activation::Tanh,
            "Identity" => Activation::Linear,
            "ReLU" => Activation::Relu,
            "GELU" => Activation::Gelu,
            other => {
                return Err(ModelError::unsupported(&file, format!("its activation is {other:?}")));
            }
        };
        let weights = Weights::open(&folder.join(WEIGHTS))?;
        let linear = weights.linear("linear", inputs, Arithmetic::F32)?;
        self.readout.foreign_weights =
            aed_math::random::derive(self.readout.foreign_weights, weights.fingerprint());
        Ok((linear, activation))
    }
}

fn poolings(file: &Path) -> Result<Vec<Pooling>, ModelError> {
    let settings: Value = read_json(file)?;
    let names = match &settings["pooling_mode"] {
        Value::String(name) => vec![name.as_str()],
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        _ => POOLINGS.iter().filter(|mode| settings[mode.1] == true).map(|mode| mode.0).collect(),
    };
    let pooling = |name: &&str| POOLINGS.iter().find(|mode| mode.0 == *name)?.2;
    let poolings = names.iter().map(pooling).collect::<Option<Vec<_>>>();
    let unsupported = || ModelError::unsupported(file, format!("its pooling is {names:?}"));
    poolings.filter(|poolings| !poolings.is_empty()).ok_or_else(unsupported)
}
