//! A conversation as any ACP editor can show it.

mod options;
mod permission;

use std::sync::Arc;

use agent_client_protocol::v1::schema::{
    AvailableCommand, AvailableCommandsUpdate, ClientCapabilities, ContentChunk, Notice, NoticeSeverity, SessionId,
    SessionNotification, SessionUpdate, StopReason, ToolCall, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields,
    ToolKind, UsageUpdate,
};
use anyhow::{Result, anyhow};
use futures::FutureExt;
use futures::future::BoxFuture;
use helve_conversation::{ContextUse, EventKind, Level, Mention, SlashCommand, TurnEnd, slash_commands};
use helve_gate::{Decision, Proposal, Status, printable};
use helve_host::Host;
use helve_tools::skills::Catalog;
use serde_json::Value;

pub(crate) use self::options::{config_options, set_option};
use self::permission::Asker;
use crate::client::Client;
use crate::prompt::fenced;
use crate::session::View;

/// Each update replaces a call's content, so only this much of a command's output is sent again.
const LIVE_OUTPUT_BYTES: usize = 4000;

pub(crate) struct StandardView {
    asker: Asker,
    takes_notices: bool,
    brings_servers: bool,
    running_call: Option<RunningCall>,
    /// A model has the turn, so its answer has been streamed.
    has_model: bool,
}

struct RunningCall {
    id: String,
    output: String,
}

impl StandardView {
    pub(crate) fn new(client: Client, id: &str, capabilities: &ClientCapabilities, brings_servers: bool) -> Self {
        let takes_forms = capabilities.elicitation.as_ref().is_some_and(|modes| modes.form.is_some());
        Self {
            asker: Asker { client, session: SessionId::new(id), takes_forms },
            takes_notices: capabilities.session.as_ref().is_some_and(|session| session.notices.is_some()),
            brings_servers,
            running_call: None,
            has_model: false,
        }
    }

    fn update(&self, update: SessionUpdate) {
        self.asker.client.notify(SessionNotification::new(self.asker.session.clone(), update));
    }

    fn say(&self, text: String) {
        self.update(SessionUpdate::AgentMessageChunk(ContentChunk::new(text.into())));
    }

    fn notice(&self, level: Level, message: &str) {
        if self.takes_notices {
            let severity = if level == Level::Warning { NoticeSeverity::Warning } else { NoticeSeverity::Info };
            self.update(SessionUpdate::Notice(Notice::new(severity, message)));
        } else {
            self.say(format!("\n\n> {}\n\n", message.replace('\n', "\n> ")));
        }
    }

    fn show_usage(&self, context: ContextUse) {
        self.update(SessionUpdate::UsageUpdate(UsageUpdate::new(context.tokens, context.size)));
    }

    fn start_call(&mut self, number: u64, tool: &str, subject: &str, arguments: Value) {
        let id = format!("call-{number}");
        let title = format!("{tool} {:.200}", printable(subject.lines().next().unwrap_or_default()));
        let call = ToolCall::new(id.clone(), title.trim_end()).kind(kind_of(tool)).status(ToolCallStatus::InProgress);
        self.update(SessionUpdate::ToolCall(call.raw_input(arguments)));
        self.running_call = Some(RunningCall { id, output: String::new() });
    }

    fn show_output(&mut self, text: &str) {
        let Some(RunningCall { id, output }) = &mut self.running_call else { return };
        output.push_str(text);
        output.drain(..output.ceil_char_boundary(output.len().saturating_sub(LIVE_OUTPUT_BYTES)));
        let update = ToolCallUpdate::new(id.clone(), ToolCallUpdateFields::new().content(vec![fenced(output).into()]));
        self.update(SessionUpdate::ToolCallUpdate(update));
    }

    fn end_call(&mut self, status: Status, result: &str) {
        let Some(RunningCall { id, .. }) = self.running_call.take() else { return };
        let status = if status == Status::Done { ToolCallStatus::Completed } else { ToolCallStatus::Failed };
        let fields = ToolCallUpdateFields::new().status(status).content(vec![fenced(result).into()]);
        self.update(SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(id, fields)));
    }
}

impl View for StandardView {
    fn introduce(&mut self, host: &Host) {
        let gate = host.gate_under(&host.config(&drop).unwrap_or_default());
        let commands = slash_commands(&Catalog::read(gate.workspace(), gate.policy())).into_iter();
        let commands = commands.map(|SlashCommand { name, description, .. }| AvailableCommand::new(name, description));
        self.update(SessionUpdate::AvailableCommandsUpdate(AvailableCommandsUpdate::new(commands.collect())));
        if self.brings_servers {
            self.notice(Level::Info, "Helve does not connect to the editor's MCP servers.");
        }
    }

    fn replay(&mut self, events: Vec<EventKind>) {
        for event in events {
            match event {
                EventKind::Message { text } => {
                    self.update(SessionUpdate::UserMessageChunk(ContentChunk::new(text.into())));
                }
                EventKind::TurnEnded { .. } | EventKind::Mention(_) => {}
                event => self.show(event),
            }
        }
    }

    fn show(&mut self, event: EventKind) {
        match event {
            EventKind::Message { .. } => self.has_model = false,
            EventKind::TurnStarted { .. } => self.has_model = true,
            EventKind::Mention(Mention { path, is_attached: false, summary }) => {
                self.notice(Level::Warning, &format!("@{path} was not attached: {summary}"));
            }
            EventKind::StepStarted { context, .. } => self.show_usage(context),
            EventKind::Text { text } => self.say(text),
            EventKind::Reasoning { text } => {
                self.update(SessionUpdate::AgentThoughtChunk(ContentChunk::new(text.into())));
            }
            EventKind::TextRetracted => self.say("\n\n(That was the model's reasoning.)\n\n".to_owned()),
            EventKind::ReplyMalformed { problem } => self.notice(Level::Info, &format!("Malformed reply: {problem}")),
            EventKind::CallStarted { call, tool, subject, arguments } => {
                self.start_call(call, &tool, &subject, arguments.into());
            }
            EventKind::CallOutput { text, .. } => self.show_output(&text),
            EventKind::CallEnded { status, result, .. } => self.end_call(status, &result),
            EventKind::Notice { level, message } => self.notice(level, &message),
            EventKind::TurnEnded { end, message, context, .. } => {
                context.inspect(|context| self.show_usage(*context));
                match end {
                    TurnEnd::Answered if !self.has_model => self.say(message),
                    TurnEnd::Answered | TurnEnd::Interrupted | TurnEnd::Failed | TurnEnd::KeyRefused => {}
                    _ => self.notice(Level::Warning, &message),
                }
            }
            _ => {}
        }
    }

    fn ask(&mut self, proposal: Arc<Proposal>) -> BoxFuture<'static, Decision> {
        // What is asked outside a call, such as whether to restore a file, is a call of its own to the editor.
        let call = self.running_call.as_ref().map_or_else(|| proposal.job.to_string(), |call| call.id.clone());
        self.asker.clone().decide(call, proposal).boxed()
    }

    fn failure(&self, message: &str) -> Result<StopReason> {
        Err(anyhow!("{message}"))
    }
}

/// It only chooses an icon.
fn kind_of(tool: &str) -> ToolKind {
    match tool {
        "read_file" | "list_files" | "load_skill" => ToolKind::Read,
        "write_file" | "edit_file" | "propose_code_fix" => ToolKind::Edit,
        "delete_file" => ToolKind::Delete,
        "move_file" => ToolKind::Move,
        "search" => ToolKind::Search,
        "run_command" | "check" => ToolKind::Execute,
        _ => ToolKind::Other,
    }
}
