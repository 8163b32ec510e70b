//! What is recorded before a turn's first request: the system message as things are now, and the user's message.

use std::sync::Arc;

use helve_providers::{Message, Role};
use helve_text_calls::render_tagged;

use super::context::TurnContext;
use super::user_message::Composed;
use super::{instructions, room};
use crate::history::today;
use crate::intent::Intent;
use crate::window::{CHARS_PER_TOKEN, chars_in, chars_of};
use crate::{EventKind, Halt, Record, TurnEnd, UserMessage, examples, project_facts, prompt};

/// Starts a turn with a new message.
pub(crate) async fn begin(cx: &mut TurnContext<'_>, message: UserMessage, intent: &Intent) -> Result<(), Halt> {
    announce(cx);
    refresh_skills(cx);
    add_message(cx, message, intent).await.map(drop)
}

/// Starts a turn that goes on from where the last one ended. `asks_model` is false if a plan is
/// waiting for review.
pub(crate) async fn resume(cx: &mut TurnContext<'_>, asks_model: bool) {
    announce(cx);
    if asks_model && cx.state.memory.ends_with_reply() {
        cx.state.note("[Your reply was cut off. Go on.]");
    }
    refresh_skills(cx);
    take_over(cx).await;
    cx.totals.is_recorded = true;
}

/// Goes on in the middle of a conversation, perhaps as another agent.
pub(crate) async fn take_over(cx: &mut TurnContext<'_>) {
    if let Some(record) = system_record(cx).await {
        cx.state.record(record);
    }
    record_agent(cx);
}

/// The old text stays where it is, which keeps the service's cache.
fn refresh_skills(cx: &mut TurnContext<'_>) {
    for skill in &Arc::clone(&cx.shared.skills).skills {
        if cx.state.memory.has_outdated(skill) {
            let text = render_tagged("skill", "", &skill.instructions(None, cx.room(0)));
            cx.state.note(format!("[The skill {} has been edited. Follow only this text of it.]\n{text}", skill.name));
            cx.state.record(Record::skill(skill));
        }
    }
}

pub(super) fn announce(cx: &TurnContext<'_>) {
    let model = &cx.role.model;
    let provider = model.service().provider().name.clone();
    if cx.role.effort.is_some() && !model.takes_effort() {
        cx.io.events.warn_once(format!("{provider} has no setting for effort, so none is sent."));
    }
    cx.io.events.emit(EventKind::TurnStarted { provider, model: model.name().to_owned() });
}

/// Returns how many characters it added. The message is recorded only once it is known to fit, or it would block the
/// conversation for good.
pub(super) async fn add_message(cx: &mut TurnContext<'_>, message: UserMessage, intent: &Intent) -> Result<u64, Halt> {
    let system = system_record(cx).await;
    let opening_chars = match &system {
        Some(Record::Opening { messages, .. }) => messages.iter().map(chars_in).sum(),
        _ => 0,
    };
    let Composed { content, words, mentions, excerpts, loaded } =
        Composed::of(cx, &message, intent, opening_chars).await;
    if cx.io.stop.is_cancelled() {
        return Err(Halt::interrupted());
    }
    let UserMessage { text, images, .. } = message;
    let sent = Message { images, ..Message::new(Role::User, content) };
    let new_chars = opening_chars + chars_in(&sent);
    // A new system message may be longer or shorter, so it counts before room is made.
    let (system, opening) = match system {
        Some(Record::Opening { .. }) => (None, system),
        system => (system, None),
    };
    if let Some(system) = system {
        cx.state.record(system);
    }
    make_fit(cx, new_chars).await?;

    let turn = cx.shared.id.clone();
    let user = Record::User {
        turn: turn.clone(),
        text,
        content: (*sent.content).into(),
        words,
        images: sent.images,
        mentions,
    };
    opening.into_iter().chain([user]).chain(loaded).for_each(|record| cx.state.record(record));
    cx.totals.is_recorded = true;
    cx.io.events.emit(EventKind::MessageKept { number: cx.state.messages().count(), turn });
    record_agent(cx);
    cx.record_reads(excerpts);
    Ok(new_chars)
}

