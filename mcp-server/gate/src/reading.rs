//! Finds the commands that plainly only read what a file tool could, and so need no question.
//!
//! Only listed programs with listed options count. They still run in a sandbox that lets nothing be written.

mod git;
mod history;
mod programs;

use std::path::{Path, PathBuf};

use helve_process::find_program;
use helve_shell::Word;
use helve_workspace::{EntryKind, Workspace};

use self::git::GitRead;
use self::history::History;
use crate::command_line::{CommandLine, Role};
use crate::{Policy, Verdict};

/// It blocks, as it may have to ask git.
pub(crate) fn examine(text: &str, policy: &Policy, workspace: &Workspace) -> CommandLine {
    let mut line = CommandLine::new(text);
    let root = workspace.first_root();
    let mut examiner = Examiner { policy, workspace, folder: Some(root.to_owned()), history: None };
    let Some(chain) = &line.chain else {
        let exposures = line.invocations.iter().filter_map(|words| examiner.git(words)?.err());
        line.exposes = exposures.max();
        return line;
    };
    for (index, (words, role)) in chain.commands.iter().zip(&mut line.roles).enumerate() {
        *role = match (words[0].text(), &words[1..]) {
            ("cd", [Word::Literal(folder)]) => {
                let target = examiner.readable(folder).filter(|(_, kind)| *kind == Some(EntryKind::Folder));
                let role = if target.is_some() { Role::Helps } else { Role::Acts };
                // Anywhere else, what follows may run in either folder.
                let quoted = shlex::try_quote(folder).unwrap_or_default();
                let is_certain = index == 0 && chain.rewritten.starts_with(&format!("cd {quoted} &&"));
                examiner.move_to(target.filter(|_| is_certain).map(|(path, _)| path));
                role
            }
            ("cd" | "pushd" | "popd", _) => {
                examiner.move_to(None);
                Role::Acts
            }
            _ => match examiner.git(words) {
                Some(Err(exposure)) => {
                    line.exposes = line.exposes.max(Some(exposure));
                    Role::Acts
                }
                Some(Ok(())) if examiner.is_system_program(words[0].text()) => Role::Reads,
                _ => examiner.role_of(words),
            },
        };
    }
    line
}

struct Examiner<'a> {
    policy: &'a Policy,
    workspace: &'a Workspace,
    /// Where the next command runs, if that is known.
    folder: Option<PathBuf>,
    history: Option<History<'a>>,
}

impl Examiner<'_> {
    fn move_to(&mut self, folder: Option<PathBuf>) {
        self.folder = folder;
        self.history = None;
    }

    fn role_of(&self, words: &[Word]) -> Role {
        let Some((role, paths)) = programs::role_of(words) else { return Role::Acts };
        let is_plain = (role == Role::Helps || self.policy.sandbox.mechanism().is_some() && self.folder.is_some())
            && paths.iter().all(|path| self.readable(path).is_some())
            && self.is_system_program(words[0].text());
        if is_plain { role } else { Role::Acts }
    }

    /// `Ok` if it only reads, and `Err` if it shows a guarded file. `None` if neither is known.
    fn git(&mut self, words: &[Word]) -> Option<Result<(), crate::command_line::Exposure>> {
        let read = GitRead::of(words)?;
        let is_plain = read.is_plain && read.operands().all(|word| self.readable(word).is_some());
        let folder = self.folder.clone()?;
        if self.history.is_none() {
            self.history = History::at(folder, self.policy, self.workspace);
        }
        self.history.as_ref()?.judge(&read).filter(|judged| judged.is_err() || is_plain)
    }

    /// Its real path and kind, if it is in the workspace and may be read unasked. It need not exist.
    fn readable(&self, given: &str) -> Option<(PathBuf, Option<EntryKind>)> {
        let named = self.folder.as_ref()?.join(given);
        let named = named.to_str()?;
        let path = self.workspace.resolve(named).ok()?;
        (self.policy.judge(named, &path, self.workspace, Policy::reading) <= Verdict::Default)
            .then(|| (path.absolute(), path.kind().ok()))
    }

    /// A project could supply its own `ls` through a folder on the PATH.
    fn is_system_program(&self, name: &str) -> bool {
        let is_projects = |path: &Path| self.workspace.roots().any(|root| path.starts_with(root));
        let folders = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&folders).all(|folder| folder.is_absolute())
            && !name.contains('/')
            && find_program(name).is_some_and(|file| !is_projects(&file))
    }
}
