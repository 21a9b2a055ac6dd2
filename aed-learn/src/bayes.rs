//! Multinomial naive Bayes, where leaving one text out needs only a subtraction.
//!
//! It counts where logistic regression fits, so a wrong label sways it less, and it errs elsewhere.

use aed_core::{Dataset, Error, LabelId, NO_LABEL, Result, Unit};
use aed_math::parallel;
use aed_math::vector::{self, vectorised};
use foldhash::HashMap;
use ndarray::Array2;

use crate::features::{FeatureOptions, Featuriser, SparseRows};
use crate::linear::MOST_WEIGHTS;

/// What each feature counts in a class of average size before any text has it.
const SMOOTHING: f32 = 0.1;
/// Outputs that are worked on side by side.
const LANES: usize = 8;

/// Rows × classes of log-likelihoods, each from all labelled texts but this one and its copies.
///
/// They leave out the class prior and are on no fixed scale, so calibrate them before use.
pub fn leave_one_out(dataset: Dataset, labels: &[LabelId]) -> Result<Array2<f32>> {
    dataset.check_labels(labels)?;
    if dataset.unit != Unit::Text || dataset.heads * dataset.classes == 0 {
        return Err(Error::Unsupported("naive Bayes needs labels on whole texts".into()));
    }
    let max_features = MOST_WEIGHTS / (dataset.heads * dataset.classes).max(32);
    let options =
        FeatureOptions { pairs: 1.0, characters: 0.4, max_features, ..FeatureOptions::default() };
    let (_, rows) = Featuriser::fit(dataset.inputs.texts, Unit::Text, options);
    Ok(log_likelihoods(dataset, labels, &rows))
}

fn log_likelihoods(dataset: Dataset, labels: &[LabelId], rows: &SparseRows) -> Array2<f32> {
    let Dataset { heads, classes, .. } = dataset;
    let (outputs, stride) = (heads * classes, (heads * classes).next_multiple_of(LANES));
    let outputs_of = |item: usize| {
        let given = labels[dataset.rows(item as u32)].iter().enumerate();
        given
            .filter(|(_, label)| **label != NO_LABEL)
            .map(|(head, &label)| head * classes + label as usize)
    };

    let (mut counts, mut totals) = (vec![0.0; rows.width() * stride], vec![0.0_f64; stride]);
    let mut first_copies = HashMap::default();
    let mut copied: HashMap<usize, HashMap<usize, f32>> = HashMap::default();
    let mut first_copy = Vec::with_capacity(rows.len());
    for item in 0..rows.len() {
        let first = *first_copies.entry(dataset.inputs.texts.text(item)).or_insert(item);
        first_copy.push(first);
        for output in outputs_of(item) {
            for (feature, value) in rows.entries(item) {
                counts[feature as usize * stride + output] += value;
                totals[output] += f64::from(value);
            }
            if first != item {
                *copied.entry(first).or_default().entry(output).or_default() += 1.0;
            }
        }
    }

    // Even smoothing drowns a small class, and smoothing by size lets one stray text define it.
    let mean = totals.iter().sum::<f64>() / outputs as f64;
    let smoothing = |&total: &f64| SMOOTHING * ((total + 1.0) / (mean + 1.0)).sqrt() as f32;
    let smoothing = Vec::from_iter(totals.iter().map(smoothing));
    let sizes =
        totals.iter().zip(&smoothing).map(|(&total, s)| total as f32 + s * rows.width() as f32);
    let sizes = Vec::from_iter(sizes);

    let mut all = vec![0.0; rows.len() * outputs];
    parallel::for_chunks(&mut all, 256 * outputs, |start, block| {
        let (mut own, mut sums) = (vec![0.0; stride], vec![0.0; stride]);
        for (item, result) in (start / outputs..).zip(block.chunks_mut(outputs)) {
            own.fill(0.0);
            outputs_of(first_copy[item]).for_each(|output| own[output] += 1.0);
            copied
                .get(&first_copy[item])
                .into_iter()
                .flatten()
                .for_each(|(&output, n)| own[output] += n);
            sums.fill(0.0);
            vectorised(
                #[inline(always)]
                || {
                    let mut length = 0.0;
                    for (feature, value) in rows.entries(item) {
                        length += value;
                        let counts = &counts[feature as usize * stride..][..stride];
                        add_logs(&mut sums, value, value, [counts, &own, &smoothing]);
                    }
                    add_logs(&mut sums, -length, length, [&sizes, &own, &smoothing]);
                },
            );
            result.copy_from_slice(&sums[..outputs]);
        }
    });
    Array2::from_shape_vec((rows.len() * heads, classes), all).expect("a value for each class")
}

/// `sums += factor * ln(counts - value * own + smoothing)`.
#[inline(always)]
fn add_logs(sums: &mut [f32], factor: f32, value: f32, [counts, own, smoothing]: [&[f32]; 3]) {
    let blocks = counts.as_chunks::<LANES>().0.iter().zip(own.as_chunks::<LANES>().0);
    let blocks = blocks.zip(smoothing.as_chunks::<LANES>().0);
    for (sums, ((counts, own), smoothing)) in sums.as_chunks_mut::<LANES>().0.iter_mut().zip(blocks)
    {
        let mut logs = [0.0; LANES];
        for lane in 0..LANES {
            logs[lane] = vector::ln((counts[lane] - value * own[lane]).max(0.0) + smoothing[lane]);
        }
        vector::add_scaled(sums, factor, &logs);
    }
}

#[cfg(test)]
mod tests {
    use aed_core::Texts;

    use super::*;

    #[test]
    fn neither_a_text_nor_its_copies_vouch_for_its_label() {
        let sunny = ["sun rain", "rain wind", "wind sun"];
        let texts = Texts::from_texts(
            [sunny, ["jazz rock", "rock pop", "pop jazz"], ["sun wind rain"; 3]].concat(),
        );
        let scores =
            leave_one_out(Dataset::new(&texts, Unit::Text, 2), &[0, 0, 0, 1, 1, 1, 1, 1, 1])
                .unwrap();
        assert!((6..9).all(|copy| scores[[copy, 0]] > scores[[copy, 1]] + 1.0), "{scores}");
        assert!((3..6).all(|music| scores[[music, 1]] > scores[[music, 0]]), "{scores}");
    }
}
