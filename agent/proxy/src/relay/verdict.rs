//! Whether a reply's calls go to the client, or back to the model.

use helve_providers::unescape_marks_in;
use helve_text_calls::{Reply, ToolCall};
use serde_json::Value;

use super::attempt::Attempt;
use crate::chat::{Call, FREE_FORM_ARGUMENT, Input, Mode, Stop, Tool};
use crate::format::fresh_id;
use crate::prompt::{Prompt, Tools};

pub(super) enum Verdict {
    Whole(Stop, Vec<Call>),
    /// What to tell the model.
    Malformed(String),
}

impl Attempt {
    /// On the `last` one, arguments of the right types pass even if the schema has more to object. The client's own
    /// validator has the final word, and can tell the model.
    pub(super) fn verdict(&mut self, prompt: &Prompt, is_last: bool) -> Verdict {
        let stop = self.stop.take();
        let (Some(reply), Some(tools), None) = (&self.reply, &prompt.tools, &stop) else {
            return Verdict::Whole(stop.unwrap_or(Stop::Done), Vec::new());
        };
        let most = if prompt.options.is_one_call_at_a_time { 1 } else { usize::MAX };
        match tools.calls_in(reply, most, !is_last) {
            Ok(calls) => Verdict::Whole(if calls.is_empty() { Stop::Done } else { Stop::Calls }, calls),
            Err(fault) => Verdict::Malformed(fault),
        }
    }
}

impl Tools {
    fn calls_in(&self, reply: &Reply, most: usize, is_strict: bool) -> Result<Vec<Call>, String> {
        // What follows the calls that the client takes may be malformed.
        let before_fault = reply.attempts.iter().map_while(|attempt| attempt.as_ref().ok());
        let calls: Vec<&ToolCall> = reply.calls.iter().chain(before_fault).take(most).collect();
        let is_allowed = |call: &&ToolCall| self.only.is_empty() || self.only.contains(&call.name);
        let defies_choice = match self.mode {
            Mode::None => {
                !reply.calls.is_empty() || reply.malformed.as_ref().is_some_and(|fault| !fault.tools.is_empty())
            }
            Mode::Required if calls.is_empty() => reply.malformed.is_none(),
            Mode::Auto | Mode::Required => !calls.iter().all(is_allowed),
        };
        if let Some(demand) = self.demand().filter(|_| defies_choice) {
            return Err(format!("It is not what was asked for. {demand}"));
        }
        if let Some(fault) = reply.malformed.as_ref().filter(|_| calls.len() < most) {
            return Err(fault.reason.clone());
        }
        let native = |ToolCall { name, arguments, .. }: &ToolCall| {
            let tool = self.with_tag(name).ok_or_else(|| format!("There is no tool {name}."))?;
            let mut arguments = Value::from(arguments.clone());
            unescape_marks_in(&mut arguments);
            if let Some(problem) = is_strict.then(|| objection(tool, &arguments)).flatten() {
                return Err(format!(
                    "The arguments of the {name} call are wrong: {problem:.500}. Write the call again."
                ));
            }
            let input = match arguments[FREE_FORM_ARGUMENT].as_str().filter(|_| tool.is_free_form) {
                Some(text) => Input::FreeForm(text.to_owned()),
                None => Input::Arguments(arguments),
            };
            Ok(Call { id: fresh_id("call_"), tool: tool.name.clone(), input })
        };
        calls.into_iter().map(native).collect()
    }
}

/// A schema that cannot be compiled objects to nothing.
fn objection(tool: &Tool, arguments: &Value) -> Option<String> {
    let validator = jsonschema::validator_for(&tool.schema).ok()?;
    let error = validator.validate(arguments).err()?;
    let place = error.instance_path().to_string();
    Some(if place.is_empty() { error.to_string() } else { format!("at {place}, {error}") })
}
