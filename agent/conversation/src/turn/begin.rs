//! The start of a turn: the system message as things are now, and the user's message with what it attaches.

use helve_gate::{Caller, Excerpt};
use helve_providers::{Message, ModelProfile, Role};
use helve_text_calls::render_tagged;
use helve_workspace::{ConfinedPath, EntryKind};
use serde_json::json;

use super::Turn;
use super::intent::{Intent, subagent_in};
use crate::context::chars_in;
use crate::halt::Halt;
use crate::{EventKind, Mention, Record, TurnEnd, UserMessage, mentions, prompt};

const DEBUGGER_GROUP: &str = "debugger";
const MAX_MENTIONS: usize = 100;

impl Turn<'_> {
    pub(super) fn announce(&self) {
        let (events, model) = (&self.io.events, &self.role.model);
        let provider = model.service().provider().name.clone();
        if self.role.effort.is_some() && !model.takes_effort() {
            events.warn_once(format!("{provider} has no setting for effort, so none is sent."));
        }
        events.emit(EventKind::TurnStarted { provider, model: model.name().to_owned() });
    }

    pub(super) async fn resume(&mut self) {
        if self.state.memory.messages.last().is_some_and(|message| message.role == Role::Assistant) {
            self.state.record(Record::Note { content: "[Your reply was cut off. Go on.]".to_owned() });
        }
        self.take_over().await;
        self.totals.is_recorded = true;
    }

    /// Goes on in the middle of a conversation, perhaps as another agent.
    pub(super) async fn take_over(&mut self) {
        if let Some(record) = self.system_record().await {
            self.state.record(record);
        }
        self.record_agent();
    }

    fn record_agent(&mut self) {
        let name = &self.role.agent.name;
        let is_primary = !self.role.is_subagent() && self.role.supervisor.is_none();
        if is_primary && (self.state.agent() != name || self.settings.agent != *name) {
            self.settings.agent.clone_from(name);
            self.shared.environment.choose_agent(name);
            self.io.events.speak_as(name);
            self.state.record(Record::Agent { name: name.clone() });
            self.io.events.emit(EventKind::AgentChanged { name: name.clone() });
        }
    }

    pub(super) async fn begin(&mut self, message: UserMessage, request: &Intent) -> Result<(), Halt> {
        let start = self.system_record().await;
        // Nothing is recorded until the message is known to fit, or it would block the conversation for good.
        let pending_chars = match &start {
            Some(Record::Opening { messages, .. }) => messages.iter().map(chars_in).sum(),
            _ => 0,
        };
        let taken = |content: &str| usize::try_from(pending_chars).unwrap_or_default() + content.len();

        let UserMessage { text, picked, images, piped } = message;
        let (mut content, loaded) = self.for_model(&text, request, taken(&text));
        let (mut excerpts, mut mentions) = (Vec::new(), Vec::new());
        if let Some(piped) = piped {
            let summary = helve_wording::count(piped.lines().count(), "line", "lines");
            let mention = Mention { path: "stdin".to_owned(), is_attached: true, summary };
            self.io.events.emit(EventKind::Mention(mention.clone()));
            mentions.push(mention);
            content.extend(["\n\n", &render_tagged("attached", " from=\"stdin\"", &piped)]);
        }
        let has_mentions = !matches!(request, Intent::Task | Intent::Delegated { .. });
        for (index, mention) in mentions::find(&text, &picked).into_iter().filter(|_| has_mentions).enumerate() {
            if index == MAX_MENTIONS {
                self.io.events.warn(format!("Only the first {MAX_MENTIONS} mentions are attached."));
                break;
            }
            if let Some(agent) = subagent_in(mention, &picked, &self.settings.agents) {
                content.extend(["\n\n[@", agent, " is a subagent. Call delegate to give it a task.]"]);
                continue;
            }
            let (mention, attachment, excerpt) = self.attach(mention, self.room(taken(&content))).await;
            self.io.events.emit(EventKind::Mention(mention.clone()));
            mentions.push(mention);
            content.extend(["\n\n", &attachment]);
            excerpts.extend(excerpt);
        }
        if self.io.stop.is_cancelled() {
            return Err(Halt::interrupted());
        }
        self.role.gate.policy().tokens.hide(&mut content);
        let message = Message { images, ..Message::new(Role::User, content) };
        self.check_fit(pending_chars + chars_in(&message))?;

        let turn = self.shared.id.clone();
        let user = Record::User {
            turn: turn.clone(),
            text,
            content: message.content.into(),
            images: message.images,
            mentions,
        };
        start.into_iter().chain([user]).chain(loaded).for_each(|record| self.state.record(record));
        self.totals.is_recorded = true;
        self.io.events.emit(EventKind::MessageKept { number: self.state.messages().count(), turn });
        self.record_agent();
        self.record_reads(excerpts);
        Ok(())
    }

    /// Also returns the record of the skill or the tools that this loads. A small model takes `/name` for a path, so
    /// it is given only the request.
    fn for_model(&self, text: &str, request: &Intent, taken_chars: usize) -> (String, Option<Record>) {
        let memory = &self.state.memory;
        match request {
            Intent::Debug(bug) => {
                let tools = self.describe_new_group(DEBUGGER_GROUP);
                let described = tools.as_ref().map(|tools| format!("{tools}\n\n")).unwrap_or_default();
                let group = tools.map(|_| Record::Group { name: DEBUGGER_GROUP.to_owned() });
                (format!("{described}{}{bug}", prompt::DEBUGGING), group)
            }
            Intent::Skill { name, rest } => {
                let order = match rest.as_str() {
                    "" => format!("Follow the skill {name}."),
                    rest => format!("Following the skill {name} above: {rest}"),
                };
                let Some(skill) = self.shared.skills.find(name).filter(|_| !memory.skills.contains_key(name)) else {
                    return (order, None);
                };
                let instructions = render_tagged("skill", "", &skill.instructions(self.room(taken_chars)));
                let loaded = Record::Skill { name: name.clone(), folder: skill.folder.clone() };
                (format!("{instructions}\n\n{order}"), Some(loaded))
            }
            Intent::Reworded(request) => (request.clone(), None),
            Intent::Plan(request) => (format!("Make a plan for this: {request}"), None),
            _ => (text.to_owned() + &self.skills_beside(text), None),
        }
    }

    /// Only a small model is told of skills beside a request: the likeliest, or else all of them, once.
    fn skills_beside(&self, request: &str) -> String {
        let (gate, skills, memory) = (&self.role.gate, &self.shared.skills, &self.state.memory);
        if self.role.model.profile() != ModelProfile::Small {
            return String::new();
        }
        let likeliest = prompt::shortlist(skills, request);
        if !likeliest.is_empty() {
            return prompt::skill_list(
                gate,
                likeliest.into_iter().filter(|skill| !memory.skills.contains_key(&skill.name)),
            );
        }
        let all = prompt::skill_list(gate, skills.for_model());
        if memory.messages.iter().any(|message| message.content.contains(&all)) { String::new() } else { all }
    }

    fn check_fit(&self, new_chars: u64) -> Result<(), Halt> {
        let memory = &self.state.memory;
        let context = memory.context(new_chars, self.role.model.context_size());
        context.check().map_err(|halt| {
            if memory.messages.len() > memory.opening {
                return halt;
            }
            let advice =
                "Shorten the message or AGENTS.md, or set a larger window with --context-size or `contextSizes`.";
            Halt(
                TurnEnd::ContextLimit,
                format!(
                    "The first request would take {} tokens, too many for a context of {}. {advice}",
                    context.tokens, context.size
                ),
            )
        })
    }

    /// `None` if the system message is as it was, which keeps the service's cache.
    async fn system_record(&self) -> Option<Record> {
        let (role, skills, memory) = (&self.role, &*self.shared.skills, &self.state.memory);
        // About half of the window. It must not depend on how full that is, or the message would change each turn.
        let room = usize::try_from(role.model.context_size().tokens.saturating_mul(2)).unwrap_or(usize::MAX);
        let instructions = &prompt::instructions(&self.own_gate(), self.io, room).await;
        let date = memory.start_date.clone().unwrap_or_else(prompt::today);
        let examples = memory.messages.get(1..memory.opening).map_or_else(|| prompt::examples_for(role), <[_]>::to_vec);
        let settings = &self.settings;
        let render = |groups: &[(String, String)]| {
            prompt::System { role, settings, date: &date, examples: &examples, skills, instructions, groups }.render()
        };
        let mut groups = role.gate.registry().groups_on_demand();
        let content = render(&groups);
        let Some(system) = memory.messages.first() else {
            return Some(Record::Opening { messages: prompt::opening(content, examples), date });
        };
        // A server that was added in this conversation has been described in it, and needs no line.
        groups.retain(|(name, _)| !memory.groups.contains(name) || system.content.contains(&format!("\n- {name}: ")));
        (*system.content != content && *system.content != render(&groups)).then_some(Record::System { content })
    }

    /// A mention is read through the gate like any call, so the same rules hold for it.
    async fn attach(&self, mention: &str, room: usize) -> (Mention, String, Option<Excerpt>) {
        let kind_of = |path: &str| self.role.gate.workspace().resolve(path).as_ref().map(ConfinedPath::kind).ok()?.ok();
        // `..` and `.` are punctuation here, unless they are all there is.
        let existing = mentions::readings(mention)
            .find(|path| kind_of(path).is_some() && (!path.ends_with("/.") || *path == mention));
        let path = existing.or_else(|| mentions::readings(mention).last()).unwrap_or(mention);
        let tool = if kind_of(path) == Some(EntryKind::Folder) { "list_files" } else { "read_file" };
        let caller = Caller { result_room: Some(room), ..self.caller() };
        let arguments = [("path".to_owned(), path.into())].into_iter().collect();
        let outcome = self.own_gate().call(caller, tool, arguments, &self.io.stop).await;

        let (is_attached, output) = (!outcome.is_error(), outcome.output);
        let is_cut = output.excerpt.as_ref().is_some_and(|excerpt| excerpt.lines.end < excerpt.total_lines);
        let mut summary = if is_cut { format!("the first {}", output.summary) } else { output.summary };
        if let Ok(file) = self.role.gate.workspace().resolve(path)
            && let Some(Err(_)) = self.io.stop.run_until_cancelled(self.role.gate.check_saved(&file)).await
        {
            summary.push_str(", as last saved");
        }
        let mention = Mention { path: path.to_owned(), is_attached, summary };
        if is_attached {
            (mention, render_tagged("attached", &format!(" path={}", json!(path)), &output.text), output.excerpt)
        } else {
            (mention, format!("[@{path} was not attached: {}]", output.text), None)
        }
    }
}
