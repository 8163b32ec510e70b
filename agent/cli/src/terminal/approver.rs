//! Asks for approval on the terminal, one diff at a time.

use std::io::{self, BufRead, IsTerminal};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{Approver, Decision, Detail, Offer, Proposal};
use helve_process::platform;
use helve_tui::external_editor;
use parking_lot::Mutex;
use tokio::task::JoinHandle;

use super::style::{CAUTION, QUIET, STRONG, paint};
use super::{note, rows, write_note};

/// Beyond this many, rows that came during a question are dropped.
const MAX_HELD_ROWS: usize = 200;
const KEYBOARD_POLLING: Duration = Duration::from_millis(15);

#[derive(Default)]
pub(crate) struct TerminalApprover {
    /// Held for the length of a question. Others queue for it, and calls that need no approval go on meanwhile.
    keyboard: tokio::sync::Mutex<Keyboard>,
    /// `Some` during a question, whose diff must not scroll away.
    held_rows: Mutex<Option<Vec<String>>>,
}

impl TerminalApprover {
    pub(crate) fn if_attended() -> Option<Arc<Self>> {
        io::stdin().is_terminal().then(Arc::default)
    }

    pub(crate) fn note_between_questions(&self, row: String) {
        match &mut *self.held_rows.lock() {
            Some(held) if held.len() < MAX_HELD_ROWS => held.push(row),
            Some(_) => {}
            None => note(&row),
        }
    }

    async fn ask(&self, proposal: &Proposal) -> Decision {
        let mut keyboard = self.keyboard.lock().await;
        let mut question = OpenQuestion::new(self);
        keyboard.discard_typed();
        show(&format!("{}\n", rows::proposal(proposal)));
        let mut rule: Option<String> = None;
        let decision = loop {
            let offered = proposal.offer.as_ref().map(|offer| keys_for(offer, rule.as_deref()));
            let (word, keys) = match &proposal.detail {
                Detail::Question { choices } if choices.is_empty() => ("Answer:", ""),
                Detail::Question { .. } => ("Answer:", "a number, or your own words: "),
                Detail::Secret => ("Value:", "hidden, or nothing to skip it: "),
                Detail::Plan { .. } => ("Approve?", "[y]es, [n]o, [e]dit, or type what to change: "),
                _ => ("Accept?", offered.as_ref().map_or("[y]es, [n]o, or type why not: ", |(_, keys)| keys)),
            };
            if let Some((meaning, _)) = &offered {
                show(&format!("{}\n", paint(QUIET, meaning)));
            }
            show(&format!("{} {}", paint(STRONG, word), paint(QUIET, keys)));
            let is_secret = matches!(proposal.detail, Detail::Secret);
            let Some(line) = (if is_secret { keyboard.read_secret().await } else { keyboard.read_line().await }) else {
                show("\n");
                break Decision::Reject(String::new());
            };
            if let (Detail::Plan { plan }, "e" | "edit") = (&proposal.detail, line.trim()) {
                match external_editor::edit("plan.md", plan).await {
                    Ok(edited) if edited.trim() != plan.trim() => break Decision::Amend(edited),
                    Ok(_) => show("The plan is unchanged.\n"),
                    Err(error) => show(&format!("{}\n", paint(CAUTION, &error.to_string()))),
                }
            } else if let (Some(offer @ Offer { can_edit: true, .. }), "e" | "edit") = (&proposal.offer, line.trim()) {
                rule = Some(edit_rule(rule.as_deref().unwrap_or(&offer.rule), &mut keyboard).await);
            } else if let Some(decision) = Decision::of_typed(&line, proposal, rule.clone()) {
                break decision;
            }
        };
        question.is_answered = true;
        decision
    }
}

impl Approver for TerminalApprover {
    fn decide(&self, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision> {
        async move { self.ask(&proposal).await }.boxed()
    }
}

/// What keeping the approval would mean, and the keys to answer with.
fn keys_for(offer: &Offer, own_rule: Option<&str>) -> (String, String) {
    let rule = offer.in_words(own_rule, "`");
    let edit = if offer.can_edit { "[e]dit the rule, " } else { "" };
    let meaning =
        format!("[c] keeps a rule {}, and [a] always in this workspace:\n{rule} {}.", offer.short_scope, offer.meaning);
    (meaning, format!("[y]es, [c], [a], [n]o, {edit}or type why not: "))
}

/// An empty line keeps a rule as it is.
async fn edit_rule(rules: &str, keyboard: &mut Keyboard) -> String {
    let mut edited = Vec::new();
    for rule in rules.lines() {
        show(&format!("{} ", paint(STRONG, &format!("Rule in place of `{rule}`:"))));
        let typed = keyboard.read_line().await.filter(|line| !line.trim().is_empty());
        edited.push(typed.as_deref().unwrap_or(rule).trim().to_owned());
    }
    edited.join("\n")
}

/// A question goes to the person even when stderr goes to a log.
fn show(text: &str) {
    if !io::stderr().is_terminal()
        && let Ok(terminal) = std::fs::OpenOptions::new().write(true).open(platform::TERMINAL_DEVICE)
    {
        let _ = io::Write::write_all(&mut anstream::AutoStream::auto(terminal), text.as_bytes());
    }
    write_note(text);
}

struct OpenQuestion<'a> {
    approver: &'a TerminalApprover,
    is_answered: bool,
}

impl<'a> OpenQuestion<'a> {
    fn new(approver: &'a TerminalApprover) -> Self {
        *approver.held_rows.lock() = Some(Vec::new());
        Self { approver, is_answered: false }
    }
}

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        if !self.is_answered {
            show(&format!("\n{}\n", paint(CAUTION, "Withdrawn.")));
        }
        self.approver.held_rows.lock().take().into_iter().flatten().for_each(|row| note(&row));
    }
}

/// Reads stdin only while a question is open, so that Helve can run in the background and takes no input meant for another program.
#[derive(Default)]
struct Keyboard {
    /// A read cannot be cancelled, so it starts only when there is a line. It may still outlive its question.
    reading: Option<JoinHandle<Option<String>>>,
}

impl Keyboard {
    /// Input typed before a question appeared must not answer it.
    fn discard_typed(&mut self) {
        self.reading.take_if(|reading| reading.is_finished());
        platform::discard_typed_input();
    }

    /// `None` also while the read for an earlier question goes on, since that would show what is typed.
    async fn read_secret(&mut self) -> Option<String> {
        if self.reading.is_some() {
            return None;
        }
        let secret = self.reading.insert(tokio::task::spawn_blocking(|| rpassword::read_password().ok())).await;
        self.reading = None;
        secret.ok().flatten()
    }

    /// `None` at the end of input. It is empty if the line may have been meant for an earlier question.
    async fn read_line(&mut self) -> Option<String> {
        let read = || {
            let mut line = Vec::new();
            let length = io::stdin().lock().read_until(b'\n', &mut line).ok()?;
            (length > 0).then(|| String::from_utf8_lossy(&line).into_owned())
        };
        let is_left_over = self.reading.is_some();
        while !is_left_over && platform::read_would_wait() {
            tokio::time::sleep(KEYBOARD_POLLING).await;
        }
        let line = self.reading.get_or_insert_with(|| tokio::task::spawn_blocking(read)).await;
        self.reading = None;
        if is_left_over { Some(String::new()) } else { line.ok().flatten() }
    }
}
