//! The `aed` command line: arguments and rendering. All logic is in the `aed` crate.
//!
//! A program that registers detectors of its own gets the whole command line from [`run`]:
//!
//! ```
//! assert_eq!(aed_cli::run(["aed", "detectors"]), 0); // in `main`, pass std::env::args_os()
//! ```

mod commands;
mod failure;
mod options;
mod progress;
mod render;

use std::ffi::OsString;
use std::io::{BufWriter, Write};

use clap::Parser;

use crate::commands::{Command, Status};
use crate::render::style::{ERROR, safe};

/// Finds the wrong labels in annotated text, and helps to fix them.
#[derive(Parser)]
#[command(name = "aed", version, max_term_width = 100)]
#[command(after_help = "Start with: aed check FILE\n\n\
    Exit status: 0 if the job ran, 1 if a limit that you set was exceeded, 2 on an error.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Runs one command, given with the program's name first, and returns its exit status.
pub fn run(arguments: impl IntoIterator<Item: Into<OsString> + Clone>) -> u8 {
    let command = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli.command,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    let mut out = BufWriter::new(anstream::stdout());
    let outcome = command.run(&mut out);
    let flushed = out.flush();
    match outcome.and_then(|status| {
        if status == Status::Done { Ok(flushed.map(|()| status)?) } else { Ok(status) }
    }) {
        Ok(Status::Done) => 0,
        Ok(Status::OverLimit) => 1,
        Err(failure) if failure.is_closed_pipe() => 0,
        Err(failure) => {
            let message = failure.to_string();
            let message = Vec::from_iter(message.lines().map(safe)).join("\n");
            let _ = writeln!(anstream::stderr(), "{ERROR}error:{ERROR:#} {message}");
            2
        }
    }
}
