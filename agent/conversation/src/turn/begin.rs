//! The start of a turn: the system message as things are now, and the user's message with what it attaches.

use helve_gate::{Caller, Excerpt};
use helve_providers::{Message, ModelProfile, Role};
use helve_text_calls::render_tagged;
use helve_tools::skills::{Catalog, Skill};
use helve_workspace::{ConfinedPath, EntryKind, TurnId};
use serde_json::json;

use super::Turn;
use crate::context::chars_in;
use crate::halt::Halt;
use crate::session::Door;
use crate::slash::{DEBUG, Slash};
use crate::state::{Memory, State};
use crate::{EventKind, Level, Mention, Record, TurnEnd, UserMessage, mentions, prompt, slash_commands};

const DEBUGGER_GROUP: &str = "debugger";
const MAX_MENTIONS: usize = 100;

/// What a message of the form `/name` comes to.
pub(super) enum Request<'a> {
    None,
    Load(&'a Skill),
    Answered(String),
}

pub(super) fn requested_skill<'a>(
    text: &str,
    skills: &'a Catalog,
    memory: &Memory,
    door: &Door,
) -> Result<Request<'a>, Halt> {
    let Some(Slash { name, rest }) = Slash::parse(text) else { return Ok(Request::None) };
    match skills.find(name) {
        _ if name == DEBUG && rest.is_empty() => {
            return Err(Halt::failed("Describe the bug after /debug: what to run, what should happen, and what does."));
        }
        _ if name == DEBUG => {}
        Some(skill) if !memory.skills.contains_key(name) => return Ok(Request::Load(skill)),
        Some(_) if rest.is_empty() => return Ok(Request::Answered(format!("The skill {name} is already loaded."))),
        Some(_) => door
            .events
            .emit(EventKind::Notice { level: Level::Info, message: format!("The skill {name} is already loaded.") }),
        None => {
            let names: Vec<String> = slash_commands(skills).into_iter().map(|command| command.name).collect();
            let unknown = format!("There is no command or skill /{name}. There are: /{}.", names.join(", /"));
            if rest.is_empty() {
                return Err(Halt::failed(unknown));
            }
            // It may be a sentence that starts with a folder, such as /tmp.
            door.events.warn(format!("{unknown} The message goes to the model as it is."));
        }
    }
    Ok(Request::None)
}

pub(super) fn unanswered_turn(state: &State) -> Result<TurnId, Halt> {
    let is_answered = state.records().iter().rev().find_map(|record| match record {
        Record::TurnEnded { end, .. } => Some(*end == TurnEnd::Answered),
        Record::User { .. } => Some(false),
        _ => None,
    });
    let last = state.messages().last().filter(|_| is_answered == Some(false));
    last.map(|(turn, _)| turn.clone()).ok_or_else(|| Halt::failed("There is nothing to retry. Send a message."))
}

