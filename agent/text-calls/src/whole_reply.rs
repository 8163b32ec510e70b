//! Judging a reply as a whole, once it has ended.

use serde_json::Value;

use crate::literal::{self, Syntax};
use crate::{Ending, Malformed, Reply, ToolCall, ToolSet, unread_call};

/// Adds the calls that the service extracted from the text: each name, with its arguments.
pub(crate) fn add_lifted(reply: &mut Reply, lifted: &[(String, String)], tools: &ToolSet) {
    let in_text = if lifted.is_empty() { Vec::new() } else { reply.calls.clone() };
    for (name, arguments) in lifted {
        let arguments = if arguments.trim().is_empty() { "{}" } else { arguments };
        let tool = tools.find(name).ok_or_else(|| tools.no_such_tool(name));
        match tool.and_then(|tool| tool.call_with(literal::parse(arguments, Syntax::Json))) {
            // Some servers also leave it in the text.
            Ok(call) if in_text.iter().any(|written| is_same(written, &call)) => {}
            Ok(call) => tools.add_as_taught(call, reply),
            Err(fault) => {
                reply.transcript.extend(["\n<", name, ">", arguments, "</", name, ">"]);
                reply.malformed.get_or_insert_with(|| fault.clone());
                reply.attempts.extend(reply.calls.drain(..).map(Ok).chain([Err(fault)]));
            }
        }
    }
    if !reply.attempts.is_empty() {
        reply.attempts.extend(reply.calls.drain(..).map(Ok));
    }
}

/// Parsers differ in the line breaks that they keep around a value.
fn is_same(one: &ToolCall, other: &ToolCall) -> bool {
    let has = |(name, value): (&String, &Value)| match (other.arguments.get(name), value) {
        (Some(Value::String(own)), Value::String(text)) => own.trim_matches('\n') == text.trim_matches('\n'),
        (own, _) => own == Some(value),
    };
    one.name == other.name && one.arguments.len() == other.arguments.len() && one.arguments.iter().all(has)
}

/// Why nothing in the reply may run, if that is so.
pub(crate) fn fault_of(reply: &Reply, ending: Ending, tools: &ToolSet) -> Option<Malformed> {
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
    if let Some(tool) = unread_call::find(&reply.text, tools) {
        return Some(tool.fault(&format!(
            "The {} call is in a code fence or an unknown format, so it did not run. If it was only an example, give \
             your answer again with a sentence after it. If it is meant to run, use no fence.",
            tool.name
        )));
    }
    if ending == Ending::WithCall {
        return Some(tools.wrong_format());
    }
    let problem = if reply.reasoning.is_empty() { "was empty" } else { "held only reasoning, where calls do not run" };
    reply.text.is_empty().then(|| Malformed::new(format!("The reply {problem}. Call a tool, or answer in plain text.")))
}
