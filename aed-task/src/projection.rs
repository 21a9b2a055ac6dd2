use std::ops::Range;

use aed_core::{Instance, LabelId, NO_LABEL, Prediction, RaggedArray, Result, Target, Task, View};
use aed_math::vector::argmax;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use crate::{Problem, Span, candidates, tags};

/// The view of a problem's checked items, and the way from its rows to that view's instances.
///
/// Outside the span task an instance is one row. A span view holds the annotated spans and
/// *candidates*, labelled `O`: spans that a model sees, and unannotated occurrences of words that
/// are annotated elsewhere. A candidate that overlaps annotated spans proposes to replace them.
#[derive(Clone, Debug)]
pub struct Projection<'a> {
    problem: &'a Problem,
    view: View,
    rows: RaggedArray<u32>,
}

impl<'a> Projection<'a> {
    /// Makes the view. `prediction` has a row for each of the problem's, and proposes candidates.
    pub fn new(problem: &'a Problem, prediction: Option<&Prediction>) -> Result<Self> {
        let dataset = problem.dataset();
        let is_span = problem.task() == Task::Span;
        let repeated = if is_span { candidates::repeated(problem) } else { Vec::new() };
        let mut repeated = repeated.into_iter().peekable();
        let mut checked = problem.checked().iter().peekable();
        let (mut instances, mut rows) = (RaggedArray::new(), RaggedArray::new());
        for item in 0..dataset.item_count() as u32 {
            let range = dataset.rows(item);
            let (first, given) = (range.start as u32, &problem.given()[range.clone()]);
            if checked.next_if_eq(&&item).is_none() {
                instances.push([]);
            } else if is_span {
                let mut proposed =
                    prediction.map_or(Vec::new(), |p| candidates::seen(given, range.start, p));
                while let Some((_, span)) = repeated.next_if(|&(owner, _)| owner == item) {
                    // Where the model sees a span, its extent is better informed than a lookup's.
                    let tokens = range.start + span.start as usize..range.start + span.end as usize;
                    let is_seen = prediction
                        .is_some_and(|p| p.labels[tokens].iter().any(|&tag| tag != tags::OUTSIDE));
                    proposed.extend((!is_seen).then_some(span));
                }
                let spans = span_instances(given, proposed);
                instances.push(spans.iter().map(|&(Span { start, end, label }, _)| Instance {
                    item,
                    target: Target::Span { start, end },
                    label,
                }));
                spans
                    .iter()
                    .for_each(|(_, tokens)| rows.push(tokens.iter().map(|token| first + token)));
            } else {
                let labelled = (0..).zip(given).filter(|&(_, &label)| label != NO_LABEL);
                instances.push(labelled.map(|(position, &label)| {
                    rows.push([first + position]);
                    Instance { item, target: problem.target_of_row(position), label }
                }));
            }
        }
        let view = View::new(
            problem.task(),
            problem.texts().clone(),
            problem.labels().clone(),
            instances,
        )?;
        Ok(Self { problem, view: view.with_faults(problem.faults().to_vec()), rows })
    }

