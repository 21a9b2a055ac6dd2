use std::io::Write;
use std::path::PathBuf;

use aed::Config;
use aed::io::{ConvertOptions, Converted, Format, inert};
use aed::task::Scheme;
use clap::Args;

use crate::failure::Result;
use crate::options::{Reading, check_outputs};
use crate::render::style::{counted, item_noun};

#[derive(Args)]
pub struct Convert {
    /// The corpus; - is standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Where to write the result; - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The new format, one of those of --format [default: by the extension of OUT, or else unchanged]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Format>,
    /// The new tag scheme, one of those of --scheme [default: unchanged, or else bio2]
    #[arg(long, value_name = "SCHEME")]
    to_scheme: Option<Scheme>,
    /// Leave behind labels that were not read, such as other annotators'
    #[arg(long)]
    skip_unread: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Convert {
    pub fn run(self) -> Result<()> {
        let mut config = Config::default();
        self.reading.apply(&mut config.reading);
        check_outputs(&[&self.output], std::slice::from_ref(&self.file), &config)?;
        let file = aed::io::read(&self.file, &config.reading)?;
        let options = ConvertOptions {
            format: self.to,
            scheme: self.to_scheme,
            skip_unread: self.skip_unread,
        };
        let Converted { bytes, format } = aed::io::convert(&file, &self.output, &options)?;
        aed::io::write_atomically(&self.output, |out| out.write_all(&bytes))?;

        let say = |line: String| writeln!(anstream::stderr(), "{}", inert::terminal(&line));
        for note in file.notes() {
            let at = note.line.map_or(String::new(), |line| format!(":{line}"));
            say(format!("Note: {}{at}: {}", self.file.display(), note.message))?;
        }
        let items = counted(file.corpus().len(), item_noun(file.corpus().task()));
        Ok(say(format!("Wrote {items} as {}, from {}.", format.title(), file.description()))?)
    }
}
