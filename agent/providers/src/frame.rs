//! What one event of a stream says, in the same terms for every wire format.

use serde_json::Value;

/// Only parts of these types are the answer. Any other text is reasoning, so no call in it can run.
const ANSWER_TYPES: [&str; 3] = ["text", "text_delta", "output_text"];
const REASONING_FIELDS: [&str; 6] = [
    "/reasoning_content",
    "/reasoning",
    "/reasoning_text",
    "/thinking",
    "/reasoning_details/0/text",
    "/reasoning_details/0/summary",
];
/// Gemini marks reasoning with a flag beside ordinary text.
const THOUGHT_FLAGS: [&str; 2] = ["/thought", "/extra_content/google/thought"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub prompt_tokens: u64,
    /// Includes the reasoning.
    pub reply_tokens: u64,
}

#[derive(Default)]
pub(crate) struct Frame {
    /// What it adds to the reply.
    pub(crate) delta: Content,
    /// All of the reply so far, which may have been sent before.
    pub(crate) message: Content,
    /// As the service spells it.
    pub(crate) finish_reason: Option<String>,
    /// Totals so far.
    pub(crate) usage: Option<Usage>,
    pub(crate) is_last: bool,
    /// The model is at work, though it may show nothing of that.
    pub(crate) is_thinking: bool,
}

#[derive(Default)]
pub(crate) struct Content {
    pub(crate) answer: String,
    pub(crate) reasoning: String,
    /// Why the model will not answer.
    pub(crate) refusal: String,
    pub(crate) calls: Vec<CallPiece>,
}

/// Some or all of a call that the server took out of the text.
pub(crate) struct CallPiece {
    pub(crate) index: Option<u64>,
    pub(crate) name: String,
    /// JSON text.
    pub(crate) arguments: String,
}

impl CallPiece {
    pub(crate) fn new(index: Option<u64>, name: &Value, arguments: &Value) -> Self {
        let arguments = match arguments {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            whole => whole.to_string(),
        };
        Self { index, name: name.as_str().unwrap_or_default().to_owned(), arguments }
    }
}

impl Content {
    /// Reads a message, or a delta of one.
    pub(crate) fn of(message: &Value) -> Self {
        let mut fields = REASONING_FIELDS.iter().filter_map(|field| message.pointer(field)?.as_str());
        let reasoning = fields.find(|text| !text.is_empty()).unwrap_or_default().to_owned();
        let refusal = message["refusal"].as_str().unwrap_or_default().to_owned();
        let mut content = Self { reasoning, refusal, ..Self::default() };
        content.add(&message["content"], is_thought(message));
        for call in message["tool_calls"].as_array().into_iter().flatten() {
            let function = &call["function"];
            content.calls.push(CallPiece::new(call["index"].as_u64(), &function["name"], &function["arguments"]));
        }
        if let function @ Value::Object(_) = &message["function_call"] {
            content.calls.push(CallPiece::new(Some(0), &function["name"], &function["arguments"]));
        }
        content
    }

    /// Adds text, a typed part, or a list of those.
    pub(crate) fn add(&mut self, parts: &Value, is_reasoning: bool) {
        match parts {
            Value::String(text) if is_reasoning => self.reasoning.push_str(text),
            Value::String(text) => self.answer.push_str(text),
            Value::Array(parts) => parts.iter().for_each(|part| self.add(part, is_reasoning)),
            Value::Object(_) if parts["type"] == "tool_use" => {
                self.calls.push(CallPiece::new(None, &parts["name"], &parts["input"]));
            }
            Value::Object(_) if parts["type"] == "refusal" => {
                self.refusal.push_str(parts["refusal"].as_str().unwrap_or_default());
            }
            Value::Object(_) => {
                self.add(&parts["text"], is_reasoning || !is_answer(parts));
                for field in ["thinking", "reasoning", "summary"] {
                    self.add(&parts[field], true);
                }
            }
            _ => {}
        }
    }
}

pub(crate) fn is_answer(part: &Value) -> bool {
    part["type"].as_str().is_none_or(|kind| ANSWER_TYPES.contains(&kind)) && !is_thought(part)
}

fn is_thought(holder: &Value) -> bool {
    THOUGHT_FLAGS.iter().any(|flag| holder.pointer(flag) == Some(&Value::Bool(true)))
}
