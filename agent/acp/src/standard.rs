//! A conversation as any ACP editor can show it.

mod options;
mod permission;

use std::collections::BTreeMap;
use std::sync::Arc;

use agent_client_protocol::v1::schema::{
    AvailableCommand, AvailableCommandInput, AvailableCommandsUpdate, ClientCapabilities, ConfigOptionUpdate,
    ContentChunk, Notice, NoticeSeverity, Plan, PlanEntry, PlanEntryPriority, PlanEntryStatus, SessionId,
    SessionNotification, SessionUpdate, ToolCall, ToolCallLocation, ToolCallStatus, ToolCallUpdate,
    ToolCallUpdateFields, ToolKind, UnstructuredCommandInput, UsageUpdate,
};
use futures::FutureExt;
use futures::future::BoxFuture;
use helve_conversation::{
    ContextUse, EventKind, GoalStatus, Level, Mention, SlashCommand, Standing, StatusRow, TurnEnd,
};
use helve_gate::{Decision, Review, Status, Todo, TodoStatus, printable};
use helve_host::{AgentEnvironment, Host};
use helve_session::{Approval, Snapshot, Update};
use helve_wording::keep_end;
use serde_json::{Value, json};

pub(crate) use self::options::{EFFORT, MODEL, config_options, set_option};
use self::permission::{Asker, diff_of};
use crate::chat::View;
use crate::client::Client;
use crate::prompt::fenced;

/// Each update replaces a call's content, so only this much of a command's output is sent again.
const LIVE_OUTPUT_BYTES: usize = 4000;

pub(crate) struct StandardView {
    asker: Asker,
    environment: Arc<AgentEnvironment>,
    takes_notices: bool,
    /// The latest output of each, by its number.
    running_calls: BTreeMap<u64, String>,
    /// The turn uses a model, so its answer has been streamed.
    has_model: bool,
    /// Another viewer began the turn, so no answer to a prompt will tell this one of a failure.
    is_watching: bool,
}

impl StandardView {
    pub(crate) fn new(
        client: Client,
        id: &str,
        capabilities: &ClientCapabilities,
        environment: Arc<AgentEnvironment>,
    ) -> Self {
        let takes_forms = capabilities.elicitation.as_ref().is_some_and(|modes| modes.form.is_some());
        Self {
            asker: Asker { client, session: SessionId::new(id), takes_forms },
            environment,
            takes_notices: capabilities.session.as_ref().is_some_and(|session| session.notices.is_some()),
            running_calls: BTreeMap::new(),
            has_model: false,
            is_watching: false,
        }
    }

    fn update(&self, update: SessionUpdate) {
        self.asker.update(update);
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

    fn start_call(&mut self, number: u64, title: String, kind: helve_gate::ToolKind, arguments: Value) {
        let call = ToolCall::new(id_of(number), title).kind(icon_of(kind)).status(ToolCallStatus::InProgress);
        let workspace = self.environment.host().workspace();
        let path = arguments["path"].as_str().and_then(|path| workspace.resolve(path).ok());
        let line = arguments["start_line"].as_u64().and_then(|line| u32::try_from(line).ok());
        let locations = path.map(|path| ToolCallLocation::new(path.absolute()).line(line)).into_iter().collect();
        self.update(SessionUpdate::ToolCall(call.locations(locations).raw_input(arguments)));
        self.running_calls.insert(number, String::new());
    }

    fn show_output(&mut self, number: u64, text: &str) {
        let Some(output) = self.running_calls.get_mut(&number) else { return };
        output.push_str(text);
        keep_end(output, LIVE_OUTPUT_BYTES);
        let update =
            ToolCallUpdate::new(id_of(number), ToolCallUpdateFields::new().content(vec![fenced(output).into()]));
        self.update(SessionUpdate::ToolCallUpdate(update));
    }

    fn end_call(&mut self, number: u64, status: Status, result: &str, changes: &[Arc<Review>]) {
        self.running_calls.remove(&number);
        let status = if status == Status::Done { ToolCallStatus::Completed } else { ToolCallStatus::Failed };
        let content: Vec<_> = changes.iter().map(|change| diff_of(change)).chain([fenced(result).into()]).collect();
        let fields = ToolCallUpdateFields::new().status(status).content(content);
        self.update(SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(id_of(number), fields)));
    }

    fn show_options(&self) {
        let Asker { client, session, .. } = self.asker.clone();
        let environment = Arc::clone(&self.environment);
        tokio::spawn(async move {
            let update = ConfigOptionUpdate::new(config_options(&environment).await);
            client.notify(SessionNotification::new(session, SessionUpdate::ConfigOptionUpdate(update)));
        });
    }

