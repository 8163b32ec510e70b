//! Taking evidence, whether Helve or the agent has asked for it.

use std::sync::Arc;

use helve_conversation::{AgentRunner, Check, Halt};
use helve_gate::{Arguments, Status, Tool, ToolError, arguments_of};
use helve_tools::RunCommand;

use super::{Failure, GoalAgent};
use crate::state::{EvidenceId, Proof, Scope};

/// A check's evidence.
pub(crate) struct Checked {
    pub(crate) evidence: EvidenceId,
    /// Nothing had changed since its last run, so it was not run again.
    pub(crate) is_reused: bool,
}

impl GoalAgent {
    /// Helve runs `command` itself.
    pub(crate) async fn rerun(self: &Arc<Self>, runner: &AgentRunner, command: &str) -> Result<EvidenceId, Halt> {
        let running =
            self.gather(runner, RunCommand::NAME, command, Check::arguments(command, Check::TIME_LIMIT_SECONDS));
        match self.unless_known(command, running, Failure::OfWork).await {
            Ok(checked) => Ok(checked.evidence),
            Err(Failure::OfWork(problem)) => Err(cannot_check(command, &problem)),
            Err(Failure::OfGoal(halt)) => Err(halt),
        }
    }

    /// One of the agent's tools runs `command` with `run`.
    pub(crate) async fn check<T>(
        &self,
        command: &str,
        run: impl Future<Output = Result<T, ToolError>>,
    ) -> Result<Checked, ToolError> {
        let running = async {
            let (ran, evidence) = self.as_check(run).await.map_err(ToolError::Failed)?;
            ran.and_then(|_| evidence.ok_or_else(ToolError::cancelled))
        };
        self.unless_known(command, running, ToolError::Failed).await
    }

    async fn unless_known<E>(
        &self,
        command: &str,
        run: impl Future<Output = Result<EvidenceId, E>>,
        failed: fn(String) -> E,
    ) -> Result<Checked, E> {
        let running = &self.running;
        let latest = running.checks.of(command);
        let mut latest = latest.lock().await;
        let files = running.fingerprint().await.map_err(failed)?;
        let known = latest.and_then(|run| running.checks.still_holding(run, files));
        if let Some(evidence) = known.and_then(|evidence| self.reuse(evidence, command)) {
            return Ok(Checked { evidence, is_reused: true });
        }
        let evidence = Box::pin(run).await?;
        *latest = running.read(|goal| {
            let proof = &goal.ledger.get(evidence)?.proof;
            let has_ended = matches!(proof, Proof::Command { status: Some(_), .. });
            let is_unchanged = goal.ledger.files.fingerprint(&Scope::everything()) == files;
            (has_ended && is_unchanged).then(|| running.checks.run(evidence, files))
        });
        Ok(Checked { evidence, is_reused: false })
    }

    /// Another component's evidence is recorded again, since it is tied to other files.
    fn reuse(&self, id: EvidenceId, command: &str) -> Option<EvidenceId> {
        self.running.change(|goal| {
            let concerns = self.concerns(goal);
            let earlier = goal.ledger.get(id)?.clone();
            let id = if earlier.concerns == concerns {
                id
            } else {
                goal.ledger.record(earlier.proof, &earlier.output, concerns)
            };
            goal.findings.record_run(command, id);
            Some(id)
        })
    }

    pub(crate) async fn look_at(self: &Arc<Self>, runner: &AgentRunner, page: &str) -> Result<EvidenceId, Failure> {
        let arguments = arguments_of([("page", page.into())]);
        match self.gather(runner, helve_browser::ScreenshotPage::NAME, page, arguments).await {
            Err(Failure::OfWork(problem)) => Err(Failure::OfWork(format!("{page} cannot be shown. {problem}"))),
            gathered => gathered,
        }
    }

    /// Also returns the evidence that `work` has produced.
    async fn as_check<T>(&self, work: impl Future<Output = T>) -> Result<(T, Option<EvidenceId>), String> {
        let folder = tempfile::Builder::new().prefix("helve-").tempdir().map_err(|error| {
            format!("A check needs the temp folder, which cannot be written: {error}. Check the free disk space.")
        })?;
        self.notes.lock().latest_evidence = None;
        self.notes.lock().check_folder = Some(folder.path().to_owned());
        let result = work.await;
        let mut notes = self.notes.lock();
        notes.check_folder = None;
        Ok((result, notes.latest_evidence))
    }

    async fn gather(
        self: &Arc<Self>,
        runner: &AgentRunner,
        tool: &str,
        subject: &str,
        arguments: Arguments,
    ) -> Result<EvidenceId, Failure> {
        let gate = self.gate();
        let checking = runner.check(&gate, tool, subject, arguments);
        let (outcome, evidence) = self.as_check(checking).await.map_err(Halt::failed)?;
        self.running.check_not_ended()?;
        match (outcome.status, evidence) {
            (Status::Cancelled, _) => Err(Halt::interrupted().into()),
            (_, Some(evidence)) => Ok(evidence),
            (Status::Refused, None) => Err(cannot_check(subject, &outcome.output.text).into()),
            (_, None) => Err(Failure::OfWork(outcome.output.text)),
        }
    }
}

fn cannot_check(subject: &str, problem: &str) -> Halt {
    Halt::blocked(format!("Helve could not check `{subject:.200}`. {problem}"))
}
