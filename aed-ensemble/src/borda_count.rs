//! The Borda count (Larson et al. 2020): the sum of an instance's ranks under several scorers.
//! The least suspicious instance has rank 1, and ties share their mean rank.
//!
//! **Weak spots.** Every member counts alike, so a poor one drags the others down, and ranks hide
//! how sure a member was.

use aed_core::{
    Context, Detector, DetectorSpec, Error, Need, Result, Scorer, Scores, Setting, Task,
};
use aed_math::{parallel, ranking};
use ndarray::ArrayView1;

const NAME: &str = "borda-count";

/// The sum of each instance's ranks. Pass `table.rows()` for a table of scorers × instances.
pub fn score<'a>(members: impl IntoIterator<Item = ArrayView1<'a, f64>>) -> Result<Vec<f64>> {
    let mut ranks =
        parallel::try_map(members, |scores| checked_ranks(&scores.to_vec()))?.into_iter();
    let first =
        ranks.next().ok_or_else(|| Error::Input("there are no scores to combine".into()))?;
    ranks.try_fold(first, |mut sums, ranks| {
        Error::check_length("scores", sums.len(), ranks.len())?;
        sums.iter_mut().zip(ranks).for_each(|(sum, rank)| *sum += rank);
        Ok(sums)
    })
}

fn checked_ranks(scores: &[f64]) -> Result<Vec<f64>> {
    if let Some(row) = scores.iter().position(|score| score.is_nan()) {
        return Err(Error::row(row, "a score is NaN"));
    }
    Ok(ranking::mean_ranks(scores))
}

struct BordaCount(Vec<String>);

impl Scorer for BordaCount {
    fn needs(&self) -> Vec<Need> {
        self.0.iter().cloned().map(Need::Scores).collect()
    }

    fn score(&self, context: &Context) -> Result<Scores> {
        let members = self.0.iter().map(|name| context.evidence.scores(name).map(ArrayView1::from));
        score(members.collect::<Result<Vec<_>>>()?).map(Scores::from)
    }
}

aed_core::register!(DetectorSpec {
    name: NAME,
    summary: "The sum of the ranks that several other detectors give",
    reference: "Larson et al. 2020",
    tasks: Task::ALL,
    settings: &[Setting {
        name: "detectors",
        default: "classification-uncertainty,data-map,knn-vote",
        help: "The detectors to combine, separated by commas",
    }],
    build: |settings| {
        let names = Vec::from_iter(settings.text("detectors")?.split(',').map(str::trim));
        if names.iter().any(|&name| name.is_empty() || name == NAME) {
            let problem = "expected the names of other detectors, separated by commas".into();
            return Err(Error::Setting { name: format!("{NAME}.detectors"), problem });
        }
        Ok(Detector::scorer(BordaCount(names.into_iter().map(String::from).collect())))
    },
});
