//! Keeps an agent's calls to its scope, and records what they do as evidence.

use std::collections::BTreeSet;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::FutureExt;
use futures::future::BoxFuture;
use helve_conversation::Level;
use helve_gate::{
    Arguments, CallInterceptor, CommandReport, DEBUGGER_GROUP, Evidence, Outcome, Permitted, ToolError, ToolSpec,
};
use helve_process::ProcessEnd;
use helve_workspace::{ConfinedPath, Digest, FileChange};

use super::GoalAgent;
use crate::role::GoalRole;
use crate::runners::{inline_tests, results_in};
use crate::settings::NOTES_FOLDER;
use crate::state::{COORDINATOR, Edit, EvidenceId, File, Files, Goal, Proof, Scope, TestResults, is_source};

const MAX_PATHS_NAMED: usize = 10;

impl CallInterceptor for GoalAgent {
    fn may_write(&self, path: &ConfinedPath) -> Result<(), String> {
        if path.relative().starts_with(NOTES_FOLDER) {
            Ok(())
        } else if self.running.scanner.leaves_out(&path.absolute()) {
            Err("only Helve writes reports".to_owned())
        } else {
            self.running.read(|goal| self.check_scope(goal, &path.to_string(), self.running.scanner.is_test(path)))
        }
    }

    fn write<'a>(&'a self, mut changes: Vec<FileChange>, commit: Permitted<'a, ()>) -> Permitted<'a, ()> {
        async move {
            let running = &self.running;
            let _no_command = self.running.effects.read().await;
            changes.retain(|change| !running.scanner.leaves_out(&change.path.absolute()));
            for FileChange { before, after, .. } in &changes {
                for bytes in [before, after].into_iter().flatten() {
                    running.store.keep(bytes).map_err(ToolError::Failed)?;
                }
            }
            commit.await?;
            running.change(|goal| {
                for FileChange { path, before, after, .. } in &changes {
                    let [before, after] = [before, after].map(|bytes| bytes.as_ref().map(Digest::of));
                    let is_test = running.scanner.is_test(path);
                    goal.ledger.files.set(&path.to_string(), after.map(|digest| File { digest, is_test }));
                    goal.ledger.written.insert(path.to_string());
                    record_edit(goal, Edit { path: path.to_string(), before, after, is_test });
                }
            });
            Ok(())
        }
        .boxed()
    }

    fn check_prelude(&self) -> Option<String> {
        self.notes.lock().check_folder.as_ref().map(|folder| self.running.runners.prelude(folder).unwrap_or_default())
    }

    fn command<'a>(&'a self, command: &'a str, run: Permitted<'a, CommandReport>) -> Permitted<'a, CommandReport> {
        async move {
            let _alone = self.running.effects.write().await;
            let check_folder = self.notes.lock().check_folder.clone();
            let is_check = check_folder.is_some();
            let (report, out_of_scope) = self.watch(command, run).await?;
            let mut report = report?;
            if !is_check && !report.only_reads {
                self.running.checks.note_other_command();
            }
            let status = match report.ending.as_ref().map(|ending| ending.end) {
                Some(ProcessEnd::Exited(code)) => Some(code),
                Some(ProcessEnd::Killed(_) | ProcessEnd::TimedOut) => None,
                Some(ProcessEnd::Cancelled) | None => return Ok(report),
            };
            let tests = self.tests_in(check_folder, command, status).await;
            let id = self.record(Proof::Command { command: command.to_owned(), status, tests }, &report.output);
            if is_check {
                self.running.change(|goal| goal.findings.record_run(command, id));
            }
            report.remark = Some(format!("[Evidence {id}.{out_of_scope}]"));
            Ok(report)
        }
        .boxed()
    }

    fn call<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: &'a Arguments,
        run: BoxFuture<'a, Outcome>,
    ) -> BoxFuture<'a, Outcome> {
        async move {
            if let Err(halt) = self.running.check_not_ended() {
                return ToolError::Cancelled(format!("Nothing was done, as the goal has ended. {}", halt.1)).into();
            }
            // A debugged program or another server can change files too. Only an agent that works alone has those
            // tools.
            let is_remote = tool.name.contains("__") && !tool.hints.read_only;
            let runs_program = is_remote || (tool.group == DEBUGGER_GROUP && !tool.hints.changes_files());
            let watched = if runs_program { self.watch(&tool.name, run).await } else { Ok((run.await, String::new())) };
            let (mut outcome, out_of_scope) = watched.unwrap_or_else(|error| (error.into(), String::new()));
            if outcome.is_error() {
                return outcome;
            }
            if matches!(tool.meta.evidence, Evidence::Inspection | Evidence::Screenshot) {
                let seen = self.place_of(tool.subject(arguments));
                self.notes.lock().requested.insert(seen);
            }
            if let Some(proof) = self.proof_in(tool, arguments, &outcome) {
                let id = self.record(proof, &outcome.output.text);
                outcome.output.text.extend(["\n[Evidence ", &id.to_string(), ".", &out_of_scope, "]"]);
            }
            outcome
        }
        .boxed()
    }
}

