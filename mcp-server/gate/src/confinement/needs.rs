//! What a program needs of its sandbox, judged by its command line.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use helve_process::ask_git;
use helve_shell::Word;
use helve_snapshot::blob_id;
use helve_workspace::{MIB, Workspace, real_path};

use crate::command_line::{CommandLine, Role};

/// They read every tracked file that looks changed, and show none.
const BOOKKEEPING: [&str; 8] = ["add", "checkout", "commit", "merge", "restore", "stash", "status", "switch"];

#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    pub(super) network: Reach,
    pub(super) only_reads: bool,
    /// It runs git, which must be able to write in `.git`.
    pub(super) uses_git: bool,
    /// It does nothing but git's bookkeeping. A masked file would look changed to that, and make it fail.
    pub(super) is_only_git: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Reach {
    #[default]
    Nothing,
    OtherCommands,
    Everything,
}

impl Needs {
    pub(crate) fn of_command(line: &CommandLine) -> Self {
        let is_git = |words: &[Word]| words[0].program() == Some("git");
        let is_bookkeeping = |(words, role): (&[Word], Role)| match role {
            Role::Helps => true,
            Role::Reads => is_git(words),
            Role::Acts => is_git(words) && words.get(1).is_some_and(|name| BOOKKEEPING.contains(&name.text())),
        };
        let only_reads = line.only_reads();
        Self {
            network: if only_reads { Reach::Nothing } else { Reach::OtherCommands },
            only_reads,
            uses_git: !only_reads && line.invocations.iter().any(|words| is_git(words)),
            is_only_git: line.chain.is_some() && line.commands().all(is_bookkeeping),
        }
    }

    pub(crate) fn of_launch(needs_network: bool) -> Self {
        Self { network: if needs_network { Reach::Everything } else { Reach::Nothing }, ..Self::default() }
    }
}

/// Those of `files` that are just as git's index has them. Any command could read these bytes from `.git`.
pub(super) fn stored_in_git(files: &[&Path], workspace: &Workspace) -> Vec<PathBuf> {
    let mut stored = Vec::new();
    for root in workspace.confined_roots() {
        let folder = root.absolute();
        let inside: Vec<&Path> = files.iter().filter_map(|file| file.strip_prefix(&folder).ok()).collect();
        let question = ["--literal-pathspecs", "ls-files", "-z", "--stage", "--"].map(Path::new);
        let answer = (!inside.is_empty()).then(|| ask_git(&folder, &[&question[..], &inside].concat(), b"")).flatten();
        let answer = String::from_utf8_lossy(answer.as_deref().unwrap_or_default());
        let rows = answer.split('\0').filter_map(|row| row.split_once('\t'));
        let ids: HashMap<&Path, &str> =
            rows.filter_map(|(facts, path)| Some((Path::new(path), facts.split(' ').nth(1)?))).collect();
        let is_same = |path: &Path| {
            let bytes = root.found(&folder.join(path))?.read(MIB).ok()?;
            Some(*ids.get(path)? == hex::encode(blob_id(&bytes)))
        };
        stored
            .extend(inside.iter().filter(|path| is_same(path) == Some(true)).map(|path| real_path(&folder.join(path))));
    }
    stored
}
