//! One turn: ask the model, run its calls, return their results, and go on until it answers.

mod begin;
mod calls;
mod check;
mod layout;
mod listen;
mod nudge;
mod repeats;
mod spending;

use std::sync::Arc;

use helve_providers::Model;
use helve_text_calls::{Malformed, ToolSet, render_result};
use helve_tools::skills::Catalog;
use helve_tools::{DIALOGUE_GROUP, SKILLS_GROUP, ToolGroups};
use helve_workspace::TurnId;

use self::check::Checks;
use self::nudge::Nudge;
use self::repeats::Repeats;
use self::spending::Spending;
use crate::halt::Halt;
use crate::session::{Door, Tally, open_model};
use crate::state::State;
use crate::{Environment, EventKind, Record, Settings, TurnEnd, UserMessage, prompt};

const MAX_BAD_REPLIES: u32 = 3;

struct Turn<'a> {
    id: TurnId,
    environment: &'a dyn Environment,
    settings: Settings,
    model: Arc<Model>,
    tools: Arc<ToolSet>,
    groups: Arc<ToolGroups>,
    state: &'a mut State,
    door: &'a Door,
    tally: &'a mut Tally,
    spending: Spending,
    repeats: Repeats,
    checks: Checks,
    nudge: Nudge,
}

/// With no `message`, the last turn goes on from where it ended.
pub(crate) async fn run(
    environment: &dyn Environment,
    mut settings: Settings,
    state: &mut State,
    door: &Door,
    message: Option<UserMessage>,
    tally: &mut Tally,
) -> Result<String, Halt> {
    let skills = Catalog::read(settings.gate.workspace(), settings.gate.policy());
    skills.warnings.iter().for_each(|warning| door.events.warn_once(warning.clone()));
    let id = if message.is_some() { TurnId::fresh() } else { begin::unanswered_turn(state)? };
    let text = message.as_ref().map_or("", |message| &message.text);
    let skill = match begin::requested_skill(text, &skills, &state.memory, door)? {
        begin::Request::Answered(answer) => return Ok(answer),
        begin::Request::Load(skill) => Some(skill),
        begin::Request::None => None,
    };
    let has_skills = skills.for_model().next().is_some();
    settings.gate = settings.gate.offering(|spec| match spec.group.as_str() {
        DIALOGUE_GROUP => settings.is_attended,
        SKILLS_GROUP => has_skills,
        _ => true,
    });
    let mut turn = Turn {
        id,
        model: open_model(environment, door).await?,
        tools: Arc::new(prompt::tool_set(&settings.gate)),
        groups: Arc::new(prompt::groups_on_demand(&settings.gate)),
        spending: Spending::new(settings.limits.token_budget, state.memory.chars),
        repeats: Repeats::default(),
        checks: Checks::default(),
        nudge: Nudge::default(),
        environment,
        settings,
        state,
        door,
        tally,
    };
    turn.announce();
    match message {
        Some(message) => turn.begin(message, &skills, skill).await?,
        None => turn.resume(),
    }
    let answer = turn.answer().await;
    turn.tally.tokens = turn.spending.total();
    turn.tally.context = Some(turn.state.memory.context(0, turn.model.context_size()));
    answer
}

impl Turn<'_> {
    async fn answer(&mut self) -> Result<String, Halt> {
        let max_steps = self.settings.limits.max_steps;
        let mut bad_replies = 0;
        for step in 1..=max_steps {
            let context = self.state.memory.context(0, self.model.context_size());
            context.check()?;
            self.spending.count_request(self.state.memory.chars)?;
            self.door.events.emit(EventKind::StepStarted { step, context });
            let reply = self.listen().await?;

            if let Some(malformed) = reply.malformed {
                bad_replies += 1;
                self.send_back(&malformed, bad_replies)?;
                continue;
            }
            bad_replies = 0;
            if !reply.calls.is_empty() {
                self.run_calls(reply.calls).await?;
                self.remind();
            } else if !self.nudge(&reply.text) && self.may_end().await? {
                return Ok(reply.text);
            }
        }
        let advice = "Raise it with --max-steps or `maxToolSteps`, or tell the agent to go on.";
        Err(Halt(TurnEnd::StepLimit, format!("Stopped at the limit of {max_steps} steps. {advice}")))
    }

    fn send_back(&mut self, malformed: &Malformed, bad_replies: u32) -> Result<(), Halt> {
        let problem = malformed.problem();
        self.door.events.emit(EventKind::ReplyMalformed { problem: problem.to_owned() });
        for tool in &malformed.tools {
            if self.changes_files(tool) {
                self.tally.account.record_failure(tool, "", problem);
                self.nudge.has_failed_change = true;
            }
        }
        self.state
            .record(Record::Note { content: render_result(&format!("Error: Nothing was run. {}", malformed.reason)) });
        if bad_replies < MAX_BAD_REPLIES {
            return Ok(());
        }
        let advice = "Try again, or use a stronger model.";
        Err(Halt(
            TurnEnd::BadReplies,
            format!("Stopped after {MAX_BAD_REPLIES} malformed replies in a row. The last: {problem} {advice}"),
        ))
    }

    fn changes_files(&self, tool: &str) -> bool {
        self.settings.gate.registry().spec(tool).is_ok_and(|spec| spec.hints.destructive && !spec.hints.open_world)
    }

    /// How long a result may be, if `extra_chars` come before it.
    fn room(&self, extra_chars: usize) -> usize {
        self.state.memory.room(extra_chars as u64, self.model.context_size())
    }
}
