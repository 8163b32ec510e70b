//! The styles of the terminal UI and of the command line. They use only the terminal's own colours, so that they suit
//! any theme. Colour is never the only sign of anything.

use helve_gate::printable;
use ratatui_core::style::Color;
pub use ratatui_core::style::Style;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dim();
pub const GOOD: Style = Style::new().green();
pub const BAD: Style = Style::new().red();
pub const CAUTION: Style = Style::new().yellow();
pub const ACCENT: Style = Style::new().cyan();
/// A camera needs these very colours, whatever the theme.
pub const QR_CODE: Style = Style::new().fg(Color::Indexed(231)).bg(Color::Indexed(16));
pub(crate) const SELECTED: Style = Style::new().reversed();

pub fn of_diff_line(line: &str) -> Style {
    match line.chars().next() {
        Some('+') => GOOD,
        Some('-') => BAD,
        Some('@') => ACCENT,
        Some('\\') => QUIET,
        _ => PLAIN,
    }
}

/// As text with escape codes. Control characters in `text` are spelled out, so it may come from anywhere.
pub fn paint(style: Style, text: &str) -> String {
    let style = anstyle::Style::from(style);
    format!("{style}{}{style:#}", printable(text))
}
