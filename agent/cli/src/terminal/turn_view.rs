//! Shows a turn of `helve run`: streamed text, a row for each call, a spinner in between, and the account.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};

use helve_conversation::{Account, ContextUse, EventKind, Level, Mention, TurnEnd};
use helve_gate::{Status, printable};
use helve_session::{Text, Tone, account};

use super::goal_view::GoalView;
use super::spinner::Spinner;
use super::style::{BAD, CAUTION, PLAIN, QUIET, paint};
use super::{note, print, rows, write_note};

pub(crate) struct TurnView {
    /// Stderr is a terminal, so text is shown as it streams. A log gets whole replies and no spinner.
    is_live: bool,
    spinner: Spinner,
    goal: GoalView,
    model: String,
    /// The tool and subject of each running call, by its number after those of the calls that it is inside.
    calls: BTreeMap<Vec<u64>, (String, String)>,
    /// Blank space that is shown only if more text follows it. `None` until a reply has shown some text.
    held_space: Option<String>,
    is_mid_line: bool,
    /// The latest reply, if it had no call.
    final_reply: Option<String>,
    /// As of the latest step, if there has been one.
    context: Option<ContextUse>,
}

impl TurnView {
    pub(crate) fn new() -> Self {
        let mut spinner = Spinner::default();
        spinner.start("Looking for the model");
        Self {
            is_live: io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb"),
            spinner,
            goal: GoalView::default(),
            model: String::new(),
            calls: BTreeMap::new(),
            held_space: None,
            is_mid_line: false,
            final_reply: None,
            context: None,
        }
    }

    pub(crate) fn animate(&mut self) {
        if self.is_live && self.spinner.is_due() {
            self.end_line();
            self.spinner.draw();
        }
    }

    pub(crate) fn show(&mut self, event: &EventKind) -> io::Result<()> {
        match event {
            EventKind::TurnStarted { provider, model } => {
                self.model.clone_from(model);
                self.line(&paint(QUIET, &format!("{model} on {provider}")));
            }
            EventKind::Mention(Mention { path, is_attached, summary }) => {
                self.line(&rows::call(
                    &format!("@{path}"),
                    "",
                    if *is_attached { Status::Done } else { Status::Refused },
                    summary,
                ));
            }
            EventKind::StepStarted { step, context } => self.start_step(*step, *context),
            EventKind::Text { text } if self.is_live => self.stream(text),
            EventKind::Reasoning { .. } => self.spinner.start("Thinking"),
            EventKind::TextRetracted if self.held_space.take().is_some() => {
                self.line(&paint(QUIET, "(That was the model's reasoning.)"));
            }
            EventKind::WritingCall { tool } => self.spinner.start(&format!("Preparing {tool}")),
            EventKind::ReplyEnded { text, is_final } => {
                self.spinner.stop();
                self.held_space = None;
                match text.as_str() {
                    _ if *is_final && !self.goal.is_running() => self.final_reply = Some(text.clone()),
                    "" => {}
                    _ if self.is_live => {}
                    text => self.line(&paint(PLAIN, text)),
                }
            }
            EventKind::ReplyMalformed { problem } => {
                self.line(&paint(CAUTION, &format!("✗ Malformed reply: {problem}")));
            }
            EventKind::CallStarted { .. } | EventKind::CallEnded { .. } | EventKind::Subagent { .. } => {
                self.show_call(Vec::new(), "", event);
            }
            EventKind::Goal { board } => self.goal.new_lines(board).iter().for_each(|line| self.line(line)),
            EventKind::AgentChanged { name } => self.line(&paint(QUIET, &format!("Agent: {name}"))),
            EventKind::CallOutput { text, .. } => self.show_output(text),
            EventKind::ApprovalRequested { .. } => {
                self.spinner.stop();
                self.end_line();
                // That reply may be the plan that is to be approved.
                self.show_earlier_reply();
            }
            EventKind::Notice { level, message } => {
                self.line(&paint(if *level == Level::Warning { CAUTION } else { QUIET }, message));
            }
            EventKind::Retrying { message, .. } => self.line(&paint(CAUTION, message)),
            EventKind::TurnEnded { end, message, account, tokens, .. } => {
                return self.conclude(*end, message, account, *tokens);
            }
            EventKind::Message { .. }
            | EventKind::MessageKept { .. }
            | EventKind::MessageUnsent
            | EventKind::ImagesAttached { .. }
            | EventKind::Interjection { .. }
            | EventKind::Todos { .. }
            | EventKind::ContextChanged { .. }
            | EventKind::Text { .. }
            | EventKind::TextRetracted
            | EventKind::ApprovalClosed { .. }
            | EventKind::Undone { .. }
            | EventKind::Rewound { .. } => {}
        }
        Ok(())
    }

