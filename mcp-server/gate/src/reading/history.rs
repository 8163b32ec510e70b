//! Asks git which files a command would show. The sandbox hides a guarded file, but not its copies in `.git`.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use helve_process::{Network, Program, QUIET_GIT, Sandbox, find_program};
use helve_workspace::{Workspace, real_path};
use regex::Regex;
use tokio::io::AsyncReadExt;

use super::git::{GitRead, Shown};
use crate::command_line::Exposure;
use crate::policy::may_have_held_secret;
use crate::{Place, Policy, Verdict};

const TIME_LIMIT: Duration = Duration::from_secs(5);
const MAX_ANSWER_BYTES: u64 = 4 << 20;

/// With one of these in a repository's own settings, even `git status` may run its code or read elsewhere.
static ACTIVE_SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let keys = r"core\.(fsmonitor|worktree)|diff\..*(external|command|textconv|submodule)|filter\.|gpg\.|log\.showsig";
    Regex::new(&format!(r"(?:^|\x00)(?:local|worktree)\x00(?:{keys})")).expect("a valid pattern")
});

/// A repository whose settings name no program.
pub(super) struct History<'a> {
    pub(super) folder: PathBuf,
    policy: &'a Policy,
    workspace: &'a Workspace,
    sandbox: Sandbox,
}

impl<'a> History<'a> {
    /// `None` if there is no sandbox to ask in, or the settings name a program.
    pub(super) fn at(folder: PathBuf, policy: &'a Policy, workspace: &'a Workspace) -> Option<Self> {
        let sandbox = Sandbox::new(policy.sandbox.mechanism()?, Network::None, Vec::new()).ok()?.read_only();
        let history = Self { folder, policy, workspace, sandbox };
        let settings = history.ask(&["config", "--list", "--show-scope", "--name-only", "-z"])?;
        (!ACTIVE_SETTING.is_match(&settings)).then_some(history)
    }

    /// `Ok` if it shows no guarded file. `None` if git has none, or none that Helve can judge.
    pub(super) fn judge(&self, read: &GitRead<'_>) -> Option<Result<(), Exposure>> {
        if read.shown == Shown::Names && read.subcommand != "show" {
            return Some(Ok(()));
        }
        let top = self.top()?;
        // As in `HEAD:src/a.py`.
        let (named, revisions): (Vec<&str>, Vec<&str>) = read.names.iter().partition(|name| name.contains(':'));
        let named: Vec<(&str, &str)> = named.iter().filter_map(|name| name.rsplit_once(':')).collect();
        let mut files: Vec<PathBuf> = Vec::new();
        for (_, path) in &named {
            let is_relative = path.starts_with("./") || path.starts_with("../");
            files.push(crate::policy::without_dots(&if is_relative { &self.folder } else { &top }.join(path)));
        }
        let is_listable = read.shown == Shown::Patch && (named.is_empty() || !revisions.is_empty());
        let listed = if is_listable { self.files_in_patch(read, &revisions) } else { Some(String::new()) };
        files.extend(listed.iter().flat_map(|listed| paths_in(listed, &top)));

        let verdicts: Vec<Option<Verdict>> = files.iter().map(|file| self.verdict_on(file)).collect();
        match verdicts.iter().flatten().max() {
            Some(Verdict::Deny(_)) => return Some(Err(Exposure::Denied)),
            Some(Verdict::Ask(_)) => return Some(Err(Exposure::Secret)),
            _ => {}
        }
        // A blob or a tree that is given by its id has no path to judge.
        let commits: Vec<&str> = named.iter().map(|(commit, _)| *commit).filter(|commit| !commit.is_empty()).collect();
        // `:/text` and `HEAD^{/a:b}` name a commit by its message.
        let is_search = |commit: &str, path: &str| commit.contains([':', '{']) || path.starts_with('/');
        let is_understood = listed.is_some()
            && read.shown != Shown::Anything
            && named.iter().all(|(commit, path)| read.subcommand == "show" && !is_search(commit, path))
            && self.are_commits(&[commits, revisions].concat());
        if is_understood {
            return verdicts.iter().all(Option::is_some).then_some(Ok(()));
        }
        self.may_hold_guarded(&read.paths, &top).then_some(Err(Exposure::Possible))
    }

