//! OpenAI's Responses API, which is the only one that some models have.

use serde_json::{Value, json};

use crate::Image;
use crate::frame::{CallPiece, Content, Frame, Usage};
use crate::wire::Parameter;

pub(crate) fn parameters(temperature: Option<Value>) -> Vec<Parameter> {
    // By default the service keeps a copy of each reply, for which Helve has no use.
    let store = Parameter::optional("store", false.into(), &[]);
    std::iter::once(store).chain(temperature.map(|value| Parameter::optional("temperature", value, &[]))).collect()
}

pub(crate) fn image_part(image: &Image) -> Value {
    json!({ "type": "input_image", "image_url": image.data_url(), "detail": "auto" })
}

#[derive(Default)]
pub(crate) struct Decoder {
    is_thinking: bool,
}

impl Decoder {
    pub(super) fn decode(&mut self, event: &Value) -> Frame {
        let mut delta = Content::default();
        let text = || event["delta"].as_str().unwrap_or_default().to_owned();
        match event["type"].as_str().unwrap_or_default() {
            "response.output_item.added" => self.is_thinking = event["item"]["type"] == "reasoning",
            "response.output_text.delta" => delta.answer = text(),
            "response.reasoning_text.delta" | "response.reasoning_summary_text.delta" => delta.reasoning = text(),
            "response.refusal.delta" => delta.refusal = text(),
            "response.completed" | "response.incomplete" | "response.failed" => return whole(&event["response"]),
            // A reply that was not streamed.
            _ if event["output"].is_array() => return whole(event),
            _ => {}
        }
        Frame { delta, is_thinking: self.is_thinking, ..Frame::default() }
    }
}

fn whole(response: &Value) -> Frame {
    let mut message = Content::default();
    for item in response["output"].as_array().into_iter().flatten() {
        match item["type"].as_str() {
            Some("message") => message.add(&item["content"], false),
            Some("function_call") => message.calls.push(CallPiece::new(None, &item["name"], &item["arguments"])),
            _ => [&item["summary"], &item["content"]].into_iter().for_each(|parts| message.add(parts, true)),
        }
    }
    let reason = response["incomplete_details"]["reason"].as_str().or(response["status"].as_str());
    let counts = response["usage"]["input_tokens"].as_u64().zip(response["usage"]["output_tokens"].as_u64());
    Frame {
        message,
        finish_reason: reason.map(str::to_owned),
        usage: counts.map(|(prompt_tokens, reply_tokens)| Usage { prompt_tokens, reply_tokens }),
        is_last: true,
        ..Frame::default()
    }
}
