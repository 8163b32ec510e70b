//! What an engineer would look at first: the top level, the git branch, and a virtualenv.

use std::process::Stdio;
use std::time::Duration;

use helve_gate::Gate;
use helve_process::{ProcessGroup, Program, find_program};
use helve_workspace::{ConfinedPath, EntryKind};
use tokio::io::AsyncReadExt;
use tokio::time::timeout;

const MAX_NAMES: usize = 40;
const MAX_NAME_CHARS: usize = 60;
/// The first request waits no longer than this for git.
const GIT_TIME: Duration = Duration::from_millis(150);
/// A branch's name and one changed file are all that is needed.
const MAX_GIT_BYTES: u64 = 16 << 10;

/// Lines for the system message. They are taken once for a conversation, or they would break the prompt cache.
pub(crate) async fn describe(gate: &Gate) -> String {
    let Ok(root) = gate.workspace().resolve(".") else { return String::new() };
    let names = top_level(&root);
    let is_readable =
        |name: &str| gate.workspace().resolve(name).is_ok_and(|path| gate.policy().lets_helve_read(&path));
    let mut lines = Vec::from_iter(git(gate).await);
    let folders = names.iter().filter(|name| name.ends_with('/'));
    let mut virtualenvs = folders.filter(|folder| root.absolute().join(folder).join("pyvenv.cfg").is_file());
    if let Some(folder) = virtualenvs.find(|folder| is_readable(folder)) {
        let python = if cfg!(windows) { "Scripts\\python" } else { "bin/python" };
        lines.push(format!("Virtualenv: run {folder}{python}"));
    }
    let mut visible = names.iter().map(String::as_str).filter(|name| !name.starts_with('.'));
    let shown: Vec<&str> = visible.by_ref().filter(|name| is_readable(name)).take(MAX_NAMES).collect();
    if !shown.is_empty() {
        let more = match visible.count() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        lines.push(format!("Top level: {}{more}", shown.join(" ")));
    }
    lines.iter().flat_map(|line| ["\n", line]).collect()
}

/// Folders come first, with a slash.
fn top_level(root: &ConfinedPath) -> Vec<String> {
    let mut entries = root.list().unwrap_or_default();
    entries.sort_by_key(|entry| entry.kind != EntryKind::Folder);
    let plain =
        entries.iter().filter(|entry| entry.name.len() <= MAX_NAME_CHARS && !entry.name.contains(char::is_control));
    plain.map(|entry| entry.name.clone() + if entry.kind == EntryKind::Folder { "/" } else { "" }).collect()
}

async fn git(gate: &Gate) -> Option<String> {
    helve_workspace::repository_of(gate.workspace().first_root())?;
    let branch = timeout(GIT_TIME, run_git(gate, &["symbolic-ref", "--short", "--quiet", "HEAD"]));
    let (branch, is_clean) = tokio::join!(branch, timeout(GIT_TIME, is_clean(gate)));
    let branch = match branch.ok()??.trim() {
        "" => "a detached HEAD".to_owned(),
        name => format!("branch {name:.100}"),
    };
    let state = match is_clean {
        Ok(Some(true)) => ", clean",
        Ok(Some(false)) => ", dirty (uncommitted changes)",
        _ => "",
    };
    Some(format!("Git, when this chat began: {branch}{state}"))
}

/// A repository's settings can name programs that `git status` would run. Each of those is turned off.
async fn is_clean(gate: &Gate) -> Option<bool> {
    let filters = run_git(gate, &["config", "--name-only", "-z", "--get-regexp", r"^filter\."]).await?;
    // `-c` could not name such a key, and a list that was cut is not complete.
    if filters.contains('=') || filters.len() as u64 >= MAX_GIT_BYTES {
        return None;
    }
    let keys = filters.split_terminator('\0').chain(["core.fsmonitor"]);
    let settings: Vec<String> = keys.map(|key| format!("{key}=")).collect();
    let mut arguments: Vec<&str> = settings.iter().flat_map(|setting| ["-c", setting]).collect();
    arguments.extend(["--no-optional-locks", "status", "--porcelain", "--no-renames", "--ignore-submodules=all"]);
    run_git(gate, &arguments).await.map(|changes| changes.is_empty())
}

/// The start of its output. `None` if git fails, other than by finding nothing.
async fn run_git(gate: &Gate, arguments: &[&str]) -> Option<String> {
    let words = [find_program("git")?.into()].into_iter().chain(arguments.iter().map(Into::into)).collect();
    let folder = gate.workspace().first_root().to_owned();
    let mut command = Program { words, folder, withheld: gate.policy().withheld_variables.clone() }.command();
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "").stdout(Stdio::piped()).stderr(Stdio::null());
    let mut git = ProcessGroup::spawn(command).ok()?;
    let mut output = Vec::new();
    git.0.stdout().take()?.take(MAX_GIT_BYTES).read_to_end(&mut output).await.ok()?;
    let has_worked = !output.is_empty() || git.0.wait().await.ok()?.code().is_some_and(|code| code <= 1);
    has_worked.then(|| String::from_utf8(output).ok()).flatten()
}
