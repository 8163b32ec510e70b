//! One turn: ask the model, run its calls, return their results, and go on until it answers.

mod arguments;
mod aside;
mod calls;
mod check;
mod context;
mod delegation;
mod groups;
mod instructions;
pub(crate) mod opening;
mod repair;
mod repeats;
mod reply;
mod requests;
mod rewriting;
mod room;
mod small_model;
mod spending;
pub(crate) mod supervision;
mod unchanged;
mod user_message;

use std::sync::Arc;

use helve_text_calls::{Attempt, Malformed, Reply, ToolCall, render_result};

use self::calls::{CallRunner, FinishedCall};
use self::check::Checks;
pub(crate) use self::context::{Shared, TurnContext};
pub(crate) use self::delegation::{SubagentResult, Subagents, Subtask};
use self::instructions::FolderInstructions;
use self::repair::Repair;
use self::reply::Response;
use self::requests::Requests;
use self::small_model::Coach;
use self::small_model::afresh::{self, Rescue};
use crate::account::FailedChange;
use crate::{EventKind, Halt, Record, TurnEnd, UserMessage};

const MAX_BAD_REPLIES: u32 = 3;

pub(crate) struct Turn<'t, 'a> {
    cx: &'t mut TurnContext<'a>,
    calls: CallRunner,
    checks: Checks,
    coach: Coach,
    instructions: FolderInstructions,
    requests: Requests,
}

impl<'t, 'a> Turn<'t, 'a> {
    pub(crate) fn new(cx: &'t mut TurnContext<'a>, subagents: Option<Arc<dyn Subagents>>) -> Self {
        Self {
            cx,
            calls: CallRunner::new(subagents),
            checks: Checks::default(),
            coach: Coach::default(),
            instructions: FolderInstructions::default(),
            requests: Requests::default(),
        }
    }

    /// Goes on from the conversation as it stands, and returns the model's answer.
    pub(crate) async fn run(mut self) -> Result<String, Halt> {
        let ending = Box::pin(self.take_steps()).await;
        let answer = match afresh::rescue(self.cx, &self.coach, &ending).await {
            Err(halt @ Halt(TurnEnd::Interrupted, _)) => return Err(halt),
            Ok(None) | Err(_) => return ending,
            Ok(Some(Rescue::Answer(answer))) => answer,
            Ok(Some(Rescue::Call(call))) => {
                self.cx.state.record(Record::reply(&self.cx.role.tools.render_call(&call), "", 1));
                self.calls.allow_repeats();
                let finished = self.run_calls(vec![call], Vec::new()).await?;
                let Some(written) = finished.into_iter().find(|call| call.has_written) else { return ending };
                written.outcome.output.text
            }
        };
        self.cx.state.answer_without_model(&answer);
        if self.checks.accept(self.cx).await? { Ok(answer) } else { Box::pin(self.take_steps()).await }
    }

    async fn take_steps(&mut self) -> Result<String, Halt> {
        let max_steps = self.cx.settings.limits.max_steps;
        let mut bad_replies = 0;
        for step in 1..=max_steps {
            if let Some(answer) = supervision::before_step(self.cx)? {
                return Ok(answer);
            }
            opening::add_interjections(self.cx).await;
            self.instructions.add_new(self.cx).await;
            let (response, has_made_room) =
                self.requests.send(self.cx, step, self.coach.take_grammar().as_deref()).await?;
            if has_made_room {
                self.calls.allow_repeats();
                // A summary may have replaced those that the model was given.
                self.instructions = FolderInstructions::default();
            }
            match response {
                Response::MissingTool { name, outcome } => self.calls.end_step_without(self.cx, &name, &outcome)?,
                Response::Reply(Reply { malformed: Some(malformed), attempts, .. }) if attempts.is_empty() => {
                    bad_replies += 1;
                    self.send_back(&malformed, bad_replies)?;
                }
                Response::Reply(Reply { calls, attempts, text, .. }) if calls.is_empty() && attempts.is_empty() => {
                    bad_replies = 0;
                    if self.coach.accepts(self.cx, &text) && self.checks.accept(self.cx).await? {
                        return Ok(text);
                    }
                }
                Response::Reply(Reply { calls, attempts, .. }) => {
                    bad_replies = 0;
                    self.run_calls(calls, attempts).await?;
                    self.coach.after_calls(self.cx);
                }
            }
        }
        let steps = helve_wording::count(max_steps as usize, "step", "steps");
        let advice = "Raise it with --max-steps or `maxToolSteps`, or tell the agent to go on.";
        Err(Halt(TurnEnd::StepLimit, format!("Stopped at the limit of {steps}. {advice}")))
    }

    /// For a new message. If it asks a small model to fix a bug, Helve takes the steps itself.
    pub(crate) async fn repair_or_run(mut self) -> Result<String, Halt> {
        let request = self.cx.state.messages().last().map_or_else(String::new, |(_, text)| text.to_owned());
        let answer = match repair::attempt(self.cx, &request).await? {
            Repair::NotNeeded => return self.run().await,
            Repair::NotPossible { command } => {
                self.checks.require(command);
                return self.run().await;
            }
            Repair::Fixed { answer, command } => {
                self.checks.after_passing(self.cx, &command);
                answer
            }
            Repair::Failed { answer } => answer,
        };
        self.cx.state.answer_without_model(&answer);
        if self.checks.accept(self.cx).await? { Ok(answer) } else { self.run().await }
    }

    /// For `@agent task`. The subagent's report is the answer, unless the check then fails.
    pub(crate) async fn delegate(mut self, agent: &str, task: &UserMessage) -> Result<String, Halt> {
        let (call, report) = self.calls.delegate_for_user(self.cx, agent, task).await?;
        self.observe(&call);
        self.cx.state.answer_without_model(&report);
        if self.checks.accept(self.cx).await? { Ok(report) } else { self.run().await }
    }

    async fn run_calls(&mut self, mut calls: Vec<ToolCall>, attempts: Vec<Attempt>) -> Result<Vec<FinishedCall>, Halt> {
        let count = calls.len() + attempts.len();
        for call in &mut calls {
            if let Err(halt) = small_model::dictation::use_exact_text(self.cx, call).await {
                (0..count).for_each(|_| self.cx.state.record(Record::call_never_run()));
                return Err(halt);
            }
        }
        let finished = self.calls.run(self.cx, calls.into_iter().map(Ok).chain(attempts).collect()).await?;
        for call in &finished {
            self.observe(call);
        }
        Ok(finished)
    }

    fn observe(&mut self, call: &FinishedCall) {
        self.checks.observe(self.cx, call);
        self.coach.observe(self.cx, call);
    }

    /// Tells the model why nothing in its reply ran. `count` is how many such replies have come in a row.
    fn send_back(&mut self, malformed: &Malformed, count: u32) -> Result<(), Halt> {
        let problem = malformed.problem();
        self.cx.io.events.emit(EventKind::ReplyMalformed { problem: problem.to_owned() });
        let changes: Vec<_> = malformed.tools.iter().filter(|tool| self.cx.changes_files(tool)).collect();
        for tool in changes {
            self.cx.totals.account.record_failure(FailedChange::new(tool, "", problem));
        }
        self.cx.state.note(render_result(&format!("Error: Nothing was run. {}", malformed.reason)));
        if count == MAX_BAD_REPLIES {
            let advice = "Try again, or use a stronger model.";
            let message = format!("Stopped after {count} malformed replies in a row. The last: {problem} {advice}");
            return Err(Halt(TurnEnd::BadReplies, message));
        }
        self.coach.after_malformed_reply(self.cx, malformed);
        Ok(())
    }
}
