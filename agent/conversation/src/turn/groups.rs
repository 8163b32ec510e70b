//! Tools that the model has not been told of: finding those that it calls, and describing their group.

use std::collections::BTreeSet;
use std::sync::Arc;

use helve_gate::{Arguments, Caller, Hints, Loaded, Outcome, TOOLBOX_GROUP, ToolSpec};
use helve_text_calls::{Reply, ToolSet};

use super::context::TurnContext;
use crate::shown_call::ShownCall;
use crate::{EventKind, Record, tool_set};

const MAX_NAME_BYTES: usize = 200;

/// A saved tool or a server's has a schema only once it is loaded. So each that `text` calls is loaded, and the reply
/// is parsed again. Returns `None` if it names no such tool. The error is a tool that could not be loaded.
pub(super) async fn find_called_tools(
    cx: &mut TurnContext<'_>,
    text: &str,
    parse: impl Fn(Arc<ToolSet>) -> Reply,
) -> Result<Option<Reply>, (String, Box<Outcome>)> {
    let mut stubs = stubs_named_in(cx, text);
    if stubs.is_empty() {
        return Ok(None);
    }
    let mut postponed = BTreeSet::new();
    loop {
        // A name that is only mentioned must start nothing.
        let reply = parse(Arc::new(tool_set::with_stubs(&cx.settings.gate, &stubs)));
        let is_called = |stub: &ToolSpec| {
            let attempted = reply.malformed.iter().flat_map(|malformed| &malformed.tools);
            !postponed.contains(&stub.name)
                && reply.calls.iter().map(|call| &call.name).chain(attempted).any(|name| *name == stub.name)
        };
        let Some(index) = stubs.iter().position(is_called) else { return Ok(Some(reply)) };
        let stub = &stubs[index];
        let mut earlier =
            reply.calls.iter().chain(reply.attempts.iter().flatten()).take_while(|call| call.name != stub.name);
        // An earlier change in this reply may save or repair the tool. The gate looks again when the call runs.
        if stub.group == TOOLBOX_GROUP
            && earlier.any(|call| cx.changes_files(&call.name))
            && cx.role.gate.discover(cx.caller(), &stub.name, false, &cx.io.stop).await.is_err()
        {
            postponed.insert(stub.name.clone());
            continue;
        }
        let stub = stubs.remove(index);
        let caller = Caller { result_room: None, ..cx.caller() };
        let is_new_group = !cx.state.memory.groups.contains(&stub.group);
        if let Err(problem) = cx.role.gate.discover(caller, &stub.name, is_new_group, &cx.io.stop).await {
            let outcome = Box::new(Outcome::from(problem));
            ShownCall::start(&cx.io.events, &stub.name, Some(&stub), "", &Arguments::new()).end(&outcome);
            return Err((stub.name, outcome));
        }
        cx.role.tools = Arc::new(tool_set(&cx.settings.gate));
    }
}

/// Records what a call has loaded. A call to a tool that was not described yet runs all the same, and its whole group
/// is then described.
pub(super) fn record_loaded(cx: &mut TurnContext<'_>, tool: &str, loaded: Option<Loaded>) {
    let mut groups = Vec::from_iter(cx.role.gate.registry().spec(tool).map(|spec| spec.group.clone()));
    match loaded {
        Some(Loaded::Skill { name, folder, version }) => {
            cx.state.record(Record::Skill { name, folder, version: Some(version) });
        }
        Some(Loaded::Group(name)) if !cx.state.memory.groups.contains(&name) => cx.state.record(Record::Group { name }),
        Some(Loaded::NewGroup(name)) => groups.push(name),
        Some(Loaded::Todos(todos)) => {
            cx.io.events.emit(EventKind::Todos { todos: todos.clone() });
            cx.state.record(Record::Todos { todos });
        }
        Some(Loaded::Group(_)) | None => {}
    }
    for name in groups {
        if let Some(description) = description_if_new(cx, &name) {
            cx.state.note(&description[..description.floor_char_boundary(cx.room(0))]);
            cx.state.record(Record::Group { name });
        }
    }
}

/// `None` if the group is in the system message, or has been described already.
pub(super) fn description_if_new(cx: &TurnContext<'_>, group: &str) -> Option<String> {
    let registry = cx.role.gate.registry();
    (!cx.state.memory.groups.contains(group) && registry.is_on_demand(group))
        .then(|| tool_set::describe_group(registry, group))
}

fn stubs_named_in(cx: &TurnContext<'_>, text: &str) -> Vec<ToolSpec> {
    let registry = cx.settings.gate.registry();
    let words = text.split(|character| !is_in_name(character));
    let words: BTreeSet<&str> = words.filter(|word| (1..=MAX_NAME_BYTES).contains(&word.len())).collect();
    let mut stubs = registry.claims(&Vec::from_iter(words));
    for name in tools_being_saved(text) {
        if stubs.iter().all(|stub| stub.name != name) && registry.spec(name).is_err() {
            stubs.push(ToolSpec::stub(name, TOOLBOX_GROUP, Hints::ANYTHING));
        }
    }
    stubs
}

/// The names of the toolbox's files that `text` mentions.
fn tools_being_saved(text: &str) -> impl Iterator<Item = &str> {
    text.split(helve_toolbox::FOLDER).skip(1).filter_map(|rest| {
        let (name, rest) = rest.strip_prefix('/')?.split_once('.')?;
        (rest.starts_with("js") && !name.is_empty() && name.chars().all(is_in_name)).then_some(name)
    })
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-".contains(character)
}
