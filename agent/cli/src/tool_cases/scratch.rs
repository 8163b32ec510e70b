//! Runs one case in a scratch workspace, and compares what happens with what it expects.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{Allowed, Approver, Caller, Decision, Detail, Gate, Outcome, Proposal, Status, ToolError};
use helve_host::{Host, new_gate, with_source};
use helve_toolbox::Toolbox;
use helve_workspace::Workspace;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::Subject;
use super::case::{Case, Expectation, Step};
use super::tree::{MAX_QUOTED_CHARS, Tree, compare_files, gather, node_of, plant, quote, relative, tree_of};

#[derive(Clone, Copy)]
pub(super) struct Runner<'a> {
    pub(super) host: &'a Host,
    pub(super) subject: &'a Subject,
    /// A case may come from anyone, so it cannot approve its own commands.
    pub(super) allows_commands: bool,
    pub(super) time_limit: Option<Duration>,
    pub(super) cancel: &'a CancellationToken,
}

#[derive(Default)]
pub(super) struct Run {
    pub(super) problems: Vec<String>,
    pub(super) broke_down: bool,
}

impl Runner<'_> {
    pub(super) async fn run(&self, case: &Case) -> Result<Run> {
        let folder = tempfile::tempdir().context("Cannot create a scratch workspace")?;
        let root = folder.path();
        let mut expected = tree_of(&case.files)?;
        plant(root, &expected)?;
        let gate = self.gate_in(root)?;

        let mut run = Run::default();
        for (index, step) in case.calls.iter().enumerate() {
            let reviewer = Arc::new(Reviewer {
                root: root.to_owned(),
                decision: step.reject.clone().map_or(Decision::Accept, Decision::Reject),
                meanwhile: tree_of(&step.meanwhile)?,
                shown: Mutex::default(),
            });
            let tool = self.subject.full_name(&step.tool);
            let outcome = self.call(&gate, &tool, step, Arc::clone(&reviewer)).await?;
            let diff = reviewer.shown.lock().take().transpose()?;
            expected.extend(reviewer.meanwhile.clone());
            let mut found = compare_result(&step.expect, &outcome, diff.as_deref());
            found.extend(super::check_output(&gate, &tool, &outcome));
            run.broke_down |= outcome.output.is_breakdown;
            run.problems
                .extend(found.into_iter().map(|problem| format!("Call {} ({}): {problem}", index + 1, step.tool)));
        }

        let mut actual = Tree::new();
        gather(root, Path::new(""), &mut actual)?;
        if case.any_files {
            expected.clone_from(&actual);
        }
        for (path, file) in &case.expect_files {
            match file {
                Some(file) => expected.insert(relative(path)?, node_of(file)?),
                None => expected.remove(&relative(path)?),
            };
        }
        run.problems.extend(compare_files(&expected, &actual));
        Ok(run)
    }

    /// A case's own toolbox comes before the project's. No other server is in reach of a case for Helve's tools.
    fn gate_in(&self, root: &Path) -> Result<Gate> {
        if self.subject.server.is_some() {
            return Ok(self.subject.gate.clone());
        }
        let workspace = Workspace::open(&[root])?;
        let own = Arc::new(Toolbox::new(workspace.clone(), None, helve_tools::built_in));
        let toolbox = if root.join(helve_toolbox::FOLDER).is_dir() { &own } else { &self.host.toolbox };
        Ok(with_source(
            new_gate(workspace, None).with_policy(self.host.gate_without_settings().policy().clone()),
            toolbox,
        ))
    }

    async fn call(&self, gate: &Gate, tool: &str, step: &Step, reviewer: Arc<Reviewer>) -> Result<Outcome> {
        let caller = Caller {
            approver: Some(reviewer),
            allowed: Allowed { commands: self.allows_commands, writes: false },
            how_to_be_asked: "make the call by itself with `helve tools call`",
            ..Caller::default()
        };
        let cancel = self.cancel.child_token();
        let mut calling = std::pin::pin!(gate.call(caller, tool, step.arguments.clone(), &cancel));
        // A server's connection has a time limit of its own.
        let limit = self.time_limit.filter(|_| self.subject.server.is_none()).unwrap_or(Duration::MAX);
        let Ok(outcome) = tokio::time::timeout(limit, &mut calling).await else {
            cancel.cancel();
            calling.await;
            return Ok(ToolError::Broke(format!("It gave no answer in {limit:?}.")).into());
        };
        // It would pass for the server's own refusal.
        ensure!(self.subject.server.is_none() || outcome.status != Status::Refused, "{}", outcome.output.text);
        Ok(outcome)
    }
}

/// Stands where the person would.
struct Reviewer {
    root: PathBuf,
    decision: Decision,
    meanwhile: Tree,
    /// The diff, or why `meanwhile` could not be planted.
    shown: Mutex<Option<Result<String>>>,
}

impl Approver for Reviewer {
    fn decide(&self, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision> {
        if matches!(proposal.detail, Detail::Command { .. } | Detail::Fetch { .. }) {
            return std::future::ready(Decision::Unanswered).boxed();
        }
        *self.shown.lock() = Some(plant(&self.root, &self.meanwhile).map(|()| proposal.detail.text().to_owned()));
        std::future::ready(self.decision.clone()).boxed()
    }
}

fn compare_result(expect: &Expectation, outcome: &Outcome, diff: Option<&str>) -> Vec<String> {
    let text = &outcome.output.text;
    if outcome.output.is_breakdown {
        return vec![format!("a crash or a hang. {text}")];
    }
    let mut wanted: Vec<String> = Vec::new();
    if outcome.is_error() != expect.error && !expect.may_fail {
        wanted.push(if expect.error { "an error" } else { "success" }.to_owned());
    }
    wanted.extend(expect.text.iter().filter(|whole| *whole != text).map(|whole| quote(whole)));
    wanted.extend(
        expect.contains.iter().filter(|part| !text.contains(*part)).map(|part| format!("text with {}", quote(part))),
    );
    wanted.extend(
        expect.excludes.iter().filter(|part| text.contains(*part)).map(|part| format!("text without {}", quote(part))),
    );
    let mut problems: Vec<String> =
        wanted.iter().map(|wanted| format!("expected {wanted}\n  but got {}", quote(text))).collect();
    if let Some(expected) =
        expect.structured.as_ref().filter(|expected| Some(*expected) != outcome.output.structured.as_ref())
    {
        let actual = outcome.output.structured.clone().unwrap_or_default();
        problems.push(format!("expected {expected}\n  but got {:.MAX_QUOTED_CHARS$}", actual.to_string()));
    }
    if let Some(expected) = expect.diff.as_deref().filter(|expected| Some(*expected) != diff) {
        problems.push(format!(
            "expected the diff {}\n  but got {}",
            quote(expected),
            diff.map_or("none".to_owned(), quote)
        ));
    }
    problems
}
