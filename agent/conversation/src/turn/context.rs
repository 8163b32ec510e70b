//! What the parts of a turn work on.

use std::sync::Arc;

use helve_gate::{Caller, DIALOGUE_GROUP, Excerpt, Gate, SKILLS_GROUP};
use helve_tools::skills::Catalog;
use helve_workspace::TurnId;

use super::spending::Spending;
use crate::role::Role;
use crate::state::State;
use crate::totals::TurnTotals;
use crate::turn_io::TurnIo;
use crate::{ContextUse, Environment, Settings, slash};

/// What a turn has in common with its subagents' turns.
#[derive(Clone)]
pub(crate) struct Shared {
    /// All of their writes are undone together.
    pub(crate) id: TurnId,
    pub(crate) environment: Arc<dyn Environment>,
    pub(crate) skills: Arc<Catalog>,
}

impl Shared {
    /// Also takes the tools that would be of no use out of `settings`.
    pub(crate) fn new(environment: &Arc<dyn Environment>, settings: &mut Settings, io: &TurnIo) -> Self {
        let skills = Arc::new(Catalog::read(settings.gate.workspace(), settings.gate.policy()));
        skills.warnings.iter().for_each(|warning| io.events.warn_once(warning.clone()));
        for name in skills.skills.iter().map(|skill| &skill.name).filter(|name| slash::is_built_in(name)) {
            io.events.warn_once(format!(
                "/{name} is a command of Helve's, so only the model can load the skill {name}. Rename it to use it yourself."
            ));
        }
        let has_skills = skills.for_model().next().is_some();
        let is_attended = settings.is_attended;
        settings.gate = settings.gate.offering(move |spec| match spec.group.as_str() {
            DIALOGUE_GROUP => is_attended,
            SKILLS_GROUP => has_skills,
            _ => true,
        });
        Self { id: TurnId::fresh(), environment: Arc::clone(environment), skills }
    }
}

pub(crate) struct TurnContext<'a> {
    pub(crate) shared: Shared,
    pub(crate) settings: Settings,
    pub(crate) role: Role,
    pub(crate) state: &'a mut State,
    pub(crate) io: &'a TurnIo,
    pub(crate) totals: &'a mut TurnTotals,
    pub(super) spending: Spending,
}

impl<'a> TurnContext<'a> {
    pub(crate) fn new(
        shared: Shared,
        settings: Settings,
        role: Role,
        state: &'a mut State,
        io: &'a TurnIo,
        totals: &'a mut TurnTotals,
    ) -> Self {
        settings.dependency_folders.iter().for_each(|folder| state.memory.readable.grant(folder));
        let spending = Spending::new(settings.limits.token_budget, state.memory.items.chars());
        Self { shared, settings, role, state, io, totals, spending }
    }

    /// Puts what was spent, and how full the window is, into the totals.
    pub(crate) fn finish(self) {
        self.totals.tokens += self.spending.total();
        self.totals.context = Some(self.window());
    }

    /// How full the next request would make the model's window.
    pub(super) fn window(&self) -> ContextUse {
        self.state.memory.context(0, self.role.model.context_size())
    }

    /// How long a result may be, if `extra_chars` come before it.
    pub(super) fn room(&self, extra_chars: usize) -> usize {
        self.room_for_each(extra_chars, 1)
    }

    pub(super) fn room_for_each(&self, extra_chars: usize, count: usize) -> usize {
        let window = self.role.model.context_size();
        self.state.memory.room(extra_chars as u64, count, window, self.settings.limits.auto_compact)
    }

    pub(super) fn caller(&self) -> Caller {
        // A fifth of the window and at most 10,000 tokens, at the 3.5 bytes that a token of code takes.
        let view_bytes = (self.role.model.context_size().tokens / 5).min(10_000) * 7 / 2;
        Caller {
            name: if self.role.is_subagent() { format!("{} agent", self.role.agent.name) } else { String::new() },
            known_files: Some(self.state.memory.seen.known_files()),
            result_room: Some(self.room(0)),
            view_room: usize::try_from(view_bytes).ok(),
            turn: Some(self.shared.id.clone()),
            readable: self.state.memory.readable.clone(),
            ..self.io.caller(&self.settings)
        }
    }

    /// For Helve's own calls, which are under the agent's rules but need not be among its tools.
    pub(super) fn own_gate(&self) -> Gate {
        self.settings.gate.with_policy(self.role.gate.policy().clone())
    }

    /// Every text that the user typed goes through this on its way to the model.
    pub(crate) fn without_keys(&self, text: String) -> String {
        self.role.gate.policy().tokens.hidden_in(text)
    }

    /// Counts tokens that were spent outside the conversation's own requests.
    pub(super) fn spend(&mut self, tokens: u64) {
        self.spending.add(tokens);
        self.role.supervisor.iter().for_each(|supervisor| supervisor.spend(tokens));
    }

    pub(super) fn changes_files(&self, tool: &str) -> bool {
        self.role.gate.registry().spec(tool).is_ok_and(|spec| spec.hints.changes_files())
    }

    /// The model has now been shown these.
    pub(super) fn record_reads(&mut self, excerpts: impl IntoIterator<Item = Excerpt>) {
        for excerpt in excerpts {
            if let Some(record) = self.state.memory.seen.after_read(excerpt) {
                self.state.record(record);
            }
        }
    }
}
