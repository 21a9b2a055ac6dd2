use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::style::{BOLD, safe};

/// Prints aligned columns: the first `text_columns` to the left, the figures to the right.
pub fn write(
    out: &mut dyn Write,
    header: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
    text_columns: usize,
) -> io::Result<()> {
    let mut lines = vec![Vec::from_iter(header.iter().map(|&name| name.to_owned()))];
    lines.extend(
        rows.into_iter().map(|row| row.iter().map(|cell| safe(cell).into_owned()).collect()),
    );
    let width = |column: usize| {
        lines.iter().filter_map(|line| line.get(column)).map(|cell| cell.width()).max()
    };
    let widths = Vec::from_iter((0..header.len()).filter_map(width));
    for (index, line) in lines.iter().enumerate() {
        let cells = line.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
            let gap = " ".repeat(width - cell.width());
            if column < text_columns { format!("{cell}{gap}") } else { format!("{gap}{cell}") }
        });
        let style = if index == 0 { BOLD } else { anstyle::Style::new() };
        writeln!(out, "{style}{}{style:#}", Vec::from_iter(cells).join("  ").trim_end())?;
    }
    Ok(())
}
