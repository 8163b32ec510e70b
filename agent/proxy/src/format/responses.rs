//! OpenAI's Responses.

mod request;

use helve_providers::Usage;
use serde_json::{Value, json};

use super::{Format, fresh_id, named_event, now};
use crate::chat::{Call, Chat, Input, Piece, Stop};
use crate::failure::Failure;

pub(crate) struct Responses {
    response: Value,
    /// The items that are done.
    output: Vec<Value>,
    open: Option<OpenText>,
    events: u64,
}

struct OpenText {
    kind: &'static TextKind,
    id: String,
    text: String,
}

/// The names that differ between a message and reasoning.
#[derive(PartialEq, Eq)]
struct TextKind {
    item: &'static str,
    id_prefix: &'static str,
    parts_field: &'static str,
    part: &'static str,
    part_event: &'static str,
    text_event: &'static str,
}

const MESSAGE: TextKind = TextKind {
    item: "message",
    id_prefix: "msg_",
    parts_field: "content",
    part: "output_text",
    part_event: "content_part",
    text_event: "output_text",
};
const REASONING: TextKind = TextKind {
    item: "reasoning",
    id_prefix: "rs_",
    parts_field: "summary",
    part: "summary_text",
    part_event: "reasoning_summary_part",
    text_event: "reasoning_summary_text",
};

impl Format for Responses {
    fn read(request: &Value) -> Result<Chat, Failure> {
        request::read(request)
    }

    /// The tools are not repeated, since each event that keeps the stream alive would carry them.
    fn new(request: &Value, model: &str, _: u64) -> Self {
        let response = json!({
            "id": fresh_id("resp_"), "object": "response", "created_at": now(), "model": model, "status": "in_progress",
            "output": [], "error": null, "incomplete_details": null, "usage": null, "store": false, "tools": [],
            "tool_choice": request.get("tool_choice").filter(|choice| !choice.is_null()).unwrap_or(&json!("auto")),
            "parallel_tool_calls": request["parallel_tool_calls"] != false,
        });
        Self { response, output: Vec::new(), open: None, events: 0 }
    }

    fn start(&mut self) -> String {
        self.about_response("created") + &self.keep_alive()
    }

    fn write(&mut self, piece: Piece) -> String {
        match piece {
            Piece::Text(more) => self.add_text(&MESSAGE, &more),
            Piece::Reasoning(more) => self.add_text(&REASONING, &more),
            Piece::Call(call) => self.close("completed") + &self.add_call(call),
            Piece::End(stop, usage) => self.end(if stop == Stop::Length { "incomplete" } else { "completed" }, usage),
            Piece::Failed(failure) => {
                self.response["error"] = failure.details();
                self.end("failed", Usage::default())
            }
        }
    }

    fn keep_alive(&mut self) -> String {
        self.about_response("in_progress")
    }

    fn whole(self) -> Value {
        self.response
    }
}

impl Responses {
    fn event(&mut self, name: &str, mut fields: Value) -> String {
        fields["type"] = format!("response.{name}").into();
        fields["sequence_number"] = self.events.into();
        self.events += 1;
        named_event(&fields)
    }

    fn about_response(&mut self, name: &str) -> String {
        self.event(name, json!({ "response": self.response }))
    }

    /// For the item that comes after those that are done.
    fn about_item(&mut self, name: &str, id: &str, mut fields: Value) -> String {
        fields["item_id"] = id.into();
        fields["output_index"] = self.output.len().into();
        self.event(name, fields)
    }

    fn item_event(&mut self, stage: &str, item: &Value) -> String {
        self.event(&format!("output_item.{stage}"), json!({ "output_index": self.output.len(), "item": item }))
    }

    fn about_text(&mut self, open: &OpenText, name: &str, mut fields: Value) -> String {
        fields[format!("{}_index", open.kind.parts_field)] = 0.into();
        self.about_item(name, &open.id, fields)
    }

    fn add_text(&mut self, kind: &'static TextKind, more: &str) -> String {
        let mut events = String::new();
        let mut open = self.open.take_if(|open| open.kind == kind).unwrap_or_else(|| {
            let open = OpenText { kind, id: fresh_id(kind.id_prefix), text: String::new() };
            events += &self.close("completed");
            events += &self.item_event("added", &open.item("in_progress", &[]));
            events += &self.about_text(&open, &format!("{}.added", kind.part_event), json!({ "part": open.part() }));
            open
        });
        open.text.push_str(more);
        events +=
            &self.about_text(&open, &format!("{}.delta", kind.text_event), json!({ "delta": more, "logprobs": [] }));
        self.open = Some(open);
        events
    }

    fn close(&mut self, status: &str) -> String {
        let Some(open) = self.open.take() else { return String::new() };
        let item = open.item(status, &[open.part()]);
        let events = [
            self.about_text(
                &open,
                &format!("{}.done", open.kind.text_event),
                json!({ "text": open.text, "logprobs": [] }),
            ),
            self.about_text(&open, &format!("{}.done", open.kind.part_event), json!({ "part": open.part() })),
            self.item_event("done", &item),
        ];
        self.output.push(item);
        events.concat()
    }

    fn add_call(&mut self, Call { id: call_id, tool, input }: Call) -> String {
        let (kind, id, field, text) = match input {
            Input::Arguments(arguments) => ("function_call", fresh_id("fc_"), "arguments", arguments.to_string()),
            Input::FreeForm(input) => ("custom_tool_call", fresh_id("ctc_"), "input", input),
        };
        let mut item = json!({ "type": kind, "id": id, "call_id": call_id, "name": tool.name, field: "", "status": "in_progress" });
        if let Some(namespace) = tool.namespace {
            item["namespace"] = namespace.into();
        }
        let mut events = self.item_event("added", &item);
        events += &self.about_item(&format!("{kind}_{field}.delta"), &id, json!({ "delta": text }));
        events += &self.about_item(&format!("{kind}_{field}.done"), &id, json!({ field: text, "name": tool.name }));
        item[field] = text.into();
        item["status"] = "completed".into();
        events += &self.item_event("done", &item);
        self.output.push(item);
        events
    }

    fn end(&mut self, status: &str, Usage { prompt_tokens, reply_tokens }: Usage) -> String {
        let closing = self.close(if status == "completed" { status } else { "incomplete" });
        self.response["status"] = status.into();
        self.response["output"] = std::mem::take(&mut self.output).into();
        self.response["incomplete_details"] =
            (status == "incomplete").then(|| json!({ "reason": "max_output_tokens" })).into();
        self.response["usage"] = json!({
            "input_tokens": prompt_tokens, "input_tokens_details": { "cached_tokens": 0 },
            "output_tokens": reply_tokens, "output_tokens_details": { "reasoning_tokens": 0 },
            "total_tokens": prompt_tokens.saturating_add(reply_tokens),
        });
        closing + &self.about_response(status)
    }
}

impl OpenText {
    fn item(&self, status: &str, parts: &[Value]) -> Value {
        let mut item = json!({ "type": self.kind.item, "id": self.id, self.kind.parts_field: parts });
        if *self.kind == MESSAGE {
            item["role"] = "assistant".into();
            item["status"] = status.into();
        }
        item
    }

    fn part(&self) -> Value {
        let mut part = json!({ "type": self.kind.part, "text": self.text });
        if *self.kind == MESSAGE {
            part["annotations"] = json!([]);
        }
        part
    }
}
