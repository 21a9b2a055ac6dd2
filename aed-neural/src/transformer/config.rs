//! What a model's `config.json` says about its shape.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ModelError;
use crate::files::read_json;
use crate::kernel::Activation;

/// The architectures differ only in their tensors' names, first position and classifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Family {
    Bert,
    Distilbert,
    #[serde(alias = "xlm-roberta", alias = "camembert")]
    Roberta,
}

/// The fields of `config.json` that matter here, under BERT's names and DistilBERT's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Config {
    #[serde(rename = "model_type")]
    pub family: Family,
    #[serde(rename = "hidden_size", alias = "dim")]
    pub width: usize,
    #[serde(rename = "intermediate_size", alias = "hidden_dim")]
    pub inner_width: usize,
    #[serde(rename = "num_hidden_layers", alias = "n_layers")]
    pub layers: usize,
    #[serde(rename = "num_attention_heads", alias = "n_heads")]
    pub heads: usize,
    #[serde(rename = "vocab_size")]
    pub vocabulary: usize,
    #[serde(rename = "max_position_embeddings")]
    pub positions: usize,
    #[serde(rename = "hidden_act", alias = "activation")]
    pub activation: Activation,
    #[serde(rename = "layer_norm_eps", default = "usual_epsilon")]
    pub epsilon: f32,
    pub pad_token_id: Option<usize>,
    pub architectures: Option<Vec<String>>,
    pub id2label: Option<BTreeMap<u32, String>>,
    pub problem_type: Option<String>,
}

fn usual_epsilon() -> f32 {
    1e-12
}

impl Config {
    pub fn read(file: &Path) -> Result<Self, ModelError> {
        Self::parse(read_json(file)?, file)
    }

    /// Fails on any architecture that would otherwise be computed wrongly.
    pub fn parse(mut json: Value, file: &Path) -> Result<Self, ModelError> {
        let unsupported = |what: String| Err(ModelError::unsupported(file, what));
        let Some(fields) = json.as_object_mut() else {
            return Err(ModelError::damaged(file, "it is not a JSON object"));
        };
        // Some DistilBERT files carry BERT's names too, which `transformers` ignores there.
        for (own, other) in [("activation", "hidden_act"), ("dim", "hidden_size")] {
            if fields.contains_key(own) {
                fields.remove(other);
            }
        }
        if Family::deserialize(&json["model_type"]).is_err() {
            let name = json["model_type"].as_str().unwrap_or("unnamed");
            return unsupported(format!(
                "its architecture is {name:?}; aed runs BERT, DistilBERT, RoBERTa and XLM-R"
            ));
        }
        let positions = json["position_embedding_type"].as_str().unwrap_or("absolute");
        if positions != "absolute" {
            return unsupported(format!("its positions are {positions:?}, not absolute"));
        }
        if json["is_decoder"] == true {
            return unsupported("it is a decoder".into());
        }
        let config =
            Self::deserialize(json).map_err(|error| ModelError::unsupported(file, error))?;
        let misfit = || ModelError::damaged(file, "its sizes do not fit together");
        Some(config).filter(Self::is_possible).ok_or_else(misfit)
    }

    pub fn is_possible(&self) -> bool {
        let sizes = [self.width, self.inner_width, self.vocabulary, self.positions];
        sizes.iter().all(|size| (1..1 << 24).contains(size))
            && (1..=1000).contains(&self.layers)
            && self.width.is_multiple_of(self.heads)
            && self.longest_input() >= 8
            && self.epsilon > 0.0
    }

    /// RoBERTa counts positions from one past its padding id.
    pub fn first_position(&self) -> usize {
        match self.family {
            Family::Roberta => self.pad_token_id.unwrap_or(1).saturating_add(1),
            Family::Bert | Family::Distilbert => 0,
        }
    }

    /// The most pieces in one input, markers included.
    pub fn longest_input(&self) -> usize {
        self.positions.saturating_sub(self.first_position())
    }
}
