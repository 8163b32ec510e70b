//! A goal's results: its report, and its changes as a draft pull request or else as a patch.

mod git;
mod patch;

use helve_conversation::Halt;
use helve_gate::{Detail, Effect, Question};
use helve_process::find_program;
use helve_workspace::{FileChange, FileError, MIB, Workspace};

use self::git::{INTERRUPTED, Remote, Repository};
use self::patch::Patch;
use crate::running::RunningGoal;
use crate::settings::PullRequests;
use crate::state::Goal;
use crate::view;

/// GitHub takes 256.
const MAX_TITLE_CHARS: usize = 200;

/// Returns its path.
pub(crate) fn save_report(running: &RunningGoal, markdown: &str) -> Result<String, String> {
    for (name, digest) in running.read(view::pictures) {
        running.store.content(digest).map(|bytes| save(running, &name, bytes)).transpose()?;
    }
    save(running, &format!("{}.md", running.read(view::file_stem)), markdown.into())
}

fn save(running: &RunningGoal, name: &str, bytes: Vec<u8>) -> Result<String, String> {
    let folder = running.settings.report_folder();
    let workspace = running.runner.settings().gate.workspace();
    let write = || -> Result<String, FileError> {
        // A folder below the workspace must stay in it, whatever links the repository has.
        let path = if folder.is_absolute() {
            let _ = std::fs::create_dir_all(&folder);
            Workspace::beside(&folder)?.resolve(name)?
        } else {
            workspace.confine(&folder.join(name))?
        };
        if path.is_in_workspace() && !running.runner.settings().gate.policy().lets_helve_write(&path, workspace) {
            return Err(FileError::BadPath { path: path.to_string(), problem: "is protected, or a rule denies it" });
        }
        let shown = path.to_string();
        let before = path.read_if_present(256 * MIB)?;
        FileChange::new(path, before, Some(bytes)).commit().map(|()| shown)
    };
    write().map_err(|error| format!("{name} could not be saved: {error} See `goals.reportFolder`."))
}

/// Notes in the goal where its changes went. A goal is verified whether or not they can be pushed.
pub(crate) async fn offer(running: &RunningGoal) -> Result<(), Halt> {
    let (patch, description) = running.read(|goal| (Patch::of(goal, running), view::report(goal, false)));
    let published = publish(running, &patch, &description).await;
    let is_interrupted = published.is_err() && running.runner.stop().is_cancelled();
    let note = match if is_interrupted { Err(INTERRUPTED.to_owned()) } else { published } {
        Ok(note) => note,
        Err(obstacle) => {
            let stem = running.read(view::file_stem);
            let files =
                [(format!("{stem}.patch"), patch.whole()), (format!("{stem}-pull-request.md"), description.into())];
            let saved: Result<Vec<String>, String> =
                files.into_iter().map(|(name, bytes)| save(running, &name, bytes)).collect();
            let saved = saved.map(|paths| format!("The patch and its description are in {}.", paths.join(" and ")));
            format!(
                "No pull request was opened: {obstacle} {}{}",
                saved.unwrap_or_else(|problem| problem),
                patch.caveat()
            )
        }
    };
    running.change(|goal| goal.publication.note = note);
    if is_interrupted { Err(Halt::interrupted()) } else { Ok(()) }
}

/// An error is the end of a sentence, and says which access is missing.
async fn publish(running: &RunningGoal, patch: &Patch, description: &str) -> Result<String, String> {
    if running.settings.pull_request == PullRequests::Never {
        return Err("`goals.pullRequest` is never.".to_owned());
    } else if !patch.left_out.is_empty() {
        return Err("the patch would not hold all that was verified.".to_owned());
    }
    let repository = Repository::open(&running.runner.settings().gate, running.runner.stop().clone()).await?;
    let remote = repository.remote().await?;
    find_program("gh").ok_or("GitHub's `gh` is not installed. Install it, and run `gh auth login`.")?;
    let (branch, title, pushed) =
        running.read(|goal| (format!("helve/fix-{}", goal.id), title(goal), goal.publication.pushed.clone()));
    approve(running, &remote, &branch, patch).await?;

    let open = repository.open_pull_request(&remote, &branch).await?;
    let commit = repository.commit(&remote, pushed, patch, &title).await?;
    repository.push(&remote, &commit.commit, &branch).await?;
    running.change(|goal| goal.publication.pushed = Some(commit));
    let note = match open {
        Some(url) => {
            repository.update(&url, &title, description).await.map(|()| format!("Updated the pull request {url}"))
        }
        None => repository
            .create(&remote, &branch, &title, description)
            .await
            .map(|url| format!("Opened the draft pull request {url}")),
    };
    let note = note.map_err(|problem| format!("{branch} was pushed, but {problem}"))?;
    running.change(|goal| goal.publication.is_complete = true);
    Ok(note)
}

/// A push cannot run in the sandbox, so `--allow commands` does not cover it.
async fn approve(running: &RunningGoal, remote: &Remote, branch: &str, patch: &Patch) -> Result<(), String> {
    let repository = remote.repository.as_ref().map(|name| format!(" --repo {name}")).unwrap_or_default();
    let commands = [
        format!("git push {} {branch}", remote.push_name),
        format!("gh pr create{repository} --draft --base {} --head {branch}", remote.base),
    ];
    let effect = Effect::Push { commands: &commands, is_wanted: running.settings.pull_request == PullRequests::Always };
    let settings = running.runner.settings();
    settings.gate.check(effect).map_err(|denial| denial.to_string())?;
    let paths: Vec<&str> = patch.files.iter().map(|(path, _)| path.as_str()).collect();
    let title = "Push a branch, and open or update its draft pull request";
    let question = Question::new(title, Detail::command(commands.join("\n"))).with_caution(format!(
        "It goes to {}, with only the goal's changes to {}.",
        remote.address,
        paths.join(", ")
    ));
    match running.runner.permit("Developer", effect, question).await {
        Ok(()) => Ok(()),
        Err(_) if settings.is_attended => Err("the push was not approved.".to_owned()),
        Err(_) => {
            let advice = "Send /developer where you can be asked, or set `goals.pullRequest` to always.";
            Err(format!("nobody was there to approve the push. {advice}"))
        }
    }
}

fn title(goal: &Goal) -> String {
    let bugs: Vec<_> = goal.findings.standing_bugs().collect();
    let titles: Vec<&str> = bugs.iter().filter_map(|bug| bug.report.title.lines().next()).collect();
    let what = if let [bug] = bugs[..] { bug.id.to_string() } else { format!("{} bugs", bugs.len()) };
    helve_wording::clip(&format!("Fix {what}: {}", titles.join("; ")), MAX_TITLE_CHARS)
}
