use std::io;

/// Why a file could not be used. Each message names the cause and what to do next.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("The workspace folder {path} cannot be opened: {source}. Name a folder that exists.")]
    BadRoot { path: String, source: io::Error },
    #[error("The path {path:?} {problem}.")]
    BadPath { path: String, problem: &'static str },
    #[error("{path} is outside the workspace.\nUse a path inside {roots}.")]
    Outside { path: String, roots: String },
    #[error("{0} does not exist.")]
    Missing(String),
    #[error("{0} is a folder, not a file.\nName a file inside it.")]
    IsFolder(String),
    #[error("{0} is not a folder, or a file stands where one of its folders should be. Check the path.")]
    NotFolder(String),
    #[error("{0} is not a regular file (it is a device, pipe or socket).\nName a regular file.")]
    NotRegular(String),
    #[error("{0} is a binary file, and only text can be used.\nName a text file.")]
    Binary(String),
    #[error("{path} is larger than the limit of {limit_mib} MiB for this. Use a smaller file.")]
    TooLarge { path: String, limit_mib: u64 },
    #[error("{0} is read-only, so nothing was written. Make it writable first.")]
    ReadOnly(String),
    #[error(
        "{path} is saved as {encoding}, which cannot hold {character:?}, so nothing was written.\n\
            Use an escape or another character, or ask the user to convert the file to UTF-8."
    )]
    Unencodable { path: String, encoding: &'static str, character: char },
    #[error(
        "{path} is not UTF-8, and {encoding} is only a guess, so nothing was written. The file has no {character:?}, \
         whose bytes depend on that.\nCall edit_file or write_file with `encoding`, such as {encoding} if it reads right."
    )]
    GuessedEncoding { path: String, encoding: &'static str, character: char },
    #[error("{0:?} is no encoding that Helve can use.\nGive a WHATWG label, such as utf-8, windows-1252 or shift_jis.")]
    UnknownEncoding(String),
    #[error("{0} changed after this change was prepared, so nothing was written.\nRead it again, then retry.")]
    Changed(String),
    #[error("{0} has unsaved edits in the editor, so nothing was written. Save or revert it first.")]
    Unsaved(String),
    #[error("Cannot {action} {path}: {source}. {}", advice(source))]
    Io { action: &'static str, path: String, source: io::Error },
}

impl FileError {
    pub fn io(action: &'static str, path: impl Into<String>, source: io::Error) -> Self {
        let path = path.into();
        match source.kind() {
            io::ErrorKind::NotFound => Self::Missing(path),
            io::ErrorKind::NotADirectory => Self::NotFolder(path),
            _ => Self::Io { action, path, source },
        }
    }

    /// Whether the next step is one that only a person should take.
    pub fn needs_user(&self) -> bool {
        match self {
            Self::Io { source, .. } => users_step(source).is_some(),
            other => matches!(other, Self::ReadOnly(_) | Self::Unsaved(_)),
        }
    }
}

fn advice(error: &io::Error) -> &'static str {
    users_step(error).unwrap_or(match error.kind() {
        io::ErrorKind::InvalidFilename => "Use a shorter or simpler name.",
        _ => "Check the path, then try again.",
    })
}

fn users_step(error: &io::Error) -> Option<&'static str> {
    match error.kind() {
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            Some("Check the permissions of the file and its folder.")
        }
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Some("Free some disk space."),
        _ => None,
    }
}
