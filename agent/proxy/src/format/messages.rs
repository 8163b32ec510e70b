//! Anthropic's Messages.

use helve_providers::Usage;
use serde_json::{Value, json};

use super::{Format, append, fresh_id, list, named_event, options, output_schema, text};
use crate::chat::{Call, Chat, Content, Input, Item, Mode, Options, Piece, Stop, Tool, ToolChoice, ToolName};
use crate::failure::Failure;

/// Claude Code starts its system prompt with such a line. It differs between requests, and would spoil the cache.
const BILLING_LINE: &str = "x-anthropic-billing-header:";

pub(crate) struct Messages {
    message: Value,
    /// The last one is open.
    blocks: Vec<Value>,
}

impl Format for Messages {
    fn read(request: &Value) -> Result<Chat, Failure> {
        let mut items = Vec::new();
        read_message("system", request, "system", &mut items)?;
        for message in list(request, "messages")? {
            read_message(text(&message["role"]), message, "content", &mut items)?;
        }
        // One with a type of its own is hosted, or known only to Anthropic's models.
        let own = list(request, "tools")?.iter().filter(|tool| matches!(text(&tool["type"]), "" | "custom"));
        let choice = &request["tool_choice"];
        let (mode, only) = match text(&choice["type"]) {
            "" | "auto" => (Mode::Auto, Vec::new()),
            "none" => (Mode::None, Vec::new()),
            "any" => (Mode::Required, Vec::new()),
            "tool" => (Mode::Required, vec![ToolName::of(choice)?]),
            _ => return Err(Failure::invalid("The type of `tool_choice` must be auto, any, tool or none.")),
        };
        let output = &request["output_config"];
        Ok(Chat {
            items,
            tools: own.map(|tool| Tool::function(tool, &tool["input_schema"])).collect::<Result<_, _>>()?,
            choice: ToolChoice { mode, only },
            options: Options {
                is_one_call_at_a_time: choice["disable_parallel_tool_use"] == true,
                output_schema: output_schema(&output["format"]),
                ..options(request, &request["max_tokens"], &output["effort"], &request["stop_sequences"])
            },
        })
    }

    fn new(_: &Value, model: &str, prompt_tokens: u64) -> Self {
        let message = json!({
            "id": fresh_id("msg_"), "type": "message", "role": "assistant", "model": model, "content": [],
            "stop_reason": null, "stop_sequence": null, "usage": { "input_tokens": prompt_tokens, "output_tokens": 0 },
        });
        Self { message, blocks: Vec::new() }
    }

    fn start(&mut self) -> String {
        named_event(&json!({ "type": "message_start", "message": self.message }))
    }

    fn write(&mut self, piece: Piece) -> String {
        match piece {
            Piece::Text(more) => self.add_to("text", json!({ "type": "text", "text": "" }), &more),
            Piece::Reasoning(more) => {
                self.add_to("thinking", json!({ "type": "thinking", "thinking": "", "signature": "" }), &more)
            }
            Piece::Call(Call { id, tool, input }) => {
                let input = match input {
                    Input::Arguments(arguments) => arguments,
                    Input::FreeForm(input) => input.into(),
                };
                let opening = self.open(json!({ "type": "tool_use", "id": id, "name": tool.name, "input": {} }));
                let delta = self.delta(&json!({ "type": "input_json_delta", "partial_json": input.to_string() }));
                if let Some(block) = self.blocks.last_mut() {
                    block["input"] = input;
                }
                opening + &delta
            }
            Piece::End(stop, usage) => self.end(stop, usage),
            Piece::Failed(failure) => named_event(&failure.body()),
        }
    }

    fn keep_alive(&mut self) -> String {
        named_event(&json!({ "type": "ping" }))
    }

    fn whole(mut self) -> Value {
        self.message["content"] = self.blocks.into();
        self.message
    }
}