    /// The problem that is viewed.
    pub fn problem(&self) -> &'a Problem {
        self.problem
    }

    /// The instances.
    pub fn view(&self) -> &View {
        &self.view
    }

    /// Gives up the view.
    pub fn into_view(self) -> View {
        self.view
    }

    /// The rows whose given label is at stake in an instance. For a candidate span, they are the
    /// tokens whose tag would change if it were accepted.
    pub fn rows(&self, instance: usize) -> &[u32] {
        &self.rows[instance]
    }

    /// Instances × labels, from rows × row labels.
    ///
    /// An annotated span adds the B- and I- probability of each type, keeps O, and averages over
    /// its tokens. A candidate's O is the mean probability of the given tags that it would change,
    /// which is the same where it overlaps nothing; its types share the rest.
    pub fn probabilities(&self, by_row: Array2<f32>) -> Array2<f32> {
        if self.problem.task() != Task::Span {
            let all_rows = self.view.len() == by_row.nrows();
            return if all_rows { by_row } else { select(by_row.view(), self.rows.flatten()) };
        }
        let mut pooled = Array2::zeros((self.view.len(), self.view.label_set().len()));
        let mut types = vec![0.0; pooled.ncols()];
        for (instance, mut row) in pooled.rows_mut().into_iter().enumerate() {
            self.pool(instance, |row, tag| by_row[[row, tag as usize]], &mut types);
            row.assign(&ArrayView1::from(&types));
        }
        pooled
    }

    /// One label for each instance, from one for each row. A span takes its tokens' plurality.
    pub fn labels(&self, by_row: ArrayView1<LabelId>) -> Vec<LabelId> {
        if self.problem.task() != Task::Span {
            return self.rows.flatten().iter().map(|&row| by_row[row as usize]).collect();
        }
        let mut types = vec![0.0; self.view.label_set().len()];
        let plurality = |instance| {
            if self.rows(instance).iter().all(|&row| by_row[row as usize] == NO_LABEL) {
                return NO_LABEL;
            }
            self.pool(instance, |row, tag| (by_row[row] == tag).into(), &mut types);
            argmax(&types) as LabelId
        };
        (0..self.view.len()).map(plurality).collect()
    }

    /// One vector for each instance, from one for each text or token. A span takes the mean.
    ///
    /// The classes of a multi-label or aspect text share a vector, which is returned once.
    pub fn embeddings(&self, by_unit: ArrayView2<f32>) -> Array2<f32> {
        if !self.problem.task().is_sequence() {
            return select(by_unit, self.problem.checked());
        }
        if self.problem.task() != Task::Span {
            return select(by_unit, self.rows.flatten());
        }
        let mut pooled = Array2::zeros((self.view.len(), by_unit.ncols()));
        for (instance, mut vector) in pooled.rows_mut().into_iter().enumerate() {
            let tokens = self.covered(instance);
            let share = 1.0 / tokens.len() as f32;
            tokens.for_each(|token| vector.scaled_add(share, &by_unit.row(token)));
        }
        pooled
    }

    /// The rows of a span's own tokens.
    fn covered(&self, instance: usize) -> Range<usize> {
        let Instance { item, target, .. } = self.view.instances()[instance];
        let (first, tokens) =
            (self.problem.dataset().rows(item).start, target.tokens().unwrap_or(0..1));
        first + tokens.start..first + tokens.end
    }

    fn pool(&self, instance: usize, mass: impl Fn(usize, LabelId) -> f32, types: &mut [f32]) {
        types.fill(0.0);
        let tokens = self.covered(instance);
        let share = 1.0 / tokens.len() as f32;
        for row in tokens {
            for tag in 0..self.problem.row_labels().len() as LabelId {
                types[tags::span_type(tag) as usize] += share * mass(row, tag);
            }
        }
        if self.view.labels()[instance] == tags::OUTSIDE {
            let at_stake = self.rows(instance).iter().map(|&row| row as usize);
            let count = at_stake.len() as f32;
            let stands =
                at_stake.map(|row| mass(row, self.problem.given()[row])).sum::<f32>() / count;
            let typed: f32 = types[1..].iter().sum();
            types[0] = if typed > 0.0 { stands } else { 1.0 };
            let scale = (1.0 - types[0]) / typed.max(f32::MIN_POSITIVE);
            types[1..].iter_mut().for_each(|mass| *mass = (*mass * scale).clamp(0.0, 1.0));
        }
    }
}

fn select(table: ArrayView2<f32>, rows: &[u32]) -> Array2<f32> {
    table.select(Axis(0), &Vec::from_iter(rows.iter().map(|&row| row as usize)))
}

