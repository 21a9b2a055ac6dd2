//! The `aed` command.

fn main() -> std::process::ExitCode {
    aed_cli::run(std::env::args_os()).into()
}