impl Turn<'_> {
    pub(super) fn announce(&self) {
        let (events, model) = (&self.door.events, &self.model);
        let provider = model.service().provider().name.clone();
        if self.settings.effort.is_some() && !model.takes_effort() {
            events.warn_once(format!("{provider} has no setting for effort, so none is sent."));
        }
        events.emit(EventKind::TurnStarted { provider, model: model.name().to_owned() });
    }

    pub(super) fn resume(&mut self) {
        if self.state.memory.messages.last().is_some_and(|message| message.role == Role::Assistant) {
            self.state.record(Record::Note { content: "[Your reply was cut off. Go on.]".to_owned() });
        }
        self.tally.is_recorded = true;
    }

    pub(super) async fn begin(
        &mut self,
        message: UserMessage,
        skills: &Catalog,
        skill: Option<&Skill>,
    ) -> Result<(), Halt> {
        let start = self.system_record(skills).await;
        // Nothing is recorded until the message is known to fit, or it would block the conversation for good.
        let pending_chars = match &start {
            Some(Record::Opening { messages, .. }) => messages.iter().map(chars_in).sum(),
            _ => 0,
        };
        let taken = |content: &str| usize::try_from(pending_chars).unwrap_or_default() + content.len();

        let UserMessage { text, picked, images } = message;
        // A small model takes `/name` for a path, so it is given only the request.
        let mut group = None;
        let mut content = match Slash::parse(&text)
            .filter(|slash| slash.name == DEBUG || skills.find(slash.name).is_some())
        {
            Some(Slash { name: DEBUG, rest }) => {
                let tools =
                    self.groups.0.get(DEBUGGER_GROUP).filter(|_| !self.state.memory.groups.contains(DEBUGGER_GROUP));
                group = tools.map(|_| Record::Group { name: DEBUGGER_GROUP.to_owned() });
                format!("{}{}{rest}", tools.map(|tools| format!("{tools}\n\n")).unwrap_or_default(), prompt::DEBUGGING)
            }
            Some(Slash { name, rest: "" }) => format!("Follow the skill {name}."),
            Some(Slash { name, rest }) => format!("Following the skill {name} above: {rest}"),
            None => text.clone() + &self.skills_not_yet_listed(skills),
        };
        if let Some(skill) = skill {
            let instructions = render_tagged("skill", "", &skill.instructions(self.room(taken(&content))));
            content = format!("{instructions}\n\n{content}");
        }
        let (mut excerpts, mut mentions) = (Vec::new(), Vec::new());
        for (index, mention) in mentions::find(&text, &picked).into_iter().enumerate() {
            if index == MAX_MENTIONS {
                self.door.events.warn(format!("Only the first {MAX_MENTIONS} mentions are attached."));
                break;
            }
            let (mention, attachment, excerpt) = self.attach(mention, self.room(taken(&content))).await;
            self.door.events.emit(EventKind::Mention(mention.clone()));
            mentions.push(mention);
            content.extend(["\n\n", &attachment]);
            excerpts.extend(excerpt);
        }
        if self.door.stop.is_cancelled() {
            return Err(Halt::interrupted());
        }
        let message = Message { images, ..Message::new(Role::User, content) };
        self.check_fit(pending_chars + chars_in(&message))?;

        let user =
            Record::User { turn: self.id.clone(), text, content: message.content, images: message.images, mentions };
        let loaded = skill.map(|skill| Record::Skill { name: skill.name.clone(), folder: skill.folder.clone() });
        start.into_iter().chain([user]).chain(loaded).chain(group).for_each(|record| self.state.record(record));
        self.tally.is_recorded = true;
        self.door.events.emit(EventKind::MessageKept { number: self.state.messages().count(), turn: self.id.clone() });
        self.record_reads(excerpts);
        Ok(())
    }

    /// Only a small model is told of skills beside a request.
    fn skills_not_yet_listed(&self, skills: &Catalog) -> String {
        let list = if self.model.profile() == ModelProfile::Small { prompt::skill_list(skills) } else { String::new() };
        let is_listed = self.state.memory.messages.iter().any(|message| message.content.contains(&list));
        if is_listed { String::new() } else { list }
    }

    fn check_fit(&self, new_chars: u64) -> Result<(), Halt> {
        let memory = &self.state.memory;
        let context = memory.context(new_chars, self.model.context_size());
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
    async fn system_record(&self, skills: &Catalog) -> Option<Record> {
        let (gate, memory) = (&self.settings.gate, &self.state.memory);
        // About half of the window. It must not depend on how full that is, or the message would change each turn.
        let room = usize::try_from(self.model.context_size().tokens.saturating_mul(2)).unwrap_or(usize::MAX);
        let instructions = prompt::instructions(gate, self.door, room).await;
        let date = memory.start_date.clone().unwrap_or_else(prompt::today);
        let profile = self.model.profile();
        let examples =
            memory.messages.get(1..memory.opening).map_or_else(|| prompt::examples(profile, skills), <[_]>::to_vec);
        let content =
            prompt::System { gate, profile, date: &date, examples: &examples, skills, instructions: &instructions }
                .render();
        match memory.messages.first() {
            None => Some(Record::Opening { date, messages: prompt::opening(content, examples) }),
            Some(system) => (system.content != content).then_some(Record::System { content }),
        }
    }

    /// A mention is read through the gate like any call, so the same rules hold for it.
    async fn attach(&self, mention: &str, room: usize) -> (Mention, String, Option<Excerpt>) {
        let kind_of =
            |path: &str| self.settings.gate.workspace().resolve(path).as_ref().map(ConfinedPath::kind).ok()?.ok();
        // `..` and `.` are punctuation here, unless they are all there is.
        let existing = mentions::readings(mention)
            .find(|path| kind_of(path).is_some() && (!path.ends_with("/.") || *path == mention));
        let path = existing.or_else(|| mentions::readings(mention).last()).unwrap_or(mention);
        let tool = if kind_of(path) == Some(EntryKind::Folder) { "list_files" } else { "read_file" };
        let caller = Caller { result_room: Some(room), ..self.caller() };
        let arguments = [("path".to_owned(), path.into())].into_iter().collect();
        let outcome = self.settings.gate.call(caller, tool, arguments, &self.door.stop).await;

        let (is_attached, output) = (!outcome.is_error(), outcome.output);
        let is_cut = output.excerpt.as_ref().is_some_and(|excerpt| excerpt.lines.end < excerpt.total_lines);
        let mut summary = if is_cut { format!("the first {}", output.summary) } else { output.summary };
        if let Ok(file) = self.settings.gate.workspace().resolve(path)
            && let Some(Err(_)) = self.door.stop.run_until_cancelled(self.settings.gate.check_saved(&file)).await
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
