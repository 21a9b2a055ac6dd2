use aed_task::Problem;
use ndarray::ArrayView2;
use xxhash_rust::xxh3::Xxh3;

/// A digest of all that learners see of a corpus. Checkpoints store it, so it must never change.
pub(crate) fn fingerprint(problem: &Problem, embeddings: Option<ArrayView2<f32>>) -> u128 {
    let mut digest = Xxh3::new();
    let mut numbers = |numbers: &mut dyn Iterator<Item = u32>| {
        let bytes = Vec::from_iter(numbers.flat_map(u32::to_le_bytes));
        digest.update(&(bytes.len() as u64).to_le_bytes());
        digest.update(&bytes);
    };
    let texts = problem.texts();
    numbers(&mut problem.given().iter().copied());
    numbers(&mut problem.checked().iter().copied());
    numbers(&mut texts.documents().map(|items| items.end as u32));
    numbers(&mut texts.tokens().flatten().iter().flat_map(|token| [token.start, token.end]));
    numbers(&mut embeddings.iter().flatten().map(|value| value.to_bits()));
    let names =
        problem.row_labels().names().iter().chain(problem.classes().names()).map(String::as_str);
    for text in names.chain((0..texts.len()).map(|item| texts.text(item))) {
        digest.update(text.as_bytes());
        digest.update(&[0xff]);
    }
    digest.digest128()
}
