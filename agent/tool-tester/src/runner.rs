//! Makes the calls of a case, or one generated call. Helve's own tools get a scratch workspace each time.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{Allowed, Approver, Caller, Decision, Detail, Gate, Outcome, Proposal, Status, ToolError};
use helve_host::Host;
use helve_toolbox::Toolbox;
use helve_workspace::Workspace;
use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::case::Case;
use crate::diagnosis::{Cause, Evidence, diagnose};
use crate::expectation::{Saved, compare};
use crate::plan::Plan;
use crate::target::{Server, Target};
use crate::tool::Tool;
use crate::tree::{Tree, compare_files, node_of, read_tree, relative, tree_of, write_tree};

/// What a server has logged comes through another pipe than its answer.
const LOG_TIME: Duration = Duration::from_millis(3);

#[derive(Clone, Copy)]
pub(crate) struct Runner<'a> {
    pub(crate) host: &'a Host,
    pub(crate) target: &'a Target,
    /// Of Helve's own, it may have none.
    pub(crate) tools: &'a [Tool],
    pub(crate) plan: &'a Plan,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) cancel: &'a CancellationToken,
}

#[derive(Clone)]
pub(crate) struct Answer {
    pub(crate) ending: Ending,
    pub(crate) text: String,
    pub(crate) traceback: String,
    /// If the error comes from a `throw` or `raise`: its function's code up to there.
    pub(crate) before_throw: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Success,
    Error(Cause),
    /// The server has ended, or makes no sense.
    Breakdown,
    Hang,
}