impl Messages {
    /// A block of this `kind` has its text in the field of that name.
    fn add_to(&mut self, kind: &str, empty: Value, more: &str) -> String {
        let is_open = self.blocks.last().is_some_and(|block| block["type"] == kind);
        let opening = if is_open { String::new() } else { self.open(empty) };
        if let Some(block) = self.blocks.last_mut() {
            append(&mut block[kind], more);
        }
        opening + &self.delta(&json!({ "type": format!("{kind}_delta"), kind: more }))
    }

    fn open(&mut self, block: Value) -> String {
        let start = json!({ "type": "content_block_start", "index": self.blocks.len(), "content_block": block });
        let closing = self.close();
        self.blocks.push(block);
        closing + &named_event(&start)
    }

    fn delta(&self, delta: &Value) -> String {
        named_event(&json!({ "type": "content_block_delta", "index": self.blocks.len() - 1, "delta": delta }))
    }

    fn close(&self) -> String {
        let stop = |index| named_event(&json!({ "type": "content_block_stop", "index": index }));
        self.blocks.len().checked_sub(1).map(stop).unwrap_or_default()
    }

    fn end(&mut self, stop: Stop, Usage { prompt_tokens, reply_tokens }: Usage) -> String {
        let (reason, sequence) = match stop {
            Stop::Done => ("end_turn", None),
            Stop::Calls => ("tool_use", None),
            Stop::Length => ("max_tokens", None),
            Stop::Sequence(sequence) => ("stop_sequence", Some(sequence)),
        };
        let delta = json!({ "stop_reason": reason, "stop_sequence": sequence });
        self.message["stop_reason"] = reason.into();
        self.message["stop_sequence"] = sequence.into();
        self.message["usage"] = json!({ "input_tokens": prompt_tokens, "output_tokens": reply_tokens });
        let last = json!({ "type": "message_delta", "delta": delta, "usage": self.message["usage"] });
        [self.close(), named_event(&last), named_event(&json!({ "type": "message_stop" }))].concat()
    }
}

/// Its calls and results become items of their own. Results come before the user's words, and calls after the model's.
fn read_message(role: &str, holder: &Value, field: &str, items: &mut Vec<Item>) -> Result<(), Failure> {
    let mut calls = Vec::new();
    for block in holder[field].as_array().into_iter().flatten() {
        match text(&block["type"]) {
            "tool_use" => {
                let input = Input::Arguments(block["input"].clone());
                calls.push(Item::Call(Call { id: text(&block["id"]).to_owned(), tool: ToolName::of(block)?, input }));
            }
            "tool_result" => items.push(Item::Result {
                id: text(&block["tool_use_id"]).to_owned(),
                content: content_of(block, "content")?,
                is_error: block["is_error"] == true,
            }),
            _ => {}
        }
    }
    let content = content_of(holder, field)?;
    items.push(match role {
        "system" => Item::System(content.text),
        "user" => Item::User(content),
        "assistant" => Item::Assistant(content.text),
        _ => return Err(Failure::unknown_role(role)),
    });
    items.extend(calls);
    Ok(())
}

fn content_of(holder: &Value, field: &str) -> Result<Content, Failure> {
    let mut content = Content::default();
    if let Some(plain) = holder[field].as_str() {
        content.add_text(without_billing_line(plain));
        return Ok(content);
    }
    for block in list(holder, field)? {
        let source = &block["source"];
        match (text(&block["type"]), text(&source["type"])) {
            ("text", _) => content.add_text(without_billing_line(text(&block["text"]))),
            ("image", "base64") => content.add_image(text(&source["data"])),
            ("image", "url") => content.add_image_at(text(&source["url"])),
            ("document", "text") => content.add_text(text(&source["data"])),
            ("search_result", _) => content.add_text(&content_of(block, "content")?.text),
            ("tool_reference", _) => {
                content.add_text(&format!("The tool {} can be called.", text(&block["tool_name"])));
            }
            ("tool_use" | "tool_result" | "thinking" | "redacted_thinking", _) => {}
            (other, _) => content.leave_out(other),
        }
    }
    Ok(content)
}

fn without_billing_line(text: &str) -> &str {
    if text.starts_with(BILLING_LINE) { text.split_once('\n').map_or("", |(_, rest)| rest.trim_start()) } else { text }
}
