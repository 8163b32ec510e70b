use helve_gate::{CommandChanges, Outcome};

use crate::halt::Halt;
use crate::state::State;
use crate::turn_io::TurnIo;
use crate::{Account, ContextUse, EventKind, Record, TurnEnd};

/// What a turn has done and cost, however it ends.
#[derive(Default)]
pub(crate) struct TurnTotals {
    pub(crate) account: Account,
    pub(crate) tokens: u64,
    /// The user's message has gone into the conversation.
    pub(crate) is_recorded: bool,
    pub(crate) context: Option<ContextUse>,
}

impl TurnTotals {
    /// Makes a subagent's or a worker's work part of this turn.
    pub(crate) fn absorb(&mut self, account: &Account, transcript: Record, state: &mut State) {
        self.account.absorb(account);
        for file in &account.changed {
            self.save_change(&file.path, state);
        }
        state.record(transcript);
    }

    /// Counts the command that a call ran, if it ran one, and adds what that changed.
    pub(crate) fn add_command(&mut self, outcome: &Outcome, state: &mut State) {
        self.account.commands += u32::from(outcome.ran_command);
        self.account.watched_commands += u32::from(outcome.ran_command && !outcome.command_changes.has_gaps);
        self.add_command_changes(&outcome.command_changes, state);
    }

    pub(crate) fn add_command_changes(&mut self, changes: &CommandChanges, state: &mut State) {
        for file in &changes.files {
            self.account.record_write(file, "");
            self.save_change(&file.path.to_string(), state);
        }
        self.account.more_changed += u32::try_from(changes.unlisted).unwrap_or_default();
    }

    /// Saves the turn's changes to `path` so far, in case the turn never ends.
    pub(crate) fn save_change(&self, path: &str, state: &mut State) {
        if let Some(file) = self.account.changed.iter().find(|file| file.path == path) {
            state.record(Record::Changed(file.clone()));
        }
    }

    /// Records and tells how the turn ended.
    pub(crate) fn conclude(&self, result: &Result<String, Halt>, state: &mut State, io: &TurnIo) {
        let (end, message) = match result {
            Ok(answer) => (TurnEnd::Answered, answer.clone()),
            Err(Halt(end, message)) => (*end, message.clone()),
        };
        let account = self.account.clone();
        let tokens = self.tokens;
        let context = self.context;
        log::info!(
            "turn: {end:?}, {tokens} tokens, changed {}, Helve {}",
            account.changed.len(),
            env!("CARGO_PKG_VERSION")
        );
        if self.is_recorded {
            let message = if end == TurnEnd::Answered { String::new() } else { message.clone() };
            state.record(Record::TurnEnded { end, message, account: account.clone(), tokens, context });
        }
        io.events.emit(EventKind::TurnEnded { end, message, account, tokens, context });
    }
}
