use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use helve_workspace::Workspace;

use crate::protocol::StackFrame;

const CURRENT: &str = " (Current frame)";
const DEPENDENCIES: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "vendor"];

pub(crate) struct Frame {
    pub(crate) id: i64,
    pub(crate) function: String,
    /// Real and absolute, or else whatever the debugger calls it.
    pub(crate) file: PathBuf,
    pub(crate) line: usize,
    /// The address of its next instruction, in a compiled program.
    pub(crate) address: Option<String>,
    /// It is in the workspace and not among its dependencies, or else its file has a breakpoint.
    pub(crate) is_users: bool,
    /// At an exception, debugpy also lists the frames that it has left, and marks the one that runs.
    pub(crate) is_marked_current: bool,
}

pub(crate) fn is_dependency(file: &Path) -> bool {
    file.iter().any(|folder| DEPENDENCIES.iter().any(|name| folder == *name))
}

impl Frame {
    pub(crate) fn new(described: StackFrame, workspace: &Workspace, named: &BTreeSet<PathBuf>) -> Self {
        let given = described.source.path.or(described.source.name).unwrap_or_default();
        let inside =
            Some(&given).filter(|given| Path::new(given).is_absolute()).and_then(|given| workspace.resolve(given).ok());
        let is_own = inside.as_ref().is_some_and(|path| path.kind().is_ok() && !is_dependency(path.relative()));
        let file = inside.map_or_else(|| PathBuf::from(given), |path| path.absolute());
        let name = described.name.trim_end_matches(CURRENT).trim_start_matches("global.");
        // Rust's symbols end in a hash.
        let function =
            name.rsplit_once("::h").filter(|(_, hash)| hash.len() == 16).map_or(name, |(function, _)| function);
        Self {
            id: described.id,
            function: format!("{:.100}", function.replace("_$u7b$$u7b$closure$u7d$$u7d$", "{closure}")),
            line: described.line,
            address: described.instruction_pointer_reference,
            is_users: is_own || named.contains(&file),
            is_marked_current: described.name.ends_with(CURRENT),
            file,
        }
    }
}
