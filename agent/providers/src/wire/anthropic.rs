//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::Parameter;
use crate::reply::Decoded;
use crate::{Chunk, Image};

pub(crate) const VERSION: &str = "2023-06-01";
/// For a model whose own ceiling is not listed. It includes thinking.
const USUAL_REPLY_TOKENS: u64 = 8192;
const MAX_REPLY_TOKENS: u64 = 64_000;

pub(crate) fn parameters(ceiling: Option<u64>) -> Vec<Parameter> {
    vec![
        Parameter::required("max_tokens", ceiling.unwrap_or(USUAL_REPLY_TOKENS).min(MAX_REPLY_TOKENS).into()),
        Parameter::optional("cache_control", json!({ "type": "ephemeral" }), &[]),
    ]
}

pub(super) fn image_part(image: &Image) -> Value {
    json!({ "type": "image", "source": { "type": "base64", "media_type": image.media_type, "data": image.base64 } })
}

pub(super) fn decode(frame: &Value, into: &mut Decoded) {
    let index = frame["index"].as_u64().unwrap_or_default();
    match frame["type"].as_str().unwrap_or_default() {
        "message_start" => count(&frame["message"]["usage"], into),
        "content_block_start" => take_block(index, &frame["content_block"], into),
        "content_block_delta" => take_block(index, &frame["delta"], into),
        "message_delta" => end(&frame["delta"], &frame["usage"], into),
        "message_stop" => into.is_done = true,
        // A reply that was not streamed.
        "message" => {
            (0..)
                .zip(frame["content"].as_array().into_iter().flatten())
                .for_each(|(index, block)| take_block(index, block, into));
            end(frame, &frame["usage"], into);
        }
        _ => {}
    }
}

fn take_block(index: u64, block: &Value, into: &mut Decoded) {
    into.push(Chunk::Reasoning, block["thinking"].as_str());
    into.push(Chunk::Text, block["text"].as_str());
    match block["type"].as_str() {
        // A streamed one starts with an empty input, and its real one follows in pieces.
        Some("tool_use") if block["input"] == json!({}) => into.lift(index, &block["name"], &Value::Null),
        Some("tool_use") => into.lift(index, &block["name"], &block["input"]),
        Some("input_json_delta") => into.lift(index, &Value::Null, &block["partial_json"]),
        _ => {}
    }
}

fn end(holder: &Value, usage: &Value, into: &mut Decoded) {
    into.finish_reason = holder["stop_reason"].as_str().map(str::to_owned);
    count(usage, into);
}

/// The figures are totals so far, and the cached part of the prompt is counted apart.
fn count(usage: &Value, into: &mut Decoded) {
    let prompt = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    let total = into.usage.get_or_insert_default();
    total.prompt_tokens =
        total.prompt_tokens.max(prompt.iter().filter_map(|field| usage[field].as_u64()).fold(0, u64::saturating_add));
    total.reply_tokens = total.reply_tokens.max(usage["output_tokens"].as_u64().unwrap_or_default());
}