    /// Of a subagent, only the calls and warnings are shown, indented and with its name.
    fn show_call(&mut self, mut path: Vec<u64>, agent: &str, event: &EventKind) {
        let label = if path.is_empty() { String::new() } else { format!("{}{agent}: ", "  ".repeat(path.len())) };
        match event {
            EventKind::Subagent { call, name, event } => {
                // With `@agent` the primary agent takes no step, but the account must still be shown.
                if let EventKind::StepStarted { context, .. } = **event {
                    self.context.get_or_insert(context);
                }
                path.push(*call);
                self.show_call(path, name, event);
            }
            EventKind::CallStarted { call, tool, subject, .. } => {
                path.push(*call);
                self.calls.insert(path, (tool.clone(), subject.clone()));
                self.spin_for_call();
            }
            EventKind::CallEnded { call, status, summary, .. } => {
                path.push(*call);
                let (tool, subject) = self.calls.remove(&path).unwrap_or_default();
                self.spinner.stop();
                self.line(&format!("{}{}", paint(QUIET, &label), rows::call(&tool, &subject, *status, summary)));
                self.spin_for_call();
            }
            EventKind::Notice { level: Level::Warning, message } | EventKind::Retrying { message, .. } => {
                self.line(&paint(CAUTION, &(label + message)));
            }
            _ => {}
        }
    }

    fn spin_for_call(&mut self) {
        if let Some((tool, subject)) = self.calls.values().next_back() {
            self.spinner.start(&format!("{tool} {}", rows::first_line(subject)));
        }
    }

    /// Shows a reply that had no call, once it is clear that it was not the answer.
    fn show_earlier_reply(&mut self) {
        if let Some(earlier) = self.final_reply.take().filter(|_| !self.is_live) {
            self.line(&paint(PLAIN, &earlier));
        }
    }

    fn start_step(&mut self, step: u32, context: ContextUse) {
        let ContextUse { tokens, percent, .. } = context;
        self.show_earlier_reply();
        if !self.is_live {
            self.line(&paint(QUIET, &format!("Step {step}: {tokens} tokens, {percent}% of the context")));
        }
        self.spinner.start(&format!("Waiting for {} ({tokens} tokens, {percent}% of the context)", self.model));
        self.context = Some(context);
    }

    fn show_output(&mut self, text: &str) {
        let text = anstream::adapter::strip_str(text).to_string().replace('\r', "");
        self.spinner.stop();
        let mut shown = String::new();
        for line in text.split_inclusive('\n') {
            shown.extend([if self.is_mid_line { "" } else { "  │ " }, line]);
            self.is_mid_line = !line.ends_with('\n');
        }
        write_note(&paint(QUIET, &shown));
        if !self.is_mid_line {
            self.spin_for_call();
        }
    }

    fn conclude(&mut self, end: TurnEnd, message: &str, account: &Account, tokens: u64) -> io::Result<()> {
        self.spinner.stop();
        self.end_line();
        let mut printed = Ok(());
        match account::outcome(end, message) {
            // The answer has just been streamed to the same screen.
            None if self.is_live && self.final_reply.is_some() && io::stdout().is_terminal() => {}
            None => printed = print(&printable(&message.replace("\r\n", "\n"))),
            Some(Text { tone: Tone::Error, text }) => note(&format!("{} {}", paint(BAD, "error:"), printable(&text))),
            Some(Text { text, .. }) => note(&paint(CAUTION, &text)),
        }
        if let Some(context) = self.context {
            let cost = paint(QUIET, &account::cost(end, tokens, context));
            note(&format!("\n{}\n{cost}", helve_tui::print::account(account)));
        }
        printed
    }

    fn stream(&mut self, text: &str) {
        let text = text.replace('\r', "");
        let words = text.trim_end();
        if words.is_empty() {
            self.held_space.iter_mut().for_each(|space| space.push_str(&text));
            return;
        }
        self.spinner.stop();
        match self.held_space.replace(text[words.len()..].to_owned()) {
            Some(space) if self.is_mid_line => write_note(&printable(&format!("{space}{words}"))),
            _ => write_note(&printable(words.trim_start())),
        }
        self.is_mid_line = true;
    }

    fn line(&mut self, line: &str) {
        self.spinner.erase();
        self.end_line();
        note(line);
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.is_mid_line) {
            note("");
        }
    }
}
