//! Finds the commands that plainly only read what a file tool could, and so need no question.
//!
//! Only listed programs with listed options count. They still run in a sandbox that lets nothing be written.

mod checkout;
mod git;
mod git_call;
mod history;
mod programs;

use std::path::{Path, PathBuf};

use helve_process::find_program;
use helve_shell::{Word, reads_by_redirection};
use helve_workspace::{EntryKind, Workspace, real_path};

use self::git::GitRead;
use self::git_call::GitCall;
use self::history::History;
use crate::command_line::{CommandLine, GitUse, Role};
use crate::{Policy, Verdict};

/// It blocks, as it may have to ask git.
pub(crate) fn examine(text: &str, policy: &Policy, workspace: &Workspace) -> CommandLine {
    let mut line = CommandLine::new(text);
    let folder = Some(workspace.first_root().to_owned());
    let mut examiner = Examiner { policy, workspace, folder, history: None, git: GitUse::default() };
    let commands = line.chain.as_ref().map_or(&line.invocations, |chain| &chain.commands);
    let mut roles = Vec::new();
    let mut is_only_git = line.chain.is_some() || !reads_by_redirection(text);
    for (index, words) in commands.iter().enumerate() {
        let git = GitCall::of(words);
        let role = match (words[0].text(), &words[1..], &git) {
            ("cd", [Word::Literal(folder)], _) => {
                let target = examiner.readable(folder).filter(|(_, kind)| *kind == Some(EntryKind::Folder));
                let role = if target.is_some() { Role::Helps } else { Role::Acts };
                // Anywhere else, what follows may run in either folder.
                let start = format!("cd {} ", shlex::try_quote(folder).unwrap_or_default());
                let rest = line.chain.as_ref().and_then(|chain| chain.rewritten.strip_prefix(&start));
                let is_certain = index == 0 && rest.is_some_and(|rest| rest.starts_with(['&', ';']));
                examiner.folder = target.filter(|_| is_certain).map(|(path, _)| path);
                role
            }
            ("cd" | "pushd" | "popd", ..) => {
                examiner.folder = None;
                Role::Acts
            }
            (program, _, Some(git)) if examiner.only_reads(git) && examiner.is_system_program(program) => Role::Reads,
            _ => examiner.role_of(words),
        };
        is_only_git &= role != Role::Acts || git.is_some_and(|git| examiner.is_bookkeeping(&git));
        roles.push(role);
    }
    line.git = GitUse { is_alone: is_only_git, ..examiner.git };
    if line.chain.is_some() {
        line.roles = roles;
    }
    line
}

struct Examiner<'a> {
    policy: &'a Policy,
    workspace: &'a Workspace,
    /// Where the next command runs, if that is known.
    folder: Option<PathBuf>,
    /// The one that was asked last.
    history: Option<History<'a>>,
    git: GitUse,
}

impl Examiner<'_> {
    fn role_of(&self, words: &[Word]) -> Role {
        let Some((role, paths)) = programs::role_of(words) else { return Role::Acts };
        let is_plain = (role == Role::Helps || self.policy.sandbox.mechanism().is_some() && self.folder.is_some())
            && paths.iter().all(|path| self.readable(path).is_some())
            && self.is_system_program(words[0].text());
        if is_plain { role } else { Role::Acts }
    }

    /// Also notes what it would show or replace.
    fn only_reads(&mut self, call: &GitCall<'_>) -> bool {
        let folder = match call.folder {
            Some(given) => given.literal().zip(self.folder.as_ref()).map(|(given, here)| real_path(&here.join(given))),
            None => self.folder.clone(),
        };
        let read = GitRead::of(call, folder.as_deref());
        let is_plain = read.as_ref().is_some_and(|read| {
            read.is_plain && folder.is_some() && read.operands().all(|word| self.readable(word).is_some())
        });
        let folder = folder.unwrap_or_else(|| self.workspace.first_root().to_owned());
        if let Some(GitRead { compares_files: true, paths, .. }) = &read {
            let is_narrow = !paths.is_empty() && paths.iter().all(|path| !path.contains(['*', '?', '[', ':']));
            if is_narrow {
                self.git.compared.extend(paths.iter().map(|path| real_path(&folder.join(path))));
            } else {
                self.git.compared.extend(self.workspace.roots().map(Path::to_owned));
            }
        }
        let replaces_files = checkout::replaces_files(call);
        if read.is_none() && !replaces_files {
            return false;
        }
        if self.history.as_ref().is_none_or(|history| history.folder != folder) {
            self.history = History::at(folder, self.policy, self.workspace);
        }
        let Some(history) = &self.history else { return false };
        if replaces_files && self.git.replaced.is_none() {
            self.git.replaced = checkout::replaced_guarded(call, history);
        }
        let judged = read.and_then(|read| history.judge(&read));
        self.git.exposes = self.git.exposes.max(judged.and_then(Result::err));
        is_plain && judged == Some(Ok(()))
    }

    /// With `-F` or the like, git would show a guarded file that it is given.
    fn is_bookkeeping(&self, call: &GitCall<'_>) -> bool {
        let folder = self.folder.as_deref().unwrap_or(self.workspace.first_root());
        let is_guarded = |word: &Word| {
            let named = folder.join(word.text().trim_start_matches("-F").rsplit('=').next().unwrap_or_default());
            named.exists() && named.to_str().is_some_and(|named| self.readable(named).is_none())
        };
        call.is_bookkeeping() && !call.arguments.iter().any(is_guarded)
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