impl Runner<'_> {
    /// Returns each way in which the case has failed.
    pub(crate) async fn run(&self, case: &Case) -> Result<Vec<String>> {
        let folder = scratch()?;
        let root = folder.path();
        let mut expected = tree_of(&case.files)?;
        write_tree(root, &expected)?;
        let gate = self.gate_in(root)?;
        self.target.server.iter().filter(|_| case.fresh_server).for_each(Server::stop);

        let (mut problems, mut saved) = (Vec::new(), Saved::default());
        for (index, step) in case.calls.iter().enumerate() {
            let (rejection, meanwhile) = (step.reject.clone(), tree_of(&step.meanwhile)?);
            let approver =
                Arc::new(CaseApprover { root: root.to_owned(), rejection, meanwhile, shown: Mutex::default() });
            let call = format!("Call {} ({})", index + 1, step.tool);
            let tool = self.find(&gate, &step.tool).await.context(call.clone())?;
            let arguments = saved.fill(&step.arguments.clone().into());
            let (outcome, answer) = self.call(&gate, &tool, &arguments, Arc::clone(&approver)).await?;
            let diff = approver.shown.lock().take().transpose()?;
            expected.extend(approver.meanwhile.clone());
            let is_fault = match answer.ending {
                Ending::Breakdown | Ending::Hang | Ending::Error(Cause::BrokenOutput) => true,
                // A case that asks for an error has its own idea of the right one.
                Ending::Error(Cause::Crash) => !step.expect.error || outcome.output.is_breakdown,
                _ => false,
            };
            let mut found = if is_fault {
                vec![format!("{}\n{}", answer.fault(), answer.traceback).trim_end().to_owned()]
            } else {
                compare(&step.expect, &outcome, diff.as_deref(), &saved)?
            };
            let unsaved = step.save.iter().find_map(|(name, source)| saved.keep(name, source, &outcome).err());
            found.extend(unsaved.iter().map(|error| format!("{error:#}")));
            problems.extend(found.into_iter().map(|problem| self.target.shown(format!("{call}: {problem}"))));
            if unsaved.is_some() {
                return Ok(problems);
            }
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
        problems.extend(compare_files(&expected, &actual));
        Ok(problems)
    }

    pub(crate) async fn attempt(&self, tool: &Tool, arguments: &Value) -> Result<Answer> {
        let folder = scratch()?;
        Ok(self.call(&self.gate_in(folder.path())?, tool, arguments, Arc::default()).await?.1)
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

    /// A tool that is not there would give an error too, which a case could take for the one that it expects.
    async fn find(&self, gate: &Gate, name: &str) -> Result<Tool> {
        if let Some(tool) = self.target.find(self.tools, name).filter(|_| self.target.server.is_some()) {
            return Ok(Tool::new(tool.full_name.clone(), tool.listed.clone()));
        }
        // A saved tool may be the case's own, and a server may have added one since.
        let full_name = self.target.full_name(name);
        let is_built_in = gate.registry().specs().any(|spec| spec.name == full_name);
        if !is_built_in && gate.list(self.cancel).await.0.iter().all(|tool| tool.spec.name != full_name) {
            bail!("There is no such tool. See `helve tools list`.");
        }
        Ok(Tool::new(full_name, serde_json::json!({ "name": name })))
    }

    async fn call(
        &self,
        gate: &Gate,
        tool: &Tool,
        arguments: &Value,
        approver: Arc<CaseApprover>,
    ) -> Result<(Outcome, Answer)> {
        let server = self.target.server.as_ref();
        server.inspect(|server| drop((server.exceptions.take(), server.observer.take_log())));
        let caller = Caller {
            approver: Some(approver),
            // A case may come from anyone, so it cannot approve its own commands.
            allowed: Allowed { commands: self.plan.allowed.commands, ..Allowed::default() },
            how_to_be_asked: "make the call by itself with `helve tools call`",
            ..Caller::default()
        };
        let (cancel, start) = (self.cancel.child_token(), Instant::now());
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        let mut calling = std::pin::pin!(gate.call(caller, &tool.full_name, arguments, &cancel));
        // A server's connection has a time limit of its own.
        let limit = if server.is_some() { Duration::MAX } else { self.limit() };
        let outcome = if let Ok(outcome) = tokio::time::timeout(limit, &mut calling).await {
            outcome
        } else {
            cancel.cancel();
            calling.await;
            ToolError::Broke(String::new()).into()
        };
        // A refusal by our own gate must not count as an error from the server.
        ensure!(server.is_none() || outcome.status != Status::Refused, "{}", outcome.output.text);
        let answer = self.answer(gate, tool, &outcome, start).await;
        Ok((outcome, answer))
    }

    fn limit(&self) -> Duration {
        self.target.server.as_ref().map(Server::time_limit).or(self.time_limit).unwrap_or(Duration::MAX)
    }

    async fn answer(&self, gate: &Gate, tool: &Tool, outcome: &Outcome, start: Instant) -> Answer {
        let (text, is_breakdown) = (outcome.output.text.clone(), outcome.output.is_breakdown);
        let plain = |ending, text| Answer {
            ending,
            text: self.target.shown(text),
            traceback: String::new(),
            before_throw: None,
        };
        let server = match &self.target.server {
            _ if !outcome.is_error() => {
                let problem = check_output(gate, &tool.full_name, outcome);
                return problem
                    .map_or(plain(Ending::Success, text), |own| plain(Ending::Error(Cause::BrokenOutput), own));
            }
            server if is_breakdown && start.elapsed() >= self.limit() => {
                // It may be in a loop, and answer nothing else either.
                server.iter().for_each(Server::stop);
                return plain(Ending::Hang, format!("It gave no answer in {:?}. --timeout sets that.", self.limit()));
            }
            Some(server) if is_breakdown && !server.is_connected() => {
                // The rest is all that it has printed since it started.
                let text = text.split(helve_client::BEFORE_STDERR).next().unwrap_or_default().to_owned();
                return Answer {
                    traceback: self.target.shown(server.observer.take_log()),
                    ..plain(Ending::Breakdown, text)
                };
            }
            Some(server) => server,
            None => return plain(if is_breakdown { Ending::Breakdown } else { Ending::Error(Cause::Declared) }, text),
        };
        let exceptions = server.exceptions.take();
        if exceptions.is_none() {
            tokio::time::sleep(LOG_TIME).await;
        }
        let is_declared =
            server.observer.take_declaration() || self.plan.refusals.iter().any(|own| own.is_match(&text));
        let evidence = Evidence { is_declared, is_internal: is_breakdown, exceptions };
        let (cause, exception) = diagnose(tool, &text, &evidence);
        let traceback = exception.map_or_else(|| server.observer.take_log(), |own| own.traceback.clone());
        let before_throw = exception.and_then(|own| own.before.clone());
        Answer { traceback: self.target.shown(traceback), before_throw, ..plain(Ending::Error(cause), text) }
    }
}

impl Answer {
    fn fault(&self) -> String {
        let what =
            if self.ending == Ending::Error(Cause::BrokenOutput) { "a wrong result" } else { "a crash or a hang" };
        format!("{what}. {}", self.text)
    }
}

fn scratch() -> Result<tempfile::TempDir> {
    tempfile::tempdir().context("Cannot create a scratch workspace")
}

/// Decides on approvals as the case says.
#[derive(Default)]
struct CaseApprover {
    root: PathBuf,
    /// Why it rejects, if it does.
    rejection: Option<String>,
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
        std::future::ready(self.rejection.clone().map_or(Decision::Accept, Decision::Reject)).boxed()
    }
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
