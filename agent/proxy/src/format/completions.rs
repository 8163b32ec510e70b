//! OpenAI's Chat Completions.

use helve_providers::Usage;
use serde_json::{Value, json};

use super::{
    Format, append, fresh_id, list, now, openai_choice, openai_tools, options, output_schema, text, unwrapped,
};
use crate::chat::{Call, Chat, Content, Input, Item, Options, Piece, Stop, ToolName};
use crate::failure::Failure;

pub(crate) struct Completions {
    /// What each chunk, and the whole, starts with.
    head: Value,
    streams_usage: bool,
    message: Value,
    calls: Vec<Value>,
    finish_reason: &'static str,
    usage: Value,
}

impl Format for Completions {
    fn read(request: &Value) -> Result<Chat, Failure> {
        if request["n"].as_u64().is_some_and(|count| count > 1) {
            return Err(Failure::unsupported("n", "Send one request for each reply."));
        }
        if !request["functions"].is_null() {
            return Err(Failure::unsupported("functions", "Send `tools` in its place."));
        }
        let mut items = Vec::new();
        for message in list(request, "messages")? {
            read_message(message, &mut items)?;
        }
        let max_tokens =
            request.get("max_completion_tokens").filter(|tokens| !tokens.is_null()).unwrap_or(&request["max_tokens"]);
        Ok(Chat {
            items,
            tools: openai_tools(list(request, "tools")?)?,
            choice: openai_choice(&request["tool_choice"])?,
            options: Options {
                output_schema: output_schema(&request["response_format"]),
                ..options(request, max_tokens, &request["reasoning_effort"], &request["stop"])
            },
        })
    }

    fn new(request: &Value, model: &str, _: u64) -> Self {
        Self {
            head: json!({ "id": fresh_id("chatcmpl-"), "object": "chat.completion.chunk", "created": now(), "model": model }),
            streams_usage: request["stream_options"]["include_usage"] == true,
            message: json!({ "role": "assistant", "content": null, "refusal": null }),
            calls: Vec::new(),
            finish_reason: "stop",
            usage: Value::Null,
        }
    }

    fn start(&mut self) -> String {
        self.delta(&json!({ "role": "assistant" }), None)
    }

    fn write(&mut self, piece: Piece) -> String {
        let (field, more) = match piece {
            Piece::Text(more) => ("content", more),
            Piece::Reasoning(more) => ("reasoning_content", more),
            Piece::Call(call) => return self.write_call(call),
            Piece::End(stop, usage) => return self.end(&stop, usage),
            Piece::Failed(failure) => return format!("data: {}\n\n", failure.body()),
        };
        append(&mut self.message[field], &more);
        self.delta(&json!({ field: more }), None)
    }

    fn keep_alive(&mut self) -> String {
        self.delta(&json!({}), None)
    }

    fn whole(mut self) -> Value {
        if self.calls.is_empty() {
            append(&mut self.message["content"], "");
        } else {
            self.message["tool_calls"] = self.calls.into();
        }
        self.head["object"] = "chat.completion".into();
        self.head["choices"] = json!([{ "index": 0, "message": self.message, "finish_reason": self.finish_reason }]);
        self.head["usage"] = self.usage;
        self.head
    }
}

impl Completions {
    fn write_call(&mut self, Call { id, tool: ToolName { name, .. }, input }: Call) -> String {
        let mut call = match input {
            Input::Arguments(arguments) => {
                json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments.to_string() } })
            }
            Input::FreeForm(input) => json!({ "id": id, "type": "custom", "custom": { "name": name, "input": input } }),
        };
        self.calls.push(call.clone());
        call["index"] = (self.calls.len() - 1).into();
        self.delta(&json!({ "tool_calls": [call] }), None)
    }

    fn end(&mut self, stop: &Stop, Usage { prompt_tokens, reply_tokens }: Usage) -> String {
        self.finish_reason = match stop {
            Stop::Calls => "tool_calls",
            Stop::Length => "length",
            Stop::Done | Stop::Sequence(_) => "stop",
        };
        let total = prompt_tokens.saturating_add(reply_tokens);
        self.usage =
            json!({ "prompt_tokens": prompt_tokens, "completion_tokens": reply_tokens, "total_tokens": total });
        let usage = if self.streams_usage { self.chunk(json!([]), self.usage.clone()) } else { String::new() };
        format!("{}{usage}data: [DONE]\n\n", self.delta(&json!({}), Some(self.finish_reason)))
    }

    fn delta(&self, delta: &Value, finish_reason: Option<&str>) -> String {
        self.chunk(json!([{ "index": 0, "delta": delta, "finish_reason": finish_reason }]), Value::Null)
    }

    fn chunk(&self, choices: Value, usage: Value) -> String {
        let mut chunk = self.head.clone();
        chunk["choices"] = choices;
        if self.streams_usage {
            chunk["usage"] = usage;
        }
        format!("data: {chunk}\n\n")
    }
}

fn read_message(message: &Value, items: &mut Vec<Item>) -> Result<(), Failure> {
    let content = content_of(message)?;
    match text(&message["role"]) {
        "system" | "developer" => items.push(Item::System(content.text)),
        "user" => items.push(Item::User(content)),
        "tool" => items.push(Item::Result { id: text(&message["tool_call_id"]).to_owned(), content, is_error: false }),
        "assistant" => {
            items.push(Item::Assistant(content.text));
            for call in list(message, "tool_calls")? {
                let own = call.get("function").unwrap_or(unwrapped(call));
                let input = match own["input"].as_str() {
                    Some(input) => Input::FreeForm(input.to_owned()),
                    None => Input::of_json(&own["arguments"]),
                };
                items.push(Item::Call(Call { id: text(&call["id"]).to_owned(), tool: ToolName::of(own)?, input }));
            }
        }
        role => return Err(Failure::unknown_role(role)),
    }
    Ok(())
}

fn content_of(message: &Value) -> Result<Content, Failure> {
    let mut content = Content::default();
    if let Some(plain) = message["content"].as_str() {
        content.add_text(plain);
        return Ok(content);
    }
    for part in list(message, "content")? {
        match text(&part["type"]) {
            kind @ ("text" | "refusal") => content.add_text(text(&part[kind])),
            "image_url" => content.add_image_at(text(part["image_url"].get("url").unwrap_or(&part["image_url"]))),
            "thinking" | "reasoning" => {}
            other => content.leave_out(other),
        }
    }
    Ok(content)
}
