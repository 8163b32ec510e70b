//! Runs a goal to its end, and writes its report however that goes.

mod alone;
mod team;
mod turns;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;

use helve_conversation::{Check, GoalChat, GoalKind, GoalRequest, Halt, Level, Report, Standing, TurnEnd};
use helve_workspace::{Digest, MIB};

use crate::agent::GoalAgent;
use crate::role::GoalRole;
use crate::runners::Runners;
use crate::running::RunningGoal;
use crate::start::{self, Start};
use crate::store::Store;
use crate::tools::equip;
use crate::{GoalSettings, publish, view};

/// `folder` is where the workspace's goals are stored. `hooks` is one that no sandboxed command can write in.
pub async fn run(
    asked: GoalRequest,
    folder: PathBuf,
    hooks: PathBuf,
    settings: GoalSettings,
    chat: &mut GoalChat<'_>,
) -> Result<String, Halt> {
    let store = Store::lock(folder).map_err(Halt::failed)?;
    let runner = chat.runner();
    if runner.settings().check.unapproved.is_some() {
        runner.warn_once(Check::NOT_APPROVED.to_owned());
    }
    let earlier = store.load(&|warning| runner.warn_once(warning));
    let workspace = runner.settings().gate.workspace();
    let digest_now = |path: &str| workspace.resolve(path).and_then(|path| path.read(256 * MIB)).ok().map(Digest::of);
    let Start { goal, is_resumed } = start::choose(&asked, &earlier, &digest_now).map_err(Halt::failed)?;
    drop(earlier);
    let kind = goal.kind;
    let title = goal.title();
    let runners = Runners::install(&hooks).map_err(Halt::failed)?;
    let running = Arc::new(RunningGoal::new(goal, store, settings, runner, runners));
    let role = match kind {
        GoalKind::Tester => GoalRole::Tester,
        GoalKind::Developer => GoalRole::Developer,
        GoalKind::Ultra => GoalRole::Coordinator,
    };
    let agent = GoalAgent::new(&running, role);
    running.rescan().await?;
    chat.open(&equip(&agent), running.read(view::request)).await?;
    if is_resumed {
        running.runner.tell(Level::Info, format!("{title} goes on with what it has on record."));
    }
    running.change(|_| ());
    chat.save_status();

    let mut result =
        if kind == GoalKind::Ultra { Box::pin(team::run(&agent, chat)).await } else { alone::run(&agent, chat).await };
    running.change(|goal| {
        goal.plan.interrupt();
        (goal.standing, goal.outcome) = match &result {
            Ok(()) => (Standing::Verified, view::achievement(goal)),
            Err(Halt(TurnEnd::Blocked, reason)) => (Standing::Failed, reason.clone()),
            Err(Halt(_, cause)) => (Standing::Interrupted, cause.clone()),
        };
    });
    if let Some(answer) = running.read(|goal| goal.plan.answer.clone()).filter(|_| result.is_ok()) {
        return Ok(format!("Ultra took this for a question, so nothing was changed or verified.\n\n{answer}"));
    } else if result.is_ok() && kind == GoalKind::Developer {
        result = publish::offer(&running).await;
    }
    conclude(&running, result)
}

fn conclude(running: &RunningGoal, result: Result<(), Halt>) -> Result<String, Halt> {
    let markdown = running.read(|goal| view::report(goal, true));
    let path =
        publish::save_report(running, &markdown).map_err(|problem| running.runner.tell(Level::Warning, problem)).ok();
    let place = path.as_ref().map(|path| format!("\nThe report is in {path}.")).unwrap_or_default();
    running.show_with(Report { path, markdown });
    running.read(|goal| match result {
        Ok(()) => Ok(format!("{} {}", goal.outcome, goal.publication.note).trim_end().to_owned() + &place),
        Err(Halt(TurnEnd::Blocked, reason)) => Err(Halt::blocked(format!(
            "{} is blocked. {reason}{place}\nTo go on, send /retry in this conversation.",
            goal.title()
        ))),
        Err(halt) => Err(halt),
    })
}
