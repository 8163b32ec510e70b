//! Runs one case in a scratch workspace, and compares what happens with what it expects.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{Allowed, Approver, Caller, Decision, Detail, Gate, Outcome, Proposal, Status, ToolError};
use helve_host::Host;
use helve_toolbox::Toolbox;
use helve_workspace::Workspace;
use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::case::{Case, Expectation, Step};
use crate::target::Target;
use crate::tree::{MAX_QUOTED_CHARS, Tree, compare_files, node_of, quote, read_tree, relative, tree_of, write_tree};

#[derive(Clone, Copy)]
pub(crate) struct Runner<'a> {
    pub(crate) host: &'a Host,
    pub(crate) target: &'a Target,
    /// A case may come from anyone, so it cannot approve its own commands.
    pub(crate) allows_commands: bool,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) cancel: &'a CancellationToken,
}

#[derive(Default)]
pub(crate) struct Run {
    pub(crate) problems: Vec<String>,
    pub(crate) broke_down: bool,
}

impl Runner<'_> {
    pub(crate) async fn run(&self, case: &Case) -> Result<Run> {
        let folder = tempfile::tempdir().context("Cannot create a scratch workspace")?;
        let root = folder.path();
        let mut expected = tree_of(&case.files)?;
        write_tree(root, &expected)?;
        let gate = self.gate_in(root)?;

        let mut run = Run::default();
        for (index, step) in case.calls.iter().enumerate() {
            let approver = Arc::new(CaseApprover {
                root: root.to_owned(),
                decision: step.reject.clone().map_or(Decision::Accept, Decision::Reject),
                meanwhile: tree_of(&step.meanwhile)?,
                shown: Mutex::default(),
            });
            let tool = self.target.full_name(&step.tool);
            let outcome = self.call(&gate, &tool, step, Arc::clone(&approver)).await?;
            let diff = approver.shown.lock().take().transpose()?;
            expected.extend(approver.meanwhile.clone());
            let mut found = compare_result(&step.expect, &outcome, diff.as_deref());
            found.extend(check_output(&gate, &tool, &outcome));
            run.broke_down |= outcome.output.is_breakdown;
            run.problems
                .extend(found.into_iter().map(|problem| format!("Call {} ({}): {problem}", index + 1, step.tool)));
        }

        let mut actual = Tree::new();
        read_tree(root, Path::new(""), &mut actual)?;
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

    /// A case's own toolbox comes before the project's. A case for Helve's tools cannot reach other servers.
    fn gate_in(&self, root: &Path) -> Result<Gate> {
        if self.target.server.is_some() {
            return Ok(self.target.gate.clone());
        }
        let workspace = Workspace::open(&[root])?;
        let own = Arc::new(Toolbox::new(workspace.clone(), None));
        let toolbox = if root.join(helve_toolbox::FOLDER).is_dir() { &own } else { &self.host.toolbox };
        Ok(self.host.scratch_gate(workspace, toolbox))
    }

    async fn call(&self, gate: &Gate, tool: &str, step: &Step, approver: Arc<CaseApprover>) -> Result<Outcome> {
        let caller = Caller {
            approver: Some(approver),
            allowed: Allowed { commands: self.allows_commands, ..Allowed::default() },
            how_to_be_asked: "make the call by itself with `helve tools call`",
            ..Caller::default()
        };
        let cancel = self.cancel.child_token();
        let mut calling = std::pin::pin!(gate.call(caller, tool, step.arguments.clone(), &cancel));
        // A server's connection has a time limit of its own.
        let limit = self.time_limit.filter(|_| self.target.server.is_none()).unwrap_or(Duration::MAX);
        let Ok(outcome) = tokio::time::timeout(limit, &mut calling).await else {
            cancel.cancel();
            calling.await;
            return Ok(ToolError::Broke(format!("It gave no answer in {limit:?}.")).into());
        };
        // A refusal by our own gate must not count as an error from the server.
        ensure!(self.target.server.is_none() || outcome.status != Status::Refused, "{}", outcome.output.text);
        Ok(outcome)
    }
}

/// Decides on approvals as the case says.
struct CaseApprover {
    root: PathBuf,
    decision: Decision,
    meanwhile: Tree,
    /// The diff, or why `meanwhile` could not be written.
    shown: Mutex<Option<Result<String>>>,
}

impl Approver for CaseApprover {
    fn decide(&self, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision> {
        if matches!(proposal.detail, Detail::Command { .. } | Detail::Fetch { .. }) {
            return std::future::ready(Decision::Unanswered).boxed();
        }
        *self.shown.lock() = Some(write_tree(&self.root, &self.meanwhile).map(|()| proposal.detail.text().to_owned()));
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

/// How a result falls short of its tool's `outputSchema`, as the end of a sentence.
pub fn check_output(gate: &Gate, tool: &str, outcome: &Outcome) -> Option<String> {
    let schema = gate.registry().spec(tool).ok()?.output_schema.clone().filter(|_| !outcome.is_error())?;
    let Some(result) = &outcome.output.structured else {
        return Some("it has an outputSchema, and gave no structuredContent".to_owned());
    };
    match jsonschema::validator_for(&Value::Object((*schema).clone())) {
        Ok(validator) => validator.validate(result).err().map(|error| {
            format!("its result breaks its outputSchema at \"{}\": {:.300}", error.instance_path(), error.to_string())
        }),
        Err(error) => Some(format!("its outputSchema is not valid: {:.300}", error.to_string())),
    }
}