    fn show_event(&mut self, event: EventKind) {
        match event {
            EventKind::Message { .. } => self.has_model = false,
            EventKind::TurnStarted { .. } => self.has_model = true,
            EventKind::Mention(Mention { path, is_attached: false, summary }) => {
                self.notice(Level::Warning, &format!("@{path} was not attached: {summary}"));
            }
            EventKind::StepStarted { context, .. } | EventKind::ContextChanged { context } => self.show_usage(context),
            EventKind::Text { text } => self.say(text),
            EventKind::Reasoning { text } => {
                self.update(SessionUpdate::AgentThoughtChunk(ContentChunk::new(text.into())));
            }
            EventKind::TextRetracted => self.say("\n\n(That was the model's reasoning.)\n\n".to_owned()),
            EventKind::ReplyMalformed { problem } => self.notice(Level::Info, &format!("Malformed reply: {problem}")),
            EventKind::CallStarted { call, tool, kind, subject, arguments, .. } => {
                self.start_call(call, title_of(&tool, &subject), kind, arguments.into());
            }
            EventKind::CallOutput { call, text } => self.show_output(call, &text),
            EventKind::Subagent { call, event, .. } => {
                if let EventKind::CallStarted { tool, subject, .. } = event.innermost() {
                    self.show_output(call, &format!("{}\n", title_of(tool, subject)));
                }
            }
            EventKind::CallEnded { call, status, result, changes, .. } => {
                self.end_call(call, status, &result, &changes);
            }
            EventKind::AgentChanged { .. } => self.show_options(),
            EventKind::Goal { board } => self.update(SessionUpdate::Plan(plan_of(&board))),
            EventKind::Todos { todos } => {
                self.update(SessionUpdate::Plan(Plan::new(todos.into_iter().map(plan_entry).collect())));
            }
            EventKind::Retrying { message, .. } => self.notice(Level::Warning, &message),
            EventKind::Notice { level, message } => self.notice(level, &message),
            EventKind::TurnEnded { end, message, context, .. } => {
                context.inspect(|context| self.show_usage(*context));
                let was_watching = std::mem::take(&mut self.is_watching);
                match end {
                    TurnEnd::Failed | TurnEnd::KeyRefused if was_watching => self.notice(Level::Warning, &message),
                    TurnEnd::Answered if !self.has_model => self.say(message),
                    TurnEnd::Answered | TurnEnd::Interrupted | TurnEnd::Failed | TurnEnd::KeyRefused => {}
                    _ => self.notice(Level::Warning, &message),
                }
            }
            _ => {}
        }
    }
}

impl View for StandardView {
    fn start(&mut self, Snapshot { events, .. }: Snapshot) {
        for event in Arc::unwrap_or_clone(events) {
            match event {
                EventKind::Message { text } | EventKind::Interjection { text } => self.show(Update::Said(text)),
                EventKind::TurnEnded { .. } => self.is_watching = false,
                EventKind::Mention(_) | EventKind::AgentChanged { .. } => {}
                event => self.show_event(event),
            }
        }
    }

    fn show(&mut self, update: Update) {
        match update {
            Update::Event(event) => self.show_event(Arc::unwrap_or_clone(event).kind),
            Update::Said(text) if !text.is_empty() => {
                self.is_watching = true;
                self.update(SessionUpdate::UserMessageChunk(ContentChunk::new(text.into())));
            }
            Update::Decided(report) => self.notice(Level::Info, &report),
            Update::Options { .. } => self.show_options(),
            _ => {}
        }
    }

    fn ask(&self, Approval { id, proposal, .. }: &Approval) -> BoxFuture<'static, Decision> {
        let (asker, proposal) = (self.asker.clone(), Arc::clone(proposal));
        match self.running_calls.keys().next().filter(|_| proposal.caller.is_empty()) {
            Some(number) => asker.decide(id_of(*number), proposal).boxed(),
            None => asker.decide_as_call(format!("approval-{}", json!(id)), proposal).boxed(),
        }
    }
}

pub(crate) fn send_commands(client: &Client, id: &str, host: &Host) {
    let commands = host.slash_commands(&host.config_or_default()).into_iter();
    let commands = commands.map(|SlashCommand { name, description, hint, .. }| {
        // An editor sends a command that takes no input as soon as it is picked.
        let input = hint.map(|hint| AvailableCommandInput::Unstructured(UnstructuredCommandInput::new(hint)));
        AvailableCommand::new(name, description).input(input)
    });
    let update = SessionUpdate::AvailableCommandsUpdate(AvailableCommandsUpdate::new(commands.collect()));
    client.notify(SessionNotification::new(SessionId::new(id), update));
}

fn plan_of(board: &GoalStatus) -> Plan {
    let entry = |StatusRow { name, standing, detail, .. }: &StatusRow| {
        let status = match standing {
            Standing::Running => PlanEntryStatus::InProgress,
            Standing::Verified => PlanEntryStatus::Completed,
            _ => PlanEntryStatus::Pending,
        };
        PlanEntry::new(format!("{name}: {detail}").trim_end_matches([':', ' ']), PlanEntryPriority::Medium, status)
    };
    Plan::new(board.rows.iter().map(entry).collect())
}

fn plan_entry(Todo { text, status }: Todo) -> PlanEntry {
    let status = match status {
        TodoStatus::Open => PlanEntryStatus::Pending,
        TodoStatus::InProgress => PlanEntryStatus::InProgress,
        TodoStatus::Done => PlanEntryStatus::Completed,
    };
    PlanEntry::new(text, PlanEntryPriority::Medium, status)
}

fn id_of(call: u64) -> String {
    format!("call-{call}")
}

fn title_of(tool: &str, subject: &str) -> String {
    format!("{tool} {:.200}", printable(subject.lines().next().unwrap_or_default())).trim_end().to_owned()
}

fn icon_of(kind: helve_gate::ToolKind) -> ToolKind {
    use helve_gate::ToolKind as Own;
    match kind {
        Own::Read => ToolKind::Read,
        Own::Edit => ToolKind::Edit,
        Own::Delete => ToolKind::Delete,
        Own::Move => ToolKind::Move,
        Own::Search => ToolKind::Search,
        Own::Execute => ToolKind::Execute,
        Own::Fetch => ToolKind::Fetch,
        Own::Agent | Own::Worker | Own::Other => ToolKind::Other,
    }
}
