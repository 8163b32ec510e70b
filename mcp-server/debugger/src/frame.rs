use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use helve_syntax::Declarations;
use helve_workspace::{ConfinedPath, Workspace};

use crate::protocol::StackFrame;
use crate::source::Source;

const CURRENT: &str = " (Current frame)";
const DEPENDENCIES: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "vendor"];

/// Each file is parsed once in a session, since a trace stops thousands of times.
pub(crate) type ParsedFiles = HashMap<PathBuf, Option<Declarations>>;

pub(crate) struct Frame {
    pub(crate) id: i64,
    pub(crate) function: String,
    /// Real and absolute, or else whatever the debugger calls it.
    pub(crate) file: PathBuf,
    pub(crate) line: usize,
    pub(crate) column: usize,
    /// Variables that are declared further on. A debugger shows what their memory holds, such as an earlier value.
    pub(crate) undeclared: Vec<String>,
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
    pub(crate) fn new(
        described: StackFrame,
        workspace: &Workspace,
        named: &BTreeSet<PathBuf>,
        parsed: &mut ParsedFiles,
    ) -> Self {
        let given = described.source.path.or(described.source.name).unwrap_or_default();
        let inside =
            Some(&given).filter(|given| Path::new(given).is_absolute()).and_then(|given| workspace.resolve(given).ok());
        let is_own = inside.as_ref().is_some_and(|path| path.kind().is_ok() && !is_dependency(path.relative()));
        let file = inside.as_ref().map_or_else(|| PathBuf::from(given), ConfinedPath::absolute);
        let is_users = is_own || named.contains(&file);
        let declarations = inside.filter(|_| is_users).and_then(|path| {
            let read = || Some(Source::read(path).ok()?.text.to_string());
            parsed.entry(file.clone()).or_insert_with(|| Declarations::of(&file, read)).as_ref()
        });
        let name = described.name.trim_end_matches(CURRENT).trim_start_matches("global.");
        // Rust's symbols end in a hash.
        let function =
            name.rsplit_once("::h").filter(|(_, hash)| hash.len() == 16).map_or(name, |(function, _)| function);
        Self {
            id: described.id,
            function: format!("{:.100}", function.replace("_$u7b$$u7b$closure$u7d$$u7d$", "{closure}")),
            line: described.line,
            address: described.instruction_pointer_reference,
            column: described.column,
            undeclared: declarations.map(|found| found.after(described.line, described.column)).unwrap_or_default(),
            is_users,
            is_marked_current: described.name.ends_with(CURRENT),
            file,
        }
    }
}
