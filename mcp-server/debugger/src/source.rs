//! The workspace's source files, by line.

use std::fmt::Write;
use std::ops::RangeInclusive;
use std::sync::Arc;

use helve_gate::{Call, ToolError};
use helve_wording::clip;
use helve_workspace::{ConfinedPath, FileError, MIB, PlainText};

pub(crate) const MAX_SOURCE_BYTES: u64 = 16 * MIB;
const MAX_LINE_CHARS: usize = 300;

pub(crate) struct Source {
    pub(crate) path: ConfinedPath,
    pub(crate) text: Arc<str>,
}

impl Source {
    pub(crate) async fn open(call: &Call, given: &str) -> Result<Self, ToolError> {
        let path = call.path_to_read(given).await?;
        call.blocking(move || Self::read(path)).await
    }

    pub(crate) fn read(path: ConfinedPath) -> Result<Self, ToolError> {
        let bytes = path.read(MAX_SOURCE_BYTES).map_err(with_next_step)?;
        let file = path.decode(&bytes, None)?;
        Ok(Self { text: PlainText::new(&file.text).into_string().into(), path })
    }

    pub(crate) fn line_count(&self) -> usize {
        self.text.lines().count()
    }

    pub(crate) fn check_line(&self, line: usize) -> Result<(), ToolError> {
        let count = self.line_count();
        let problem =
            format!("{} has no line {line}: its last is {count}.\nFind the line with read_source.", self.path);
        if line > count { Err(ToolError::Failed(problem)) } else { Ok(()) }
    }

    /// `>` marks the `current` line, and `*` a breakpoint.
    pub(crate) fn numbered(
        &self,
        lines: RangeInclusive<usize>,
        current: Option<usize>,
        breakpoints: &[usize],
    ) -> String {
        let width = (*lines.end()).min(self.line_count()).to_string().len();
        let mut listing = String::new();
        for (number, line) in (1..=*lines.end()).zip(self.text.lines()).filter(|(number, _)| lines.contains(number)) {
            let arrow = if current == Some(number) { '>' } else { ' ' };
            let star = if breakpoints.contains(&number) { '*' } else { ' ' };
            let _ = writeln!(listing, "{arrow}{star}{number:width$}| {}", clip(line, MAX_LINE_CHARS));
        }
        listing
    }
}

pub(crate) fn with_next_step(error: FileError) -> ToolError {
    match error {
        FileError::Missing(_) => ToolError::Failed(format!("{error}\nFind the right path with list_files.")),
        other => other.into(),
    }
}
