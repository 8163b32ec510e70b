//! Reads a request in the Responses format.

use serde_json::Value;

use crate::chat::{Call, Chat, Content, Input, Item, Options, ToolName};
use crate::failure::Failure;
use crate::format::{list, openai_choice, openai_tools, options, output_schema, text};

const NEED_STORAGE: [&str; 4] = ["previous_response_id", "conversation", "background", "prompt"];
const SEND_ALL: &str = "It stores nothing, so send the whole conversation in `input`, and wait for the reply.";

pub(super) fn read(request: &Value) -> Result<Chat, Failure> {
    if let Some(field) = NEED_STORAGE.iter().find(|field| !matches!(request[field], Value::Null | Value::Bool(false))) {
        return Err(Failure::unsupported(field, SEND_ALL));
    }
    let mut chat = Chat {
        items: vec![Item::System(content_of(request, "instructions")?.text)],
        tools: openai_tools(list(request, "tools")?)?,
        choice: openai_choice(&request["tool_choice"])?,
        options: Options {
            output_schema: output_schema(&request["text"]["format"]),
            ..options(request, &request["max_output_tokens"], &request["reasoning"]["effort"], &Value::Null)
        },
    };
    if request["input"].is_string() {
        chat.items.push(Item::User(content_of(request, "input")?));
    } else {
        list(request, "input")?.iter().try_for_each(|item| read_item(item, &mut chat))?;
    }
    Ok(chat)
}

/// Reasoning, and what hosted tools have done, are left out.
fn read_item(item: &Value, chat: &mut Chat) -> Result<(), Failure> {
    let id = text(&item["call_id"]).to_owned();
    let read = match (text(&item["type"]), text(&item["role"])) {
        ("message" | "", "system" | "developer") => Item::System(content_of(item, "content")?.text),
        ("message" | "", "user") => Item::User(content_of(item, "content")?),
        ("message" | "", "assistant") => Item::Assistant(content_of(item, "content")?.text),
        ("item_reference", _) | ("", "") => return Err(Failure::unsupported("item_reference", SEND_ALL)),
        ("message" | "", role) => {
            return Err(Failure::unknown_role(role));
        }
        ("function_call", _) => {
            Item::Call(Call { id, tool: ToolName::of(item)?, input: Input::of_json(&item["arguments"]) })
        }
        ("custom_tool_call", _) => {
            Item::Call(Call { id, tool: ToolName::of(item)?, input: Input::FreeForm(text(&item["input"]).to_owned()) })
        }
        ("function_call_output" | "custom_tool_call_output", _) => {
            Item::Result { id, content: content_of(item, "output")?, is_error: false }
        }
        ("additional_tools" | "tool_search_output", _) => {
            chat.tools.extend(openai_tools(list(item, "tools")?)?);
            return Ok(());
        }
        _ => return Ok(()),
    };
    chat.items.push(read);
    Ok(())
}

fn content_of(holder: &Value, field: &str) -> Result<Content, Failure> {
    let mut content = Content::default();
    if let Some(plain) = holder[field].as_str() {
        content.add_text(plain);
        return Ok(content);
    }
    for part in list(holder, field)? {
        match text(&part["type"]) {
            "input_text" | "output_text" | "text" => content.add_text(text(&part["text"])),
            "refusal" => content.add_text(text(&part["refusal"])),
            "input_image" if part["image_url"].is_string() => content.add_image_at(text(&part["image_url"])),
            other => content.leave_out(other),
        }
    }
    Ok(content)
}