    /// Whether a guarded file in `paths` is tracked or ever was. It may be, if git takes too long to say.
    fn may_hold_guarded(&self, paths: &[&str], top: &Path) -> bool {
        let tracked = ["ls-files", "-z", "--full-name", "--"];
        let added = "log --all --diff-filter=A --no-renames --no-relative --name-only --format= -z --";
        let is_guarded = |file: PathBuf| self.verdict_on(&file) > Some(Verdict::Default);
        [tracked.into(), added.split(' ').collect::<Vec<_>>()].into_iter().any(|question| {
            let question = [&question[..], if paths.is_empty() { &[":/"][..] } else { paths }].concat();
            self.ask(&question).is_none_or(|listed| paths_in(&listed, top).any(is_guarded))
        })
    }

    /// A file among those `listed` that the sandbox lets no command change.
    pub(super) fn unwritable_in(&self, listed: &str) -> Option<PathBuf> {
        paths_in(listed, &self.top()?).find(|absolute| {
            Place::in_each_root(absolute, self.workspace)
                .any(|place| self.policy.writing(place).max(self.policy.reading(place)) > Verdict::Default)
        })
    }

    fn top(&self) -> Option<PathBuf> {
        let top = self.ask(&["rev-parse", "--show-toplevel"])?;
        Some(real_path(Path::new(top.trim_end_matches('\n'))))
    }

    /// The paths, among letters for the kinds of change. A renamed file has both its names.
    fn files_in_patch(&self, read: &GitRead<'_>, revisions: &[&str]) -> Option<String> {
        let mut question = vec![read.subcommand, "--name-status", "-z", "--no-relative"];
        question.extend((read.subcommand != "diff").then_some("--format="));
        question.extend(read.selection.iter().chain(revisions));
        question.extend((!read.paths.is_empty()).then_some("--").iter().chain(&read.paths));
        self.ask(&question)
    }

    /// Those of `names` that are paths do not count.
    fn are_commits(&self, names: &[&str]) -> bool {
        let resolve = |start: &[&str], names: &[&str]| self.ask(&[start, names].concat());
        let peel = |ids: String| {
            let ids: Vec<String> = ids.lines().map(|id| format!("{}^{{commit}}", id.trim_start_matches('^'))).collect();
            resolve(&["rev-parse"], &ids.iter().map(String::as_str).collect::<Vec<_>>())
        };
        names.is_empty() || resolve(&["rev-parse", "--revs-only"], names).and_then(peel).is_some()
    }

    /// `None` for a file that is outside the workspace, or whose earlier versions may be secret.
    fn verdict_on(&self, absolute: &Path) -> Option<Verdict> {
        let judge = |place| {
            Some(self.policy.reading(place))
                .filter(|verdict| *verdict != Verdict::Default || !may_have_held_secret(place))
        };
        Place::in_each_root(absolute, self.workspace).map(judge).max()?
    }

    pub(super) fn ask(&self, arguments: &[&str]) -> Option<String> {
        let words = std::iter::once(find_program("git")?.into()).chain(arguments.iter().map(Into::into)).collect();
        let git = Program { words, folder: self.folder.clone(), withheld: self.policy.withheld_unasked() };
        let asking = async {
            let mut git = git
                .spawn(Some(&self.sandbox), |command| {
                    command.envs(QUIET_GIT).stdout(Stdio::piped()).stderr(Stdio::null());
                })
                .ok()?;
            let mut answer = Vec::new();
            git.0.stdout().take()?.take(MAX_ANSWER_BYTES).read_to_end(&mut answer).await.ok()?;
            let is_whole = (answer.len() as u64) < MAX_ANSWER_BYTES && git.0.wait().await.ok()?.success();
            is_whole.then(|| String::from_utf8_lossy(&answer).into_owned())
        };
        tokio::runtime::Handle::current().block_on(async { tokio::time::timeout(TIME_LIMIT, asking).await }).ok()?
    }
}

fn paths_in<'a>(listed: &'a str, top: &'a Path) -> impl Iterator<Item = PathBuf> {
    listed.split(['\0', '\n']).filter(|path| !path.is_empty()).map(|path| top.join(path))
}
