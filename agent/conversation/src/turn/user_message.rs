//! The user's message as the model gets it: worded for its command, and with what it attaches.

use helve_gate::{Caller, DEBUGGER_GROUP, Excerpt, Tool, arguments_of};
use helve_text_calls::render_tagged;
use helve_tools::{ListFiles, ReadFile};
use helve_workspace::EntryKind;
use serde_json::json;

use super::context::TurnContext;
use super::{groups, small_model};
use crate::intent::{Intent, subagent_in};
use crate::{EventKind, Mention, Record, UserMessage, mentions};

const DEBUGGING: &str = include_str!("../prompt/debugging.txt");
const MAX_MENTIONS: usize = 100;

#[derive(Default)]
pub(super) struct Composed {
    pub(super) content: String,
    /// Where the attached files start, if there are any.
    pub(super) words: Option<usize>,
    pub(super) mentions: Vec<Mention>,
    /// What the attachments show of files.
    pub(super) excerpts: Vec<Excerpt>,
    /// The record of the skill or the group of tools that the content holds.
    pub(super) loaded: Option<Record>,
}

impl Composed {
    /// `chars_before` is the size of what will be recorded before it.
    pub(super) async fn of(cx: &TurnContext<'_>, message: &UserMessage, intent: &Intent, chars_before: u64) -> Self {
        let room_after = |text: &str| cx.room(usize::try_from(chars_before).unwrap_or_default() + text.len());
        let (content, loaded) = reword(cx, &message.text, intent, room_after(&message.text));
        let mut composed = Self { content, loaded, ..Self::default() };
        if !message.images.is_empty() {
            cx.io.events.emit(EventKind::ImagesAttached { count: message.images.len() });
        }
        if let Some(piped) = &message.piped {
            let summary = helve_wording::count(piped.lines().count(), "line", "lines");
            let mention = Mention { path: "stdin".to_owned(), is_attached: true, summary };
            composed.add(cx, mention, &render_tagged("attached", " from=\"stdin\"", piped));
        }
        let has_mentions = !matches!(intent, Intent::Task | Intent::Delegated { .. });
        let found = if has_mentions { mentions::find(&message.text, &message.picked) } else { Vec::new() };
        cx.role.gate.policy().tokens.hide(&mut composed.content);
        let words = composed.content.len();
        for mention in found.iter().take(MAX_MENTIONS) {
            match subagent_in(mention, &message.picked, &cx.settings.agents) {
                Some(agent) => {
                    composed.content.extend(["\n\n[@", agent, " is a subagent. Call delegate to give it a task.]"]);
                }
                None => composed.attach(cx, mention, room_after(&composed.content)).await,
            }
        }
        if found.len() > MAX_MENTIONS {
            cx.io.events.warn(format!("Only the first {MAX_MENTIONS} mentions are attached."));
        }
        composed.words = (composed.content.len() > words).then_some(words);
        composed
    }

    /// A mention is read through the gate like any call, so the same rules hold for it.
    async fn attach(&mut self, cx: &TurnContext<'_>, mention: &str, room: usize) {
        let workspace = cx.role.gate.workspace();
        let kind_of = |path: &str| workspace.resolve(path).ok()?.kind().ok();
        // `..` and `.` are punctuation here, unless they are all there is.
        let existing = mentions::paths_in(mention)
            .find(|path| kind_of(path).is_some() && (!path.ends_with("/.") || *path == mention));
        let path = existing.or_else(|| mentions::readings(mention).last()).unwrap_or(mention);
        let tool = if kind_of(path) == Some(EntryKind::Folder) { ListFiles::NAME } else { ReadFile::NAME };
        // The user asked for the file, and not for an outline of it.
        let caller = Caller { result_room: Some(room), view_room: None, ..cx.caller() };
        let arguments = arguments_of([("path", path.into())]);
        let outcome = cx.own_gate().call(caller, tool, arguments, &cx.io.stop).await;

        let is_attached = !outcome.is_error();
        let output = outcome.output;
        let is_cut = output.excerpt.as_ref().is_some_and(|excerpt| excerpt.lines.end < excerpt.total_lines);
        let mut summary = if is_cut { format!("the first {}", output.summary) } else { output.summary };
        if let Ok(file) = workspace.resolve(path)
            && let Some(Err(_)) = cx.io.stop.run_until_cancelled(cx.role.gate.check_saved(&file)).await
        {
            summary.push_str(", as last saved");
        }
        let text = if is_attached {
            self.excerpts.extend(output.excerpt);
            render_tagged("attached", &format!(" path={}", json!(path)), &output.text)
        } else {
            format!("[@{path} was not attached: {}]", output.text)
        };
        self.add(cx, Mention { path: path.to_owned(), is_attached, summary }, &text);
    }

    fn add(&mut self, cx: &TurnContext<'_>, mention: Mention, text: &str) {
        cx.io.events.emit(EventKind::Mention(mention.clone()));
        self.mentions.push(mention);
        self.content.extend(["\n\n", text]);
    }
}

/// The model never sees `/name`, since a small one takes that for a path. `room` is for a skill's instructions.
fn reword(cx: &TurnContext<'_>, text: &str, intent: &Intent, room: usize) -> (String, Option<Record>) {
    match intent {
        Intent::Debug(bug) => match groups::description_if_new(cx, DEBUGGER_GROUP) {
            Some(tools) => {
                (format!("{tools}\n\n{DEBUGGING}{bug}"), Some(Record::Group { name: DEBUGGER_GROUP.into() }))
            }
            None => (format!("{DEBUGGING}{bug}"), None),
        },
        Intent::Skill { name, rest } => {
            let request = match rest.as_str() {
                "" => format!("Follow the skill {name}."),
                rest => format!("Following the skill {name} above: {rest}"),
            };
            let is_loaded = cx.state.memory.skills.contains_key(name);
            let Some(skill) = cx.shared.skills.find(name).filter(|skill| !is_loaded || skill.takes_arguments()) else {
                return (request, None);
            };
            let instructions = render_tagged("skill", "", &skill.instructions(Some(rest), room));
            (format!("{instructions}\n\n{request}"), Some(Record::skill(skill)))
        }
        Intent::Reworded(request) => (request.clone(), None),
        Intent::Plan(request) => (format!("Make a plan for this: {request}"), None),
        _ => (text.to_owned() + &small_model::skills_for(cx, text), None),
    }
}
