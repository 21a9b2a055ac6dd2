use aed_core::{LabelSet, NO_LABEL};
use aed_io::arrays::*;
use ndarray::{Array3, array};

use super::*;

fn probabilities(
    name: &str,
    content: impl AsRef<[u8]>,
    labels: &[&str],
) -> aed_io::Result<ProbabilityTable> {
    let (_folder, path) = saved(name, content);
    read_probabilities(&path, &LabelSet::from_iter(labels))
}

fn three_rows() -> Array3<f32> {
    array![[[0.25, 0.75], [1.0, 0.0], [0.5, 0.5]]]
}

#[test]
fn columns_are_found_by_label_and_the_others_passed_over() {
    for (content, columns) in [
        ("neg,pos\n0.25,0.75\n1,0\n0.5,0.5\n", Some(["neg", "pos"])),
        (
            "Model output\n\nID;Text;POS;Neg\r\n7;a;0,25;0,75\r\n8;12;1;0\r\n9;c;0,5;0,5\r\n",
            Some(["pos", "neg"]),
        ),
        (",pos,unseen\n0,0.25,0.75\n1,1,0\n2,0.5,0.5\n", Some(["pos", "unseen"])),
        (
            "item\tseen\tp_neg\tp_pos\n2\t0\t0.5\t0.5\n0\t1\t0.25\t0.75\n1\t0\t1.0000001\t0\n",
            Some(["neg", "pos"]),
        ),
        ("0,1\n0.25,0.75\n1.0,0.0\n0.5,0.5\n", Some(["0", "1"])),
        ("2.5e-01 7.5e-01\n1.0e+00 0.0e+00\n5.0e-01 5.0e-01\n", None),
    ] {
        let table = probabilities("p.csv", content, &["pos", "neg"]).unwrap();
        assert_eq!(
            (table.values, table.columns),
            (three_rows(), columns.map(LabelSet::from_iter)),
            "{content}"
        );
    }
}

#[test]
fn sentences_and_passes_are_told_apart() {
    for content in
        ["a,b\n.25,.75\n1,0\n\n.5,.5\n", "item,token,a,b\n0,x,.25,.75\n0,y,1,0\n1,z,.5,.5\n"]
    {
        let table = probabilities("p.csv", content, &["a", "b"]).unwrap();
        assert_eq!((table.values, table.sentence_lengths), (three_rows(), Some(vec![2, 1])));
    }
    let epochs = "item,epoch,a,b\n0,1,1,0\n0,2,0,1\n1,1,.5,.5\n1,2,1,0\n";
    assert_eq!(
        probabilities("p.csv", epochs, &["a"]).unwrap().values,
        array![[[1., 0.], [0.5, 0.5]], [[0., 1.], [1., 0.]]]
    );
    assert_says(
        probabilities("p.csv", format!("{epochs}2,2,1,0\n"), &["a"]).unwrap_err(),
        &["pass 1 has 2 rows", "pass 2 has 3"],
    );
}

#[test]
fn a_value_that_is_no_probability_is_named_with_its_line() {
    for value in ["NaN", "1.7", "-0.2", "high", ""] {
        let error =
            probabilities("p.csv", format!("a,b\n0.5,0.5\n0.5,0.5\n0.1,{value}\n"), &["a", "b"])
                .unwrap_err();
        assert_says(error, &["p.csv:4", &format!("`{value}` in `b`")]);
    }
    let (_folder, path) = saved("p.npy", "");
    write_embeddings(&path, array![[0.5, 0.5], [f32::NAN, 1.0]].view()).unwrap();
    assert_says(
        read_probabilities(&path, &LabelSet::default()).unwrap_err(),
        &["row 1, column 0: NaN"],
    );
}

#[test]
fn numpys_types_and_orders_are_read() {
    let fortran = include_bytes!("../files/fortran.npy");
    for bytes in [&include_bytes!("../files/half.npy")[..], fortran] {
        assert_eq!(probabilities("p.npy", bytes, &[]).unwrap().values, three_rows());
    }
    assert_says(probabilities("p.npy", &fortran[..150], &[]).unwrap_err(), &["damaged", "[3, 2]"]);
}

#[test]
fn what_is_written_reads_back() {
    let passes = array![[[0.1, 0.9], [1e-30, 1.0]], [[1.0 / 3.0, 0.5], [0.0, 1.0]]];
    let predictions = array![[0, 1], [NO_LABEL, NO_LABEL], [1, NO_LABEL]];
    for (name, labels) in [
        ("a.npy", ["0", "1"]),
        ("a.csv", ["-LRB-", "a,b"]),
        ("a.tsv", ["0", "1"]),
        ("b.tsv", ["text", "pass"]),
    ] {
        let ((_folder, path), labels) = (saved(name, ""), LabelSet::from_iter(labels));
        for values in [passes.clone(), three_rows()] {
            write_probabilities(&path, &labels, values.view()).unwrap();
            let table = read_probabilities(&path, &labels).unwrap();
            assert_eq!(
                (table.values, table.columns.as_ref().unwrap_or(&labels)),
                (values, &labels),
                "{name}"
            );
        }
        let vectors = array![[0.0, 1.0, 2.0], [-1.5, 3e20, 0.1]];
        write_embeddings(&path, vectors.view()).unwrap();
        assert_eq!(read_embeddings(&path).unwrap(), vectors);
        write_predictions(&path, &labels, predictions.view()).unwrap();
        assert_eq!(read_predictions(&path).unwrap(), (labels, predictions.clone()));
    }
}
