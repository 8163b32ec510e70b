//! Anthropic's Messages API.

use serde_json::{Value, json};

use crate::Image;
use crate::frame::{CallPiece, Content, Frame, Usage, is_answer};
use crate::wire::Parameter;

pub(crate) const CACHE_CONTROL: &str = "cache_control";
/// For a model whose output limit is not listed. It includes thinking.
const USUAL_REPLY_TOKENS: u64 = 8192;
const MAX_REPLY_TOKENS: u64 = 64_000;

pub(crate) fn reply_ceiling(listed: Option<u64>) -> u64 {
    listed.unwrap_or(USUAL_REPLY_TOKENS).min(MAX_REPLY_TOKENS)
}

/// Claude caches nothing unless it is asked to, also behind a router. This caches up to the end of a request.
pub(crate) fn cache_control() -> Parameter {
    Parameter::optional(CACHE_CONTROL, json!({ "type": "ephemeral" }), &[])
}

pub(crate) fn image_part(image: &Image) -> Value {
    json!({ "type": "image", "source": { "type": "base64", "media_type": image.media_type, "data": image.base64 } })
}

#[derive(Default)]
pub(crate) struct Decoder {
    /// The block that is streaming, if its text is not the answer.
    reasoning_block: Option<u64>,
}

impl Decoder {
    pub(super) fn decode(&mut self, event: &Value) -> Frame {
        let index = event["index"].as_u64().unwrap_or_default();
        let mut frame = Frame { usage: usage(&event["usage"]), ..Frame::default() };
        let stop_reason = |holder: &Value| holder["stop_reason"].as_str().map(str::to_owned);
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => frame.usage = usage(&event["message"]["usage"]),
            "content_block_start" => {
                self.reasoning_block = (!is_answer(&event["content_block"])).then_some(index);
                frame.delta = self.piece(index, &event["content_block"]);
            }
            "content_block_delta" => frame.delta = self.piece(index, &event["delta"]),
            "content_block_stop" => self.reasoning_block = None,
            "message_delta" => {
                frame.finish_reason = stop_reason(&event["delta"]);
                frame.delta.refusal = refusal(&event["delta"]["stop_details"]);
            }
            "message_stop" => frame.is_last = true,
            // A reply that was not streamed.
            "message" => {
                frame.message = Content { refusal: refusal(&event["stop_details"]), ..Content::of(event) };
                frame.finish_reason = stop_reason(event);
            }
            _ => {}
        }
        Frame { is_thinking: self.reasoning_block.is_some(), ..frame }
    }

    fn piece(&self, index: u64, block: &Value) -> Content {
        let mut content = Content::default();
        let call = |name, arguments| CallPiece::new(Some(index), name, arguments);
        match block["type"].as_str() {
            // A streamed call starts with an empty input, and the real input follows in pieces.
            Some("tool_use") if block["input"] == json!({}) => content.calls.push(call(&block["name"], &Value::Null)),
            Some("tool_use") => content.calls.push(call(&block["name"], &block["input"])),
            Some("input_json_delta") => content.calls.push(call(&Value::Null, &block["partial_json"])),
            _ => content.add(block, self.reasoning_block == Some(index)),
        }
        content
    }
}

fn refusal(stop_details: &Value) -> String {
    let said = ["category", "explanation"].into_iter().filter_map(|field| stop_details[field].as_str());
    said.filter(|_| stop_details["type"] == "refusal").collect::<Vec<_>>().join(": ")
}

/// The cached part of the prompt is counted apart.
fn usage(usage: &Value) -> Option<Usage> {
    let prompt = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    usage.is_object().then(|| Usage {
        prompt_tokens: prompt.iter().filter_map(|field| usage[field].as_u64()).fold(0, u64::saturating_add),
        reply_tokens: usage["output_tokens"].as_u64().unwrap_or_default(),
    })
}
