//! Judging a reply as a whole, once it has ended.

use crate::literal::{self, Syntax};
use crate::{Ending, Malformed, Reply, ToolSet};

/// Adds a call that came apart from the text. It goes into the conversation as the model should have written it.
pub(crate) fn add_lifted(reply: &mut Reply, name: &str, arguments: &str, tools: &ToolSet) {
    let arguments = if arguments.trim().is_empty() { "{}" } else { arguments };
    let tool = tools.find(name).ok_or_else(|| tools.no_such_tool(name));
    match tool.and_then(|tool| tool.call_with(literal::parse(arguments, Syntax::Json))) {
        Ok(call) => reply.add_as_taught(call, tools),
        Err(fault) => {
            reply.transcript.extend(["\n<", name, ">", arguments, "</", name, ">"]);
            reply.malformed.get_or_insert(fault);
        }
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
    let problem = if reply.reasoning.is_empty() { "was empty" } else { "held only reasoning, where calls do not run" };
    reply.text.is_empty().then(|| Malformed::new(format!("The reply {problem}. Call a tool, or answer in plain text.")))
}
