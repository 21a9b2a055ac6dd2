//! Text for the terminal. All that came from a file passes through [`style::safe`].

pub mod diagnostic;
pub mod style;
pub mod summary;
pub mod table;

use std::io::{self, Write};

/// Prints JSON in which no character can steer a terminal.
pub fn json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    for line in serde_json::to_string_pretty(value)?.lines() {
        let inert = style::safe(line);
        if inert == line {
            out.write_all(line.as_bytes())?;
        } else {
            // Such characters stand only inside strings, where an escape means the same.
            for (original, shown) in line.chars().zip(inert.chars()) {
                match original == shown {
                    true => write!(out, "{original}")?,
                    false => original
                        .encode_utf16(&mut [0; 2])
                        .iter()
                        .try_for_each(|unit| write!(out, "\\u{unit:04x}"))?,
                }
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
