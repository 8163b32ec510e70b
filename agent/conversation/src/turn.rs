//! One turn: ask the model, run its calls, return their results, and go on until it answers.

mod arguments;
mod begin;
mod calls;
mod check;
mod delegation;
mod groups;
mod intent;
mod listen;
mod narrow;
mod nudge;
mod plan;
mod repeats;
mod spending;
mod supervision;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use helve_gate::Gate;
use helve_text_calls::{Malformed, Reply, render_result};
use helve_tools::skills::Catalog;
use helve_tools::{DIALOGUE_GROUP, SKILLS_GROUP};
use helve_workspace::TurnId;

pub(crate) use self::calls::ShownCall;
use self::check::Checks;
pub(crate) use self::intent::Intent;
pub(crate) use self::intent::subagent_in;
use self::nudge::Nudge;
use self::repeats::Repeats;
use self::spending::Spending;
use crate::agents::PLAN;
use crate::halt::Halt;
use crate::role::Role;
use crate::state::State;
use crate::totals::TurnTotals;
use crate::turn_io::TurnIo;
use crate::{Environment, EventKind, Record, Request, Settings, TurnEnd, UserMessage};

const MAX_BAD_REPLIES: u32 = 3;

/// What a turn has in common with its subagents' turns.
#[derive(Clone)]
pub(crate) struct Shared {
    /// All of their writes are undone together.
    pub(crate) id: TurnId,
    pub(crate) environment: Arc<dyn Environment>,
    skills: Arc<Catalog>,
    subagents_started: Arc<AtomicUsize>,
}

impl Shared {
    /// Takes the tools that would be of no use out of `settings`.
    pub(crate) fn new(environment: &Arc<dyn Environment>, settings: &mut Settings, io: &TurnIo) -> Self {
        let skills = Arc::new(Catalog::read(settings.gate.workspace(), settings.gate.policy()));
        skills.warnings.iter().for_each(|warning| io.events.warn_once(warning.clone()));
        let has_skills = skills.for_model().next().is_some();
        let is_attended = settings.is_attended;
        settings.gate = settings.gate.offering(move |spec| match spec.group.as_str() {
            DIALOGUE_GROUP => is_attended,
            SKILLS_GROUP => has_skills,
            _ => true,
        });
        Self { id: TurnId::fresh(), environment: Arc::clone(environment), skills, subagents_started: Arc::default() }
    }
}

pub(crate) struct Turn<'a> {
    shared: Shared,
    settings: Settings,
    role: Role,
    state: &'a mut State,
    io: &'a TurnIo,
    totals: &'a mut TurnTotals,
    spending: Spending,
    repeats: Repeats,
    checks: Checks,
    nudge: Nudge,
}

/// With no `request`, the last turn goes on from where it ended.
pub(crate) async fn run(
    environment: &Arc<dyn Environment>,
    mut settings: Settings,
    state: &mut State,
    io: &TurnIo,
    request: Option<Request>,
    totals: &mut TurnTotals,
) -> Result<String, Halt> {
    let mut shared = Shared::new(environment, &mut settings, io);
    let intent;
    (shared.id, intent) = match &request {
        Some(request) => (shared.id, Intent::of(request, &settings.agents, &shared.skills, &state.memory, io)?),
        None => intent::unanswered(state)?,
    };
    if let Intent::Answered(answer) = intent {
        return Ok(answer);
    }
    let name = if matches!(intent, Intent::Plan(_)) { PLAN } else { &settings.agent };
    let agent = settings.agents.primary(name).map_err(Halt::failed)?;
    io.events.speak_as(&agent.name);
    let role = Role::primary(agent, &settings, &**environment, io).await?;
    Turn::new(shared, settings, role, state, io, totals).take(request.map(|request| request.message), &intent).await
}

impl<'a> Turn<'a> {
    pub(crate) fn new(
        shared: Shared,
        settings: Settings,
        role: Role,
        state: &'a mut State,
        io: &'a TurnIo,
        totals: &'a mut TurnTotals,
    ) -> Self {
        settings.dependency_folders.iter().for_each(|folder| state.memory.readable.grant(folder));
        let spending = Spending::new(settings.limits.token_budget, state.memory.chars);
        let (repeats, checks, nudge) = Default::default();
        Self { shared, settings, role, state, io, totals, spending, repeats, checks, nudge }
    }

    pub(crate) async fn take(mut self, message: Option<UserMessage>, request: &Intent) -> Result<String, Halt> {
        self.announce();
        match message {
            Some(message) => self.begin(message, request).await?,
            None => self.resume().await,
        }
        let answer = match request {
            Intent::Plan(_) => self.plan().await,
            Intent::Delegated { agent, message } => self.delegate_for_user(agent, message).await,
            _ => self.answer().await,
        };
        self.settle();
        answer
    }

    fn settle(&mut self) {
        self.totals.tokens += self.spending.total();
        self.totals.context = Some(self.state.memory.context(0, self.role.model.context_size()));
    }

    async fn answer(&mut self) -> Result<String, Halt> {
        let max_steps = self.settings.limits.max_steps;
        let mut bad_replies = 0;
        for step in 1..=max_steps {
            self.look_in().await?;
            let reply = match self.step(step).await {
                // The service may know better than our count that it does not fit.
                Err(Halt(TurnEnd::ContextLimit, _)) if self.make_room().await? => continue,
                reply => reply?,
            };
            let Some(reply) = reply else {
                self.end_step()?;
                continue;
            };
            if let Some(malformed) = reply.malformed {
                bad_replies += 1;
                self.send_back(&malformed, bad_replies)?;
                self.remind_of_request();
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
        let steps = helve_wording::count(max_steps as usize, "step", "steps");
        Err(Halt(TurnEnd::StepLimit, format!("Stopped at the limit of {steps}. {advice}")))
    }

    async fn step(&mut self, step: u32) -> Result<Option<Reply>, Halt> {
        let (context, spent) = (self.state.memory.context(0, self.role.model.context_size()), self.spending.total());
        context.check()?;
        self.spending.count_request(self.state.memory.chars)?;
        self.io.events.emit(EventKind::StepStarted { step, context });
        let reply = self.listen().await;
        self.role
            .supervisor
            .iter()
            .for_each(|supervisor| supervisor.spend(self.spending.total().saturating_sub(spent)));
        reply
    }

    fn send_back(&mut self, malformed: &Malformed, bad_replies: u32) -> Result<(), Halt> {
        let problem = malformed.problem();
        self.io.events.emit(EventKind::ReplyMalformed { problem: problem.to_owned() });
        for tool in &malformed.tools {
            if self.changes_files(tool) {
                self.totals.account.record_failure(tool, "", problem);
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
        self.role.gate.registry().spec(tool).is_ok_and(|spec| spec.hints.destructive && !spec.hints.open_world)
    }

    /// For Helve's own calls, which are under the agent's rules but need not be among its tools.
    fn own_gate(&self) -> Gate {
        self.settings.gate.with_policy(self.role.gate.policy().clone())
    }

    /// How long a result may be, if `extra_chars` come before it.
    fn room(&self, extra_chars: usize) -> usize {
        self.state.memory.room(extra_chars as u64, self.role.model.context_size())
    }
}
