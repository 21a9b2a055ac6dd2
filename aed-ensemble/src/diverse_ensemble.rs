//! A diverse ensemble (Loftsson 2009): flag a label if the plurality of several learners' held-out
//! predictions differs from it.
//!
//! **Weak spots.** Learners that share their features share their mistakes, and a weak learner's
//! vote counts as much as a strong one's.
//!
//! **Departures.** A label that ties for the most votes is not flagged. Other ties go to the lowest.

use aed_core::{
    Context, Detector, DetectorSpec, Error, Flagger, Flags, LabelId, NO_LABEL, Need, Result, Task,
};
use aed_math::{parallel, ranking};
use ndarray::ArrayView2;

/// Flags from instances × voters labels, with [`NO_LABEL`] for a gap, ordered by the winner's lead.
pub fn flag(labels: &[LabelId], votes: ArrayView2<LabelId>) -> Result<Flags> {
    Error::check_length("rows of votes", labels.len(), votes.nrows())?;
    let results = parallel::tabulate(labels.len(), |row| plurality(labels[row], votes.row(row)));
    let (winners, leads): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    let mut flags = Flags::disagreeing(labels, winners)?;
    flags.scores = Some(ranking::flags_first(&flags.flagged, leads));
    Ok(flags)
}

/// The winner, and from 0 to 1 how far the best other label is ahead of the given one.
fn plurality(given: LabelId, votes: ndarray::ArrayView1<LabelId>) -> (LabelId, f64) {
    if given == NO_LABEL {
        return (NO_LABEL, 0.0);
    }
    let support = votes.iter().filter(|&&vote| vote == given).count();
    let mut others =
        Vec::from_iter(votes.iter().filter(|&&vote| vote != given && vote != NO_LABEL));
    others.sort_unstable();
    let rival =
        others.chunk_by(|a, b| a == b).rev().max_by_key(|run| run.len()).unwrap_or_default();
    let lead = (rival.len() as f64 - support as f64) / (support + others.len()).max(1) as f64;
    (if rival.len() > support { *rival[0] } else { given }, (lead + 1.0) / 2.0)
}

/// A flagger that is a function of the given labels and the committee's votes.
pub(crate) struct OfVotes(pub fn(&[LabelId], ArrayView2<LabelId>) -> Result<Flags>);

impl Flagger for OfVotes {
    fn needs(&self) -> Vec<Need> {
        vec![Need::Votes]
    }

    fn flag(&self, context: &Context) -> Result<Flags> {
        self.0(context.view.labels(), context.evidence.votes()?.view())
    }
}

aed_core::register!(DetectorSpec {
    name: "diverse-ensemble",
    summary: "The plurality of several learners' held-out predictions differs from the label",
    reference: "Loftsson 2009",
    tasks: Task::ALL,
    settings: &[],
    build: |_| Ok(Detector::flagger(OfVotes(flag))),
});
