//! All that the binary prints. Results go to stdout, and everything about them to stderr.

pub(crate) mod approver;
pub(crate) mod first_run;
pub(crate) mod goal_view;
pub(crate) mod rows;
mod spinner;
pub(crate) mod turn_view;

use std::io::{self, IsTerminal, Write};

pub(crate) use helve_tui::theme as style;
use serde::Serialize;

/// Prints a line of the result.
pub(crate) fn print(line: &str) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{line}")
}

/// Prints a line of the result. Its colours are dropped where they are not wanted.
pub(crate) fn print_styled(line: &str) -> io::Result<()> {
    writeln!(anstream::stdout().lock(), "{line}")
}

#[expect(clippy::needless_pass_by_value, reason = "it is passed as a `Notify`")]
pub(crate) fn warn(message: String) {
    note(&style::paint(style::CAUTION, &message));
}

/// Prints a value as one line of JSON.
pub(crate) fn print_json(value: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_string(value)?;
    // JSON escapes the usual control characters, but not all that a terminal acts on.
    print(&if io::stdout().is_terminal() { helve_gate::printable(&json) } else { json.as_str().into() })
}

/// Prints a line about the work. Its colours are dropped where they are not wanted.
pub(crate) fn note(line: &str) {
    write_note(&format!("{line}\n"));
}

fn write_note(text: &str) {
    // If stderr is closed, there is nowhere to report that.
    let _ = anstream::stderr().write_all(text.as_bytes());
}
