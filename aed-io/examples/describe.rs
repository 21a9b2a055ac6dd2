//! Prints what is read from each file: `cargo run -p aed-io --example describe -- FILE...`

use aed_io::{ReadOptions, read};

fn main() -> aed_io::Result<()> {
    for path in std::env::args_os().skip(1) {
        let file = read(path.as_ref(), &ReadOptions::default())?;
        let corpus = file.corpus();
        println!(
            "{}: {} task, {} items, {} tokens, {} annotations, {} labels, {} classes, {} faults",
            file.description(),
            corpus.task(),
            corpus.len(),
            corpus.texts().tokens().flatten().len(),
            corpus.instances().flatten().len(),
            corpus.labels().len(),
            corpus.classes().len(),
            corpus.faults().len(),
        );
        file.notes().iter().for_each(|note| println!("  note: {}", note.message));
    }
    Ok(())
}
