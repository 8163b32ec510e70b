//! What the agent may do unasked, what it has changed, and what it has left running.

use std::fmt::Write;

use anyhow::{Result, bail};
use helve_conversation::{Environment, NO_BACKGROUND_COMMANDS, NO_GRANTS, changes_of};
use helve_gate::{ApprovalMode, ListedGrant, RunningCommand};
use helve_session::{Content, Tone};
use helve_wording::backticks_around;

use super::App;
use super::pickers::Pick;
use crate::list::Choice;

/// Drawing more would hold up the screen.
const MAX_DIFF_BYTES: usize = 500_000;

impl App {
    pub(super) fn next_mode(&self) -> Pick {
        let current = ApprovalMode::of(self.environment().allowed());
        let later = ApprovalMode::ALL.into_iter().skip_while(|mode| *mode != current).nth(1);
        Pick::Mode(later.unwrap_or(ApprovalMode::Ask))
    }

    pub(super) fn pick_mode(&mut self) {
        let choices = ApprovalMode::ALL.map(|mode| Choice::new(mode.title(), mode.description(), Pick::Mode(mode)));
        self.pick("Approvals", choices.into(), Some(Pick::Mode(ApprovalMode::of(self.environment().allowed()))));
    }

    pub(super) fn pick_grant(&mut self) -> Result<()> {
        let grants = self.host().grants().list(Some(&self.chat.open.id))?;
        if grants.is_empty() {
            self.tell(Tone::Info, NO_GRANTS);
        } else {
            let choice =
                |ListedGrant { id, what, scope }| Choice::new(&what, scope, Pick::Revoke { id, what: what.clone() });
            self.pick("Approvals that are kept. Pick one to revoke it", grants.into_iter().map(choice).collect(), None);
        }
        Ok(())
    }

    pub(super) fn pick_background_command(&mut self) {
        let choice = |RunningCommand { id, command, is_sandboxed }: &RunningCommand| {
            Choice::new(command, if *is_sandboxed { "in the sandbox" } else { "" }, Pick::Stop(*id))
        };
        if self.background.is_empty() {
            self.tell(Tone::Info, NO_BACKGROUND_COMMANDS);
        } else {
            self.pick("In the background. Pick one to stop it", self.background.iter().map(choice).collect(), None);
        }
    }

    /// `words` choose between the latest turn that changed files and the whole chat.
    pub(super) fn show_diff(&mut self, words: &str) -> Result<()> {
        let gate = self.host().gate_without_settings();
        let mut turns = self.chat.transcript.turns();
        turns.retain(|turn| gate.undo().is_some_and(|store| store.has(turn)));
        let (turns, heading) = match words {
            "" | "turn" => (&turns[turns.len().saturating_sub(1)..], "Since before the last turn that changed files:"),
            "chat" | "all" => (&turns[..], "Since this chat began:"),
            _ => bail!("/diff shows the last turn's changes, and /diff chat all of this chat's."),
        };
        let diffs = changes_of(&gate, turns)?;
        if diffs.is_empty() {
            self.tell(Tone::Info, "No file differs from how it was.");
            return Ok(());
        }
        let mut text = heading.to_owned();
        for (index, diff) in diffs.iter().enumerate() {
            if text.len() + diff.len() > MAX_DIFF_BYTES {
                let _ = write!(text, "\n\nThat is all that fits. {} more are not shown.", diffs.len() - index);
                break;
            }
            let _ = write!(text, "\n\n{0}diff\n{diff}{0}", backticks_around(diff, 3));
        }
        self.chat.transcript.push(Content::Reply { text, is_streaming: false });
        Ok(())
    }
}
