//! What several tools share, and the longer algorithms behind them.

pub(crate) mod change_report;
pub(crate) mod command_result;
mod globs;
pub(crate) mod listing;
pub(crate) mod look_alike;
pub(crate) mod matches;
pub(crate) mod nearest;
pub(crate) mod notebook;
pub(crate) mod numbers;
pub(crate) mod outline;
pub(crate) mod page;
pub(crate) mod reader;
pub(crate) mod shorten;
pub(crate) mod walk;
pub(crate) mod web_page;

use helve_gate::{Call, ToolError, WritePath};
use helve_workspace::{Charset, ConfinedPath, FileError, MIB, TextFile};

/// A file is held in memory several times over while it is changed.
pub(crate) const MAX_CHANGED_BYTES: u64 = 16 * MIB;

/// Reads a tool's `encoding` argument.
pub(crate) fn charset(label: Option<&str>) -> Result<Option<Charset>, FileError> {
    label.filter(|label| !label.trim().is_empty()).map(str::parse).transpose()
}

/// `text`, saved the way that `file` is.
pub(crate) fn encode(path: &ConfinedPath, file: &TextFile, text: &str) -> Result<Vec<u8>, FileError> {
    let bytes = path.encode(text, file)?;
    if bytes.len() as u64 > MAX_CHANGED_BYTES { Err(too_large(path)) } else { Ok(bytes) }
}

pub(crate) fn too_large(path: &ConfinedPath) -> FileError {
    FileError::TooLarge { path: path.to_string(), limit_mib: MAX_CHANGED_BYTES / MIB }
}

/// The bytes of a file that is to be deleted or moved. A link is refused, since it is its target that would go.
pub(crate) async fn read_to_remove(call: &Call, given: &str, target: &WritePath) -> Result<Vec<u8>, ToolError> {
    if target.is_through_link {
        return Err(ToolError::Failed(format!(
            "{given} is a link to {}.\nName the file itself, or use run_command.",
            **target
        )));
    }
    let path = target.clone();
    call.blocking(move || {
        path.read(MAX_CHANGED_BYTES).map_err(if_missing(&path, "Find the right path with list_files."))
    })
    .await
}

/// Adds the next step to "does not exist", which depends on what the caller wanted.
pub(crate) fn if_missing(path: &ConfinedPath, next_step: &str) -> impl Fn(FileError) -> ToolError {
    move |error| match error {
        FileError::Missing(_) => ToolError::Failed(match look_alike::path_like(path).map(|real| real.to_string()) {
            Some(real) => {
                let difference = look_alike::difference(&real, &path.to_string()).unwrap_or_default();
                format!("{error} But this does: {real}\nCopy that path exactly. {difference}").trim_end().to_owned()
            }
            None => format!("{error}\n{next_step}"),
        }),
        other => other.into(),
    }
}
