//! What is recorded before a turn's first request: the system message as things are now, and the user's message.

use helve_providers::{Message, Role};

use super::context::TurnContext;
use super::user_message::Composed;
use crate::history::today;
use crate::intent::Intent;
use crate::items::ItemKind;
use crate::window::chars_in;
use crate::{EventKind, Halt, Record, TurnEnd, UserMessage, examples, prompt};

/// Starts a turn with a new message.
pub(crate) async fn begin(cx: &mut TurnContext<'_>, message: UserMessage, intent: &Intent) -> Result<(), Halt> {
    announce(cx);
    add_message(cx, message, intent).await
}

/// Starts a turn that goes on from where the last one ended.
pub(crate) async fn resume(cx: &mut TurnContext<'_>) {
    announce(cx);
    if cx.state.memory.items.list().last().is_some_and(|item| item.kind == ItemKind::Reply) {
        cx.state.note("[Your reply was cut off. Go on.]");
    }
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

pub(super) fn announce(cx: &TurnContext<'_>) {
    let model = &cx.role.model;
    let provider = model.service().provider().name.clone();
    if cx.role.effort.is_some() && !model.takes_effort() {
        cx.io.events.warn_once(format!("{provider} has no setting for effort, so none is sent."));
    }
    cx.io.events.emit(EventKind::TurnStarted { provider, model: model.name().to_owned() });
}

/// Nothing is recorded until the message is known to fit, or it would block the conversation for good.
pub(super) async fn add_message(cx: &mut TurnContext<'_>, message: UserMessage, intent: &Intent) -> Result<(), Halt> {
    let system = system_record(cx).await;
    let opening_chars = match &system {
        Some(Record::Opening { messages, .. }) => messages.iter().map(chars_in).sum(),
        _ => 0,
    };
    let Composed { content, mentions, excerpts, loaded } = Composed::of(cx, &message, intent, opening_chars).await;
    if cx.io.stop.is_cancelled() {
        return Err(Halt::interrupted());
    }
    let UserMessage { text, images, .. } = message;
    let sent = Message { images, ..Message::new(Role::User, content) };
    check_fit(cx, opening_chars + chars_in(&sent))?;

    let turn = cx.shared.id.clone();
    let user =
        Record::User { turn: turn.clone(), text, content: (*sent.content).into(), images: sent.images, mentions };
    system.into_iter().chain([user]).chain(loaded).for_each(|record| cx.state.record(record));
    cx.totals.is_recorded = true;
    cx.io.events.emit(EventKind::MessageKept { number: cx.state.messages().count(), turn });
    record_agent(cx);
    cx.record_reads(excerpts);
    Ok(())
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

fn check_fit(cx: &TurnContext<'_>, new_chars: u64) -> Result<(), Halt> {
    let context = cx.state.memory.context(new_chars, cx.role.model.context_size());
    match context.check() {
        // The usual advice is to compact, but there is nothing to compact yet.
        Err(_) if cx.state.memory.items.list().is_empty() => Err(Halt(
            TurnEnd::ContextLimit,
            format!(
                "The first request would take {} tokens, too many for a context of {}. Shorten the message or \
                 AGENTS.md, or set a larger window with --context-size or `contextSizes`.",
                context.tokens, context.size
            ),
        )),
        checked => checked,
    }
}

/// `None` if the system message can stay as it is, which keeps the service's cache.
async fn system_record(cx: &TurnContext<'_>) -> Option<Record> {
    let TurnContext { role, settings, shared, .. } = cx;
    let memory = &cx.state.memory;
    // About half of the window. It must not depend on how full that is, or the message would change each turn.
    let room = usize::try_from(role.model.context_size().tokens.saturating_mul(2)).unwrap_or(usize::MAX);
    let instructions = &prompt::instructions(&cx.own_gate(), cx.io, room).await;
    let date = memory.start_date.clone().unwrap_or_else(today);
    let earlier = memory.items.opening().split_first();
    let examples = earlier.map_or_else(
        || examples::for_agent(role.model.profile(), role.gate.registry(), role.is_subagent()),
        |(_, examples)| examples.to_vec(),
    );
    let render = |groups: &[(String, String)]| {
        let skills = &shared.skills;
        prompt::System { role, settings, date: &date, examples: &examples, skills, instructions, groups }.render()
    };
    let mut groups = role.gate.registry().groups_on_demand();
    let content = render(&groups);
    let Some((system, _)) = earlier else {
        let messages = std::iter::once(Message::new(Role::System, content)).chain(examples).collect();
        return Some(Record::Opening { messages, date });
    };
    // A server that was added in this conversation has been described in it, and needs no line.
    groups.retain(|(name, _)| !memory.groups.contains(name) || system.content.contains(&format!("\n- {name}: ")));
    (*system.content != content && *system.content != render(&groups)).then_some(Record::System { content })
}