impl GoalAgent {
    /// The error is the end of a sentence.
    fn check_scope(&self, goal: &Goal, path: &str, is_test: bool) -> Result<(), String> {
        match &self.role {
            GoalRole::Tester if is_test => Ok(()),
            GoalRole::Tester => Err(format!(
                "it is product code, and Tester may change only tests (`goals.testPaths`) and notes in {NOTES_FOLDER}. \
                 Record the bug with the fix that you propose"
            )),
            GoalRole::Developer => goal.findings.pinning(path).map_or(Ok(()), |bug| {
                Err(format!(
                    "it is part of the reproduction of {bug}, which must stay as it failed. Put new tests in a new file"
                ))
            }),
            GoalRole::Worker(id) => match goal.plan.get(id).map(|component| &component.spec.scope) {
                Some(scope) if scope.contains(path) => Ok(()),
                scope => Err(format!(
                    "it is outside your scope ({}). Send a message to its worker, or to the {COORDINATOR}",
                    scope.cloned().unwrap_or_default()
                )),
            },
            GoalRole::Coordinator | GoalRole::Reviewer => Err("only workers change files".to_owned()),
        }
    }

    /// Runs `work`, and attributes to it whatever changes meanwhile. Also returns a sentence on changes out of scope.
    async fn watch<T>(&self, what: &str, work: impl Future<Output = T>) -> Result<(T, String), ToolError> {
        let running = &self.running;
        let before = running.scan().await.map_err(ToolError::Failed)?;
        let result = work.await;
        let after = running.scan().await.map_err(ToolError::Failed)?;
        let strayed = running.change(|goal| self.take_changes(goal, &before, after));
        if strayed.is_empty() {
            return Ok((result, String::new()));
        }
        let paths = helve_wording::listed(&strayed, MAX_PATHS_NAMED);
        let change = format!("`{what:.200}` changed {paths}");
        let stray = format!("A command of {} went outside its scope: {change}.", self.name());
        running.change(|goal| {
            goal.ledger.strays.push(stray.clone());
            if matches!(self.role, GoalRole::Worker(_) | GoalRole::Reviewer) {
                let _ = goal.plan.send("Helve", COORDINATOR, stray.clone());
            }
        });
        running.mail.notify_one();
        if self.role == GoalRole::Tester {
            running.block(format!(
                "Tester's command {change}, which is product code. Look at that change, and revert it if need be."
            ));
        } else {
            running.runner.tell(Level::Warning, stray);
        }
        Ok((result, format!(" It changed {paths}, which you may not change. That has been reported.")))
    }

    /// Returns the paths that were not this agent's to change.
    fn take_changes(&self, goal: &mut Goal, before: &Files, mut after: Files) -> Vec<String> {
        let mut strayed = Vec::new();
        for edit in before.edits_to(&after) {
            if self.is_by_product(&edit) {
                after.set(&edit.path, None);
                goal.ledger.by_products.insert(edit.path);
                continue;
            }
            if self.check_scope(goal, &edit.path, edit.is_test).is_err() {
                strayed.push(edit.path.clone());
                // Leave it out of the edits, so that Developer does not publish it.
                if self.role == GoalRole::Tester {
                    continue;
                }
            }
            // If the content cannot be stored, the patch reports the file as left out.
            let contents = [edit.before, edit.after]
                .into_iter()
                .filter_map(|digest| self.running.scanner.content(&edit.path, digest?));
            contents.for_each(|bytes| drop(self.running.store.keep(&bytes)));
            record_edit(goal, edit);
        }
        goal.ledger.files = after;
        strayed
    }

