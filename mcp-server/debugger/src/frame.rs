use std::path::{Path, PathBuf};

use helve_workspace::Workspace;
use serde_json::Value;

use crate::link::{line_number, text};

const DEPENDENCIES: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "vendor"];

pub(crate) struct Frame {
    pub(crate) id: i64,
    pub(crate) function: String,
    /// Real and absolute, or else whatever the debugger calls it.
    pub(crate) file: PathBuf,
    pub(crate) line: usize,
    /// The address of its next instruction, in a compiled program.
    pub(crate) address: Option<String>,
    /// It is in the workspace, and not among its dependencies.
    pub(crate) is_users: bool,
}

impl Frame {
    pub(crate) fn new(described: &Value, workspace: &Workspace) -> Self {
        let given = described["source"]["path"].as_str().or(described["source"]["name"].as_str()).unwrap_or_default();
        let inside =
            Some(given).filter(|given| Path::new(given).is_absolute()).and_then(|given| workspace.resolve(given).ok());
        let is_dependency = |folder: &std::ffi::OsStr| DEPENDENCIES.iter().any(|name| folder == *name);
        let name = text(&described["name"]).trim_end_matches(" (Current frame)").trim_start_matches("global.");
        // Rust's symbols end in a hash.
        let function =
            name.rsplit_once("::h").filter(|(_, hash)| hash.len() == 16).map_or(name, |(function, _)| function);
        Self {
            id: described["id"].as_i64().unwrap_or_default(),
            function: format!("{:.100}", function.replace("_$u7b$$u7b$closure$u7d$$u7d$", "{closure}")),
            line: line_number(&described["line"]).unwrap_or_default(),
            address: described["instructionPointerReference"].as_str().map(str::to_owned),
            is_users: inside
                .as_ref()
                .is_some_and(|path| path.kind().is_ok() && !path.relative().iter().any(is_dependency)),
            file: inside.map_or_else(|| PathBuf::from(given), |path| path.absolute()),
        }
    }
}
