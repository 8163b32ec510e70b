//! Only the terminal's own colours, so that any theme suits. Nothing is told by colour alone.

use ratatui::style::Style;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const QUIET: Style = Style::new().dim();
pub(crate) const GOOD: Style = Style::new().green();
pub(crate) const BAD: Style = Style::new().red();
pub(crate) const CAUTION: Style = Style::new().yellow();
pub(crate) const ACCENT: Style = Style::new().cyan();
pub(crate) const SELECTED: Style = Style::new().reversed();