/// Adds the messages that the user has sent since the turn began. Only the primary agent gets them.
pub(super) async fn add_interjections(cx: &mut TurnContext<'_>) {
    while let Some(message) = cx.io.driver.take_message(&|message| can_join(cx, message)) {
        cx.io.events.emit(EventKind::Interjection { text: message.text.clone() });
        let Composed { content, words, mentions, excerpts, .. } = Composed::of(cx, &message, &Intent::Plain, 0).await;
        let UserMessage { text, images, .. } = message;
        cx.state.record(Record::Interjection { text, content: content.into(), words, images, mentions });
        cx.record_reads(excerpts);
    }
}

/// A message that is for another agent, or that would crowd out the job, waits for a turn of its own.
fn can_join(cx: &TurnContext<'_>, message: &UserMessage) -> bool {
    !cx.role.is_subagent()
        && matches!(Intent::addressed(message, &cx.settings.agents), Ok(Intent::Plain))
        && chars_of(&message.text, &message.images) <= cx.window().size * CHARS_PER_TOKEN / 4
}

fn record_agent(cx: &mut TurnContext<'_>) {
    let name = &cx.role.agent.name;
    let is_primary = !cx.role.is_subagent() && cx.role.supervisor.is_none();
    if is_primary && (cx.state.agent() != name || cx.settings.agent != *name) {
        cx.settings.agent.clone_from(name);
        cx.shared.environment.choose_agent(name);
        cx.io.events.speak_as(name);
        cx.state.record(Record::Agent { name: name.clone() });
        cx.io.events.emit(EventKind::AgentChanged { name: name.clone() });
    }
}

async fn make_fit(cx: &mut TurnContext<'_>, new_chars: u64) -> Result<(), Halt> {
    let context = cx.state.memory.context(new_chars, cx.role.model.context_size());
    if context.fits() {
        Ok(())
    } else if cx.state.memory.items.list().is_empty() {
        let advice = "Shorten the message or AGENTS.md, or save a long text as a file and name that.";
        Err(Halt(TurnEnd::ContextLimit, format!("The first request does not fit. {advice}\n{}", context.describe())))
    } else {
        room::make(cx, Some(new_chars)).await.map(drop)
    }
}

/// `None` if the system message can stay as it is, which keeps the service's cache.
async fn system_record(cx: &TurnContext<'_>) -> Option<Record> {
    let TurnContext { role, settings, shared, .. } = cx;
    let memory = &cx.state.memory;
    // About half of the window. It must not depend on how full that is, or the message would change each turn.
    let room = usize::try_from(role.model.context_size().tokens.saturating_mul(2)).unwrap_or(usize::MAX);
    let instructions = &instructions::of_project(cx, room).await;
    let date = memory.start_date.clone().unwrap_or_else(today);
    let earlier = Some(memory.items.opening()).filter(|opening| !opening.is_empty());
    let examples = match earlier {
        Some(_) => memory.items.examples().to_vec(),
        None => examples::for_agent(role.model.profile(), role.gate.registry(), role.is_subagent()),
    };
    let is_small = role.is_small();
    let facts =
        if earlier.is_some() || is_small { memory.facts.clone() } else { project_facts::describe(&role.gate).await };
    // A small model gets its skills beside the request.
    let skills = &prompt::skill_list(role, cx.io, shared.skills.for_model().filter(|_| !is_small));
    let render = |groups: &[(String, String)]| {
        prompt::System { role, settings, date: &date, facts: &facts, examples: &examples, skills, instructions, groups }
            .render()
    };
    let mut groups = role.gate.registry().groups_on_demand();
    let (content, project) = render(&groups);
    let Some(earlier) = earlier else {
        let project = project.map(|project| Message::new(Role::User, project));
        let messages = std::iter::once(Message::new(Role::System, content)).chain(examples).chain(project).collect();
        return Some(Record::Opening { messages, date, facts });
    };
    let sent =
        (earlier[0].content.to_string(), earlier.get(1 + examples.len()).map(|project| project.content.to_string()));
    // A server that was added in this conversation has been described in it, and needs no line.
    groups.retain(|(name, _)| !memory.groups.contains(name) || sent.0.contains(&format!("\n- {name}: ")));
    ((&sent.0, &sent.1) != (&content, &project) && sent != render(&groups))
        .then_some(Record::System { content, project })
}
