use std::collections::BTreeMap;

use ndarray::array;

use super::*;

#[test]
fn every_method_matches_scikit_learn() {
    let reference: BTreeMap<String, Vec<f32>> =
        serde_json::from_str(include_str!("../../tests/reference/calibration.json")).unwrap();
    let table = |name: &str| Array2::from_shape_vec((48, 3), reference[name].clone()).unwrap();
    let mut labels: Vec<_> = reference["labels"].iter().map(|&label| label as LabelId).collect();
    labels.resize(48, NO_LABEL);
    for &method in Calibration::ALL {
        let mut found = table("probabilities");
        let expected = table(method.name()) * (1.0 - ORIGINAL_SHARE) + &found * ORIGINAL_SHARE;
        calibrate(method, found.view_mut(), &labels).unwrap();
        let gap = (found - expected).fold(0.0_f32, |gap, difference| gap.max(difference.abs()));
        assert!(gap < 2e-4, "{method} is {gap} away");
    }
}

#[test]
fn rows_stay_distinct_and_sum_to_one_whatever_the_labels() {
    let original = array![[0.9, 0.1, 0.0], [0.7, 0.3, 0.0], [0.2, 0.8, 0.0], [0.0, 1.0, 0.0]];
    let labellings = [[0, 0, 1, 1], [1, 1, 0, 0], [0; 4], [2; 4], [NO_LABEL, 0, NO_LABEL, 2]];
    for &method in Calibration::ALL {
        for labels in labellings {
            let mut found = original.clone();
            calibrate(method, found.view_mut(), &labels).unwrap();
            assert!(found.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-5));
            let first = found.column(0).to_vec();
            assert!(first.is_sorted_by(|a, b| a > b), "{method} on {labels:?}: {first:?}");
        }
    }
}

#[test]
fn bad_input_names_its_row() {
    let refusal = |mut table: Array2<f32>, labels: &[LabelId]| {
        calibrate(Calibration::Platt, table.view_mut(), labels).unwrap_err().to_string()
    };
    assert_eq!(refusal(array![[0.5, f32::NAN]], &[0]), "row 0: NaN is not a probability");
    assert_eq!(refusal(array![[0.5, 0.5]], &[2]), "row 0: label 2 is not below 2");
    assert_eq!(refusal(array![[0.0, 0.0]], &[0]), "row 0: all probabilities are zero");
}
