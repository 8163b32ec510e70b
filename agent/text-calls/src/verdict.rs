//! Judging a reply as a whole, once it has ended.

use crate::peek::Ahead;
use crate::{Ending, Malformed, Reply, ToolSet};

/// Adds a call that came apart from the text. It goes into the conversation as the model should have written it.
pub(crate) fn add_lifted(reply: &mut Reply, tool: &str, arguments: &str, tools: &ToolSet) {
    let name = tool.trim_start_matches("functions.");
    let arguments = if arguments.trim().is_empty() { "{}" } else { arguments };
    reply.transcript.extend(["\n<", name, ">", arguments, "</", name, ">"]);
    let tool = tools.get(name).ok_or_else(|| tools.no_such_tool(name));
    match tool.and_then(|tool| tool.call(tool.read_json(arguments)?, false)) {
        Ok(call) => reply.calls.push(call),
        Err(fault) => drop(reply.malformed.get_or_insert(fault)),
    }
}

/// Why nothing in the reply may run, if that is so.
pub(crate) fn verdict(reply: &Reply, ending: Ending, tools: &ToolSet) -> Option<Malformed> {
    if ending == Ending::CutOff {
        return Some(Malformed {
            reason: "The reply was cut off at the length limit. Say less, and write a long file in several steps."
                .into(),
            tools: reply.malformed.as_ref().map(|fault| fault.tools.clone()).unwrap_or_default(),
        });
    }
    if ending == Ending::Garbled {
        return Some(tools.wrong_format());
    }
    if reply.malformed.is_some() || !reply.calls.is_empty() {
        return reply.malformed.clone();
    }
    if reply.text.is_empty() {
        let problem =
            if reply.reasoning.is_empty() { "was empty" } else { "held only reasoning, where calls do not run" };
        return Some(Malformed::new(format!("The reply {problem}. Call a tool, or answer in plain text.")));
    }
    // With no word of explanation around it, a fenced call is no example. It is not run on a guess, either.
    let (_, fenced) = reply.text.strip_prefix("```")?.strip_suffix("```")?.split_once('\n')?;
    let tag = Ahead { text: fenced.trim_start(), ended: true }.tag().ok()??;
    let tool = tools.get(tag.name).filter(|_| !fenced.contains("\n```"))?;
    Some(Malformed::call(&tool.name, "A call inside a code fence does not run. Write it without the fence."))
}
