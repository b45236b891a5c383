//! How commands print. Colour is dropped off a terminal and under `NO_COLOR`.

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde::Serialize;
use std::io::Write;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const STRONG: Style = Style::new().bold();

/// Prints `value` as JSON, or else the text that `describe` makes of it.
pub fn report<T: Serialize>(
    value: &T,
    json: bool,
    describe: impl FnOnce(&T) -> String,
) -> Result<()> {
    print(&if json { serde_json::to_string_pretty(value)? } else { describe(value) })
}

/// Prints `text` as whole lines.
pub fn print(text: &str) -> Result<()> {
    Ok(writeln!(anstream::stdout(), "{}", text.trim_end_matches('\n'))?)
}
