//! Agreement with the values that `reference/cleanlab_values.py` stored.

use aed_core::RaggedArray;
use aed_model::confident_learning::{Analysis, Filter, Options, find_issues};
use aed_model::quality::{self, Pooling, Quality};
use aed_model::{SparseRows, multi_label, tokens};
use ndarray::{Array2, ShapeBuilder};

use crate::{assert_close, flagged};

macro_rules! stored {
    ($name:literal: $type:ty) => {{
        let mut all: serde_json::Value =
            serde_json::from_str(include_str!("../reference/cleanlab.json")).unwrap();
        serde_json::from_value::<$type>(all[$name].take()).unwrap()
    }};
}

fn input() -> (Vec<u32>, Array2<f64>) {
    (stored!("labels": Vec<u32>), stored!("probabilities": Vec<[f64; 4]>).into())
}

#[test]
fn thresholds_joints_and_noise_rates() {
    let (labels, table) = input();
    let analysis = Analysis::new(&labels, table.view()).unwrap();
    assert_close(analysis.thresholds(), &stored!("thresholds": Vec<f64>));
    let confident = Array2::from(stored!("confident_joint": Vec<[usize; 4]>));
    assert_eq!(analysis.confident_joint().to_dense(), confident);
    let joint = analysis.joint();
    assert_eq!(joint.to_dense(), Array2::from(stored!("joint": Vec<[usize; 4]>)));
    assert_eq!(analysis.error_count(), stored!("error_count": usize));
    let cells = || (0..4).flat_map(|row| (0..4).map(move |column| (row, column)));
    let noise = stored!("noise_matrix": Vec<[f64; 4]>).concat();
    assert_close(&Vec::from_iter(cells().map(|(a, b)| joint.noise_rate(a, b))), &noise);
    let inverse = stored!("inverse_noise_matrix": Vec<[f64; 4]>).concat();
    assert_close(&Vec::from_iter(cells().map(|(a, b)| joint.inverse_noise_rate(b, a))), &inverse);

    let flags = analysis.issues(&Options::default()).unwrap();
    let weight = |(&label, &flag): (&u32, &bool)| f64::from(!flag) / noise[5 * label as usize];
    let weights = Vec::from_iter(labels.iter().zip(&flags).map(weight));
    assert_close(&analysis.training_weights(&flags).unwrap(), &weights);
}

#[test]
fn every_filter_in_every_layout() {
    let (labels, table) = input();
    let mut by_column = Array2::zeros(table.dim().f());
    by_column.zip_mut_with(&table, |single, &double| *single = double as f32);
    let rows = table.rows().into_iter().map(|row| (0..).zip(row.to_vec())).collect();
    let sparse = SparseRows::new(rows, 4).unwrap();
    for (&(name, filter), expected) in Filter::NAMES.iter().zip(stored!("flagged": Vec<Vec<usize>>))
    {
        let options = Options { filter, ..Options::default() };
        let flags = find_issues(&labels, table.view(), &options).unwrap();
        assert_eq!(flagged(&flags), expected, "{name}");
        assert_eq!(find_issues(&labels, by_column.view(), &options).unwrap(), flags, "{name}");
        assert_eq!(find_issues(&labels, &sparse, &options).unwrap(), flags, "{name}");
    }
    let sparing = stored!("flagged_sparingly": Vec<Vec<usize>>);
    for (&(name, filter), expected) in Filter::NAMES.iter().zip(sparing) {
        let options = Options { filter, noise_fraction: 0.6, min_per_class: 14 };
        assert_eq!(
            flagged(&find_issues(&labels, table.view(), &options).unwrap()),
            expected,
            "{name}"
        );
    }
}

#[test]
fn quality_scores() {
    let (labels, table) = input();
    for (&(_, method), expected) in Quality::NAMES.iter().zip(stored!("quality": Vec<Vec<f64>>)) {
        assert_close(&quality::scores(&labels, table.view(), method).unwrap(), &expected);
    }
    for (&(_, method), expected) in
        Quality::NAMES.iter().zip(stored!("adjusted_quality": Vec<Vec<f64>>))
    {
        assert_close(&quality::adjusted_scores(&labels, table.view(), method).unwrap(), &expected);
    }
}

#[test]
fn token_issues_and_sentence_scores() {
    let (labels, table) = input();
    let labels = RaggedArray::unflatten(labels, [6; 25]).unwrap();
    let issues = tokens::find_issues(&labels, table.view(), &Options::default()).unwrap();
    let places = Vec::from_iter(issues.iter().map(|issue| (issue.sentence, issue.token)));
    assert_eq!(places, stored!("token_issues": Vec<(usize, usize)>));
    let scores = tokens::token_scores(&labels, table.view(), Quality::default()).unwrap();
    let poolings = [Pooling::Minimum, Pooling::Softmin(0.05)];
    for (pooling, expected) in poolings.into_iter().zip(stored!("sentence_scores": Vec<Vec<f64>>)) {
        assert_close(&tokens::sentence_scores(&scores, pooling).unwrap(), &expected);
    }
    let means = Vec::from_iter(scores.rows().map(|row| row.iter().sum::<f64>() / 6.0));
    assert_close(
        &tokens::sentence_scores(&scores, Pooling::Softmin(f64::INFINITY)).unwrap(),
        &means,
    );
}

#[test]
fn multi_label_issues_and_scores() {
    let (sets, table) = (stored!("sets": Vec<Vec<u32>>).into_iter().collect(), input().1);
    let flags = multi_label::find_issues(&sets, table.view(), &Options::default()).unwrap();
    assert_eq!(flagged(&flags), stored!("sets_flagged": Vec<usize>));
    let pooling = Pooling::MovingAverage(0.8);
    let scores = multi_label::scores(&sets, table.view(), Quality::default(), pooling).unwrap();
    assert_close(&scores, &stored!("sets_quality": Vec<f64>));
    let mut ranked = quality::rank_flagged(&flags, &scores).unwrap();
    assert!(ranked.is_sorted_by_key(|&item| scores[item]));
    ranked.sort_unstable();
    assert_eq!(ranked, flagged(&flags), "ranking changes no flag");
}
