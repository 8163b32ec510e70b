//! Tools that the model has not been told of: finding those that it calls, and describing their group.

use std::collections::BTreeSet;
use std::sync::Arc;

use helve_gate::{Arguments, Caller, Hints, Loaded, Outcome, ToolSpec};
use helve_text_calls::{Reply, ToolSet};

use super::Turn;
use super::calls::ShownCall;
use crate::{Record, prompt};

const MAX_NAME_BYTES: usize = 200;

impl Turn<'_> {
    /// A saved tool or a server's has a schema only once it is found, so a reply that calls one is read again then.
    /// The error is the result of trying to find one.
    pub(super) async fn find_called_tools(
        &mut self,
        text: &str,
        read: impl Fn(Arc<ToolSet>) -> Reply,
    ) -> Result<Option<Reply>, String> {
        let words = text.split(|character| !is_in_name(character));
        let words: BTreeSet<&str> = words.filter(|word| (1..=MAX_NAME_BYTES).contains(&word.len())).collect();
        let mut stubs = self.settings.gate.registry().claims(&Vec::from_iter(words));
        for name in tools_being_saved(text) {
            if stubs.iter().all(|stub| stub.name != name) && self.settings.gate.registry().spec(name).is_err() {
                stubs.push(ToolSpec::stub(name, helve_toolbox::GROUP, Hints::ANYTHING));
            }
        }
        if stubs.is_empty() {
            return Ok(None);
        }
        let mut put_off = BTreeSet::new();
        loop {
            // A name that is only mentioned must start nothing.
            let reply = read(Arc::new(prompt::tool_set_with(&self.settings.gate, &stubs)));
            let is_called = |stub: &ToolSpec| {
                let attempted = reply.malformed.iter().flat_map(|malformed| &malformed.tools);
                !put_off.contains(&stub.name)
                    && reply.calls.iter().map(|call| &call.name).chain(attempted).any(|name| *name == stub.name)
            };
            let Some(index) = stubs.iter().position(is_called) else { return Ok(Some(reply)) };
            let stub = &stubs[index];
            let mut earlier = reply.calls.iter().take_while(|call| call.name != stub.name);
            if stub.group == helve_toolbox::GROUP && earlier.any(|call| self.changes_files(&call.name)) {
                // That change may save or repair it, so the gate looks for it again when its turn comes.
                if self.role.gate.discover(self.caller(), &stub.name, false, &self.io.stop).await.is_err() {
                    put_off.insert(stub.name.clone());
                    continue;
                }
            }
            self.find_tool(&stubs.remove(index)).await?;
            self.role.tools = Arc::new(prompt::tool_set(&self.settings.gate));
        }
    }

    async fn find_tool(&mut self, stub: &ToolSpec) -> Result<(), String> {
        let (caller, is_new) =
            (Caller { result_room: None, ..self.caller() }, !self.state.memory.groups.contains(&stub.group));
        let Err(problem) = self.role.gate.discover(caller, &stub.name, is_new, &self.io.stop).await else {
            return Ok(());
        };
        let outcome = Outcome::from(problem);
        ShownCall::start(&self.io.events, &stub.name, "", &Arguments::new()).end(&outcome);
        self.repeats.record(&stub.name, Arguments::new(), &outcome);
        Err(outcome.output.text)
    }

    /// A call to a tool that was not described yet runs all the same, and its result describes the whole group.
    pub(super) fn load_group(&mut self, tool: &str, outcome: &mut Outcome) {
        let new_group = match outcome.output.loaded.clone() {
            Some(Loaded::Group(name)) if !self.state.memory.groups.contains(&name) => {
                return self.state.record(Record::Group { name });
            }
            Some(Loaded::NewGroup(name)) => Some(name),
            _ => None,
        };
        let own_group = self.role.gate.registry().spec(tool).map(|spec| spec.group.clone()).ok();
        for name in own_group.into_iter().chain(new_group) {
            if let Some(description) = self.describe_new_group(&name) {
                let room = self.room(outcome.output.text.len());
                outcome.output.text.extend(["\n\n", &description[..description.floor_char_boundary(room)]]);
                self.state.record(Record::Group { name });
            }
        }
    }

    /// `None` unless it is loaded on demand, and the model has not been told of it.
    pub(super) fn describe_new_group(&self, group: &str) -> Option<String> {
        let registry = self.role.gate.registry();
        (!self.state.memory.groups.contains(group) && registry.is_on_demand(group))
            .then(|| prompt::describe_group(registry, group))
    }
}

/// The names of the toolbox's files that `text` speaks of.
fn tools_being_saved(text: &str) -> impl Iterator<Item = &str> {
    text.split(helve_toolbox::FOLDER).skip(1).filter_map(|rest| {
        let (name, rest) = rest.strip_prefix('/')?.split_once('.')?;
        (rest.starts_with("js") && !name.is_empty() && name.chars().all(is_in_name)).then_some(name)
    })
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-".contains(character)
}
