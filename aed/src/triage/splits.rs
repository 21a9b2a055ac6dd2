use aed_core::LabelId;
use aed_math::vector::argmax;
use aed_model::classification_uncertainty;
use aed_model::triage::{data_scores, label_scores};
use aed_task::{Annotation, Problem};
use ndarray::ArrayView2;
use serde::{Serialize, Serializer};

use crate::{Corpora, Place, Result};

/// The rows of a corpus by what they need. The first two lists are ranked, and may overlap.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Splits {
    /// Probably mislabelled: another label is more probable than the given one.
    pub check_label: Vec<Entry>,
    /// Ambiguous, lacking context or nonsense: no label is clearly the most probable.
    pub check_data: Vec<Entry>,
    /// In neither list, in the corpus's order.
    pub ok: Vec<Entry>,
}

/// One row in a list.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    /// The row, from 0.
    pub item: u32,
    /// Where it stands; none for a corpus in memory.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// Its text.
    pub text: String,
    /// Its given labels.
    #[serde(serialize_with = "plainly")]
    pub labels: Vec<Annotation>,
    /// The most probable labels.
    #[serde(serialize_with = "plainly")]
    pub suggested: Vec<Annotation>,
    /// Higher is worse. Under `check_data` it rates the text, otherwise the label.
    pub score: f64,
    /// The rating of the text in any list, for drawing the line elsewhere.
    pub data_score: f64,
}

/// As a corpus writes them: a label, a class, or a pair of class and label.
fn plainly<S: Serializer>(annotations: &[Annotation], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Plain<'a> {
        Name(&'a str),
        Pair(&'a str, &'a str),
    }
    serializer.collect_seq(annotations.iter().map(|annotation| match annotation {
        Annotation::Class { class, label: Some(label) } => Plain::Pair(class, label),
        Annotation::Class { class, label: None } => Plain::Name(class),
        Annotation::Text { label }
        | Annotation::Token { label, .. }
        | Annotation::Span { label, .. } => Plain::Name(label),
    }))
}

impl Splits {
    /// `mean` holds the mean held-out probabilities of each row of the problem.
    pub(super) fn new(corpora: &Corpora, problem: &Problem, mean: ArrayView2<f32>) -> Result<Self> {
        let dataset = problem.dataset();
        let worst = |by_row: Vec<f64>| {
            let of_item = |&item: &u32| {
                by_row[dataset.rows(item)].iter().copied().fold(f64::NEG_INFINITY, f64::max)
            };
            Vec::from_iter(problem.checked().iter().map(of_item))
        };
        // The margin says whether another label wins. It would rank a right but rare label high.
        let margins = worst(label_scores(problem.given(), mean)?);
        let doubts = worst(classification_uncertainty::score(problem.given(), mean)?);
        let of_text = worst(data_scores(mean)?);
        let unclear_above = unclear_above(&of_text);
        let mut splits = Self { check_label: Vec::new(), check_data: Vec::new(), ok: Vec::new() };
        for (index, &item) in problem.checked().iter().enumerate() {
            let best = Vec::from_iter(
                dataset.rows(item).map(|row| argmax(&mean.row(row).to_vec()) as LabelId),
            );
            let entry = Entry {
                item,
                place: corpora.place(problem, item as usize, aed_core::Target::Text),
                text: problem.texts().text(item as usize).to_owned(),
                labels: corpora.corpus().annotations(item as usize),
                suggested: problem.annotations(&best),
                score: doubts[index],
                data_score: of_text[index],
            };
            let is_unclear = of_text[index] > unclear_above;
            if is_unclear {
                splits.check_data.push(Entry { score: of_text[index], ..entry.clone() });
            }
            match (margins[index] > 0.0, is_unclear) {
                (true, _) => splits.check_label.push(entry),
                (false, false) => splits.ok.push(entry),
                (false, true) => {}
            }
        }
        for ranked in [&mut splits.check_label, &mut splits.check_data] {
            ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
        }
        Ok(splits)
    }
}

/// How sure a model is of an ordinary text depends on the corpus, so the bar does too.
fn unclear_above(scores: &[f64]) -> f64 {
    /// The share of the rows that is worth a look, and the score below which none is.
    const LEAST_CLEAR: f64 = 0.15;
    const CLEAR: f64 = 0.03;
    let order = aed_math::ranking::ascending(scores);
    let quantile = |share: f64| {
        order.get((share * order.len() as f64) as usize).map_or(0.0, |&index| scores[index])
    };
    quantile(1.0 - LEAST_CLEAR).min(quantile(0.5).midpoint(1.0)).max(CLEAR)
}
