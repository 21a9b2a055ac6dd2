//! Colours, which the output stream drops where they are not wanted, and the wording of numbers.

use aed::Task;
pub use aed::io::inert::terminal as safe;
use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const GIVEN: Style = AnsiColor::Red.on_default();
pub const SUGGESTED: Style = AnsiColor::Green.on_default();

/// `12,345`.
pub fn grouped(count: usize) -> String {
    indicatif::HumanCount(count as u64).to_string()
}

/// `1 row`, `12,345 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", grouped(count))
}

/// `12.3%`.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub fn item_noun(task: Task) -> &'static str {
    if task.is_sequence() { "sentence" } else { "row" }
}