    /// A new file that is not source, and that is either a compiled program or was made by a check or by Tester.
    fn is_by_product(&self, edit: &Edit) -> bool {
        let is_program = || {
            let content = edit.after.and_then(|digest| self.running.scanner.content(&edit.path, digest));
            std::path::Path::new(&edit.path).extension().is_none() && content.is_none_or(|bytes| bytes.contains(&0))
        };
        let is_incidental =
            self.notes.lock().check_folder.is_some() || (self.role == GoalRole::Tester && !edit.is_test);
        edit.before.is_none() && !is_source(&edit.path) && (is_incidental || is_program())
    }

    fn proof_in(&self, tool: &ToolSpec, arguments: &Arguments, outcome: &Outcome) -> Option<Proof> {
        if tool.meta.evidence != Evidence::Screenshot {
            return (tool.meta.evidence == Evidence::Trace).then(|| Proof::Trace { tool: tool.name.clone() });
        }
        let pictures =
            outcome.output.pictures.iter().filter_map(|picture| BASE64_STANDARD.decode(&*picture.base64).ok());
        Some(Proof::Screenshot {
            page: tool.subject(arguments).to_owned(),
            audit: serde_json::from_value(outcome.output.structured.clone()?).ok()?,
            pictures: pictures.filter_map(|bytes| self.running.store.keep(&bytes).ok()).collect(),
        })
    }

    async fn tests_in(&self, folder: Option<PathBuf>, command: &str, status: Option<i32>) -> Option<TestResults> {
        let (folder, workspace) = (folder?, self.running.runner.settings().gate.workspace().clone());
        let (mut watched, sources): (BTreeSet<String>, Vec<ConfinedPath>) =
            self.running.read(|Goal { findings, ledger, .. }| {
                let reproducing = findings.bugs.iter().filter_map(|bug| ledger.tests_of(bug.failure.evidence));
                let product =
                    ledger.files.iter().filter(|(path, file)| !file.is_test && path.rsplit('.').next() == Some("rs"));
                (
                    reproducing.flat_map(|tests| tests.failed.clone()).collect(),
                    product.filter_map(|(path, _)| workspace.resolve(path).ok()).collect(),
                )
            });
        let read = move || {
            let tests = results_in(&folder, workspace.first_root())?;
            watched.extend(tests.failed.iter().cloned());
            Some(TestResults { texts: inline_tests(&watched, &sources), ..tests })
        };
        let tests = tokio::task::spawn_blocking(read).await.ok()??;
        // The user's own check may run a runner in a project that has no tests yet.
        let is_users = self.running.project_check().is_some_and(|check| check == command);
        (!(is_users && tests.is_empty() && status == Some(0))).then_some(tests)
    }

    /// A path as tools show it, or an address as it is.
    pub(crate) fn place_of(&self, given: &str) -> String {
        let path = self.running.runner.settings().gate.workspace().resolve(given).ok();
        path.filter(|_| !given.contains("://")).map_or_else(|| given.to_owned(), |path| path.to_string())
    }

    /// The files that its evidence is tied to.
    pub(super) fn concerns(&self, goal: &Goal) -> Scope {
        if let GoalRole::Worker(id) = &self.role { goal.plan.concerns(id) } else { Scope::everything() }
    }

    fn record(&self, proof: Proof, output: &str) -> EvidenceId {
        let id = self.running.change(|goal| {
            let concerns = self.concerns(goal);
            goal.ledger.record(proof, output, concerns)
        });
        *self.notes.lock().latest_evidence.insert(id)
    }
}

fn record_edit(goal: &mut Goal, edit: Edit) {
    goal.findings.note_edit(&edit);
    goal.ledger.record_edit(edit);
}
