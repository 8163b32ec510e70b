//! Chat Completions, as OpenAI and the many compatible services speak it.

use serde_json::{Value, json};

use crate::Image;
use crate::finish::Finish;
use crate::frame::{Content, Frame, Usage};
use crate::wire::Parameter;

pub(crate) fn parameters(temperature: Option<Value>) -> Vec<Parameter> {
    let usage = Parameter::optional("stream_options", json!({ "include_usage": true }), &["include_usage"]);
    std::iter::once(usage).chain(temperature.map(|value| Parameter::optional("temperature", value, &[]))).collect()
}

pub(crate) fn image_part(image: &Image) -> Value {
    json!({ "type": "image_url", "image_url": { "url": image.data_url() } })
}

pub(super) fn decode(event: &Value) -> Frame {
    let choice = &event["choices"][0];
    let reason = |field: &str| choice[field].as_str().filter(|reason| !["", "null"].contains(reason));
    // A router turns reasons that it does not know into "stop", and gives the model's own beside that.
    let native_fault = reason("native_finish_reason").filter(|reason| Finish::is_fault(reason));
    Frame {
        delta: Content::of(&choice["delta"]),
        message: Content::of(&choice["message"]),
        finish_reason: native_fault.or(reason("finish_reason")).map(str::to_owned),
        usage: usage(&event["usage"]).or_else(|| usage(&event["x_groq"]["usage"])),
        ..Frame::default()
    }
}

/// xAI and Gemini count reasoning only in the total.
fn usage(usage: &Value) -> Option<Usage> {
    let prompt_tokens = usage["prompt_tokens"].as_u64()?;
    let beyond_prompt = usage["total_tokens"].as_u64().map(|total| total.saturating_sub(prompt_tokens));
    Some(Usage { prompt_tokens, reply_tokens: usage["completion_tokens"].as_u64().max(beyond_prompt)? })
}
