//! From predictions to a score, a flag and a suggestion for each instance.

use aed_core::{Detection, LabelId, NO_LABEL, Prediction, Task};
use aed_math::{parallel, vector};
use aed_task::{Problem, Projection, tags};
use ndarray::ArrayView2;

use super::noise::{Noise, Stance};
use crate::Result;

/// Keeps the odds finite where a supplied probability is 0.
const FLOOR: f32 = 1e-14;
/// A span is told to change its type only if that is at most this much likelier than the next.
const RIVALRY: f32 = 2.0;

/// Scores, flags and suggestions for each instance, from held-out or supplied predictions by row.
pub(crate) fn rank(projection: &Projection, by_row: &Prediction) -> Result<Detection> {
    let (problem, probabilities) = (projection.problem(), by_row.probabilities.view());
    let judge = Judge { problem, probabilities, noise: Noise::measure(problem, probabilities) };
    let threshold = Stance::of(problem.task()).threshold;
    let verdicts = parallel::tabulate(projection.view().len(), |instance| match problem.task() {
        Task::Span => judge.span(projection, instance),
        _ => judge.row(projection.rows(instance)[0] as usize),
    });
    let is_flagged = |verdict: &Verdict| verdict.odds > threshold && verdict.suggestion != NO_LABEL;
    Ok(Detection {
        scores: verdicts
            .iter()
            .map(|verdict| 1.0 / (1.0 + f64::from(-verdict.odds).exp()))
            .collect(),
        flagged: Some(verdicts.iter().map(is_flagged).collect()),
        suggestions: Some(verdicts.iter().map(|verdict| verdict.suggestion).collect()),
    })
}

struct Verdict {
    /// The log-odds that the given label is wrong.
    odds: f32,
    /// The likeliest other label.
    suggestion: LabelId,
}

struct Judge<'a> {
    problem: &'a Problem,
    probabilities: ArrayView2<'a, f32>,
    noise: Noise,
}

impl Judge<'_> {
    /// Each label of a row with its probability, up to a factor, once the given label is known.
    fn beliefs(&self, row: usize) -> impl Iterator<Item = (LabelId, f32)> {
        let factors = self.noise.factors(row, self.problem.given()[row]);
        (0..)
            .zip(self.probabilities.row(row).into_iter().zip(factors).map(|(p, factor)| p * factor))
    }

    fn row(&self, row: usize) -> Verdict {
        let given = self.problem.given()[row];
        let (mut right, mut wrong, mut best) = (FLOOR, FLOOR, (NO_LABEL, 0.0));
        for (label, belief) in self.beliefs(row) {
            if label == given {
                right += belief;
            } else {
                wrong += belief;
                best = if belief > best.1 { (label, belief) } else { best };
            }
        }
        Verdict { odds: vector::ln(wrong / right), suggestion: best.0 }
    }

    /// A span takes the mean of its rows' odds, so that one odd word in a long name counts little.
    fn span(&self, projection: &Projection, instance: usize) -> Verdict {
        let span = projection.view().instances()[instance];
        let first = self.problem.dataset().rows(span.item).start;
        let covered =
            span.target.tokens().map_or(0..0, |tokens| first + tokens.start..first + tokens.end);
        let labelled = |row: &usize| self.problem.given()[*row] != NO_LABEL;
        let rows = projection.rows(instance).iter().map(|&row| row as usize).filter(labelled);
        let (sum, count) =
            rows.fold((0.0, 0), |(sum, count), row| (sum + self.row(row).odds, count + 1));
        let odds = if count > 0 { sum / count as f32 } else { vector::ln(FLOOR) };

        let mut types = vec![0.0; self.problem.labels().len()];
        for row in covered.clone().filter(labelled) {
            let total = FLOOR + self.beliefs(row).map(|(_, belief)| belief).sum::<f32>();
            self.beliefs(row)
                .for_each(|(tag, belief)| types[tags::span_type(tag) as usize] += belief / total);
        }
        let own = std::mem::replace(&mut types[span.label as usize], f32::MIN);
        let best = vector::argmax(&types);
        // A span of the right type can only have a wrong boundary, which a candidate stands for.
        let suggestion =
            if span.label != 0 && own > RIVALRY * types[best] { NO_LABEL } else { best as LabelId };
        Verdict { odds, suggestion }
    }
}

#[cfg(test)]
mod tests {
    use aed_task::{Annotation, CorpusBuilder, Framing};
    use ndarray::Array2;

    use super::*;

    #[test]
    fn the_label_that_annotators_fall_back_on_is_suspected_sooner() {
        // A fifth of the clear cases of `b` are labelled `a`, and never the reverse.
        let groups =
            [("a", 0.99, 500), ("b", 0.01, 400), ("a", 0.01, 100), ("a", 0.3, 1), ("b", 0.7, 1)];
        let rows = groups.map(|(label, p, count)| vec![(label, p); count]).concat();
        let mut builder = CorpusBuilder::new(Task::Text);
        for (label, _) in &rows {
            builder.texts.push_text("");
            builder.push_annotations(&[Annotation::Text { label: label.to_string() }]);
        }
        let problem = Problem::new(&builder.finish().unwrap(), &Framing::default()).unwrap();
        let cell = |(row, label): (usize, usize)| [rows[row].1, 1.0 - rows[row].1][label];
        let prediction = Prediction::most_probable(Array2::from_shape_fn((rows.len(), 2), cell));
        let found = rank(&Projection::new(&problem, None).unwrap(), &prediction).unwrap();

        assert!(found.scores[1000] > 1.5 * found.scores[1001]);
        assert_eq!(found.flagged.unwrap()[..1000], [vec![false; 900], vec![true; 100]].concat());
        assert_eq!(found.suggestions.unwrap()[999..], [1, 1, 0]);
    }
}