/// A sentence's annotated spans and distinct candidates in order, each with the tokens at stake.
fn span_instances(
    given: &[LabelId],
    proposed: Vec<Span<LabelId>>,
) -> Vec<(Span<LabelId>, Vec<u32>)> {
    let annotated = tags::spans(given);
    let mut spans: Vec<_> =
        annotated.iter().map(|&span| (span, Vec::from_iter(span.start..span.end))).collect();
    for candidate in proposed {
        // Only the stretch of the spans that it overlaps can change, however long the sentence.
        let first = annotated.partition_point(|span| span.end <= candidate.start);
        let overlapped = annotated[first..].iter().take_while(|span| span.start < candidate.end);
        let (from, to) = overlapped.fold((candidate.start, candidate.end), |(from, to), span| {
            (from.min(span.start), to.max(span.end))
        });
        let accepted = |token: u32| match (candidate.start..candidate.end).contains(&token) {
            true => tags::tag(candidate.label, token == candidate.start),
            false => tags::OUTSIDE,
        };
        let changed = (from..to).filter(|&token| given[token as usize] != accepted(token));
        spans.push((Span { label: tags::OUTSIDE, ..candidate }, changed.collect()));
    }
    // The sort is stable, so an annotated span comes first and outlives a candidate in its place.
    spans.sort_by_key(|(span, _)| (span.start, span.end));
    spans.dedup_by_key(|(span, _)| (span.start, span.end));
    spans
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::{Annotation, CorpusBuilder, Framing};

    /// Sentences with PER spans; the tags are O, B-PER and I-PER.
    fn problem(sentences: &[(&str, &[(u32, u32)])]) -> Problem {
        let mut builder = CorpusBuilder::new(Task::Span);
        for (words, spans) in sentences {
            builder.texts.push_words(words.split(' '));
            let person = |&(start, end)| Annotation::Span { start, end, label: "PER".into() };
            builder.push_annotations(&Vec::from_iter(spans.iter().map(person)));
        }
        Problem::new(&builder.finish().unwrap(), &Framing::default()).unwrap()
    }

    fn extents(projection: &Projection) -> Vec<(u32, Range<usize>, LabelId)> {
        let instances = projection.view().instances().iter();
        instances.map(|i| (i.item, i.target.tokens().unwrap(), i.label)).collect()
    }

    #[test]
    fn spans_pool_their_tokens_and_candidates_weigh_what_they_change() {
        let problem = problem(&[("Ada Byron met Mary", &[(0, 1)])]);
        let rows = array![[0.1, 0.7, 0.2], [0.25, 0.0, 0.75], [1.0, 0.0, 0.0], [0.8, 0.2, 0.0]];
        let prediction = Prediction::most_probable(rows.clone());
        let projection = Projection::new(&problem, Some(&prediction)).unwrap();
        assert_eq!(extents(&projection), [(0, 0..1, 1), (0, 0..2, 0), (0, 3..4, 0)]);
        let gap = projection.probabilities(rows) - array![[0.1, 0.9], [0.25, 0.75], [0.8, 0.2]];
        assert!(gap.iter().all(|gap| gap.abs() < 1e-6), "{gap}");
        assert_eq!(projection.labels(ArrayView1::from(&prediction.labels)), [1, 1, 0]);
    }

    #[test]
    fn words_annotated_elsewhere_become_candidates() {
        let problem = problem(&[("Ada Byron wrote", &[(0, 2)]), ("ask Ada Byron or Ada", &[])]);
        let projection = Projection::new(&problem, None).unwrap();
        assert_eq!(extents(&projection), [(0, 0..2, 1), (1, 1..3, 0)]);
    }

    #[test]
    fn a_part_of_a_longer_candidate_is_none_itself() {
        let sentences = [("Ada Byron", &[(0, 2)][..]), ("Ada", &[(0, 1)]), ("Ada Byron", &[])];
        let longest = problem(&sentences);
        assert_eq!(extents(&Projection::new(&longest, None).unwrap())[2..], [(2, 0..2, 0)]);
        let seen = problem(&sentences[1..]);
        let prediction =
            Prediction::most_probable(array![[0., 1., 0.], [0., 1., 0.], [0., 0., 1.]]);
        assert_eq!(
            extents(&Projection::new(&seen, Some(&prediction)).unwrap())[1..],
            [(1, 0..2, 0)]
        );
    }

    #[test]
    fn the_longer_of_two_overlapping_spans_is_checked() {
        let problem = problem(&[("Ada King Byron", &[(0, 1), (0, 3)])]);
        assert_eq!(problem.given(), [1, 2, 2]);
        assert_eq!(problem.hidden()[0].target, Target::Span { start: 0, end: 1 });
    }
}
