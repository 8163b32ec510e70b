//! The wire formats that clients speak.

mod completions;
mod messages;
mod responses;

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

pub(crate) use self::completions::Completions;
pub(crate) use self::messages::Messages;
pub(crate) use self::responses::Responses;
use crate::chat::{Chat, Mode, Options, Piece, Tool, ToolChoice, ToolName};
use crate::failure::Failure;

/// A value of it is one reply. It returns server-sent events, and also builds the whole that an unstreamed request gets.
pub(crate) trait Format: Send + 'static {
    /// Fields that it does not know are ignored.
    fn read(request: &Value) -> Result<Chat, Failure>;
    /// `prompt_tokens` is an estimate.
    fn new(request: &Value, model: &str, prompt_tokens: u64) -> Self;
    fn start(&mut self) -> String;
    fn write(&mut self, piece: Piece) -> String;
    /// Clients give up on a silent stream, and some do not count a comment.
    fn keep_alive(&mut self) -> String;
    fn whole(self) -> Value;
}

pub(crate) fn fresh_id(prefix: &str) -> String {
    format!("{prefix}{}", uuid::Uuid::new_v4().simple())
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

/// Its name is its `type`.
fn named_event(data: &Value) -> String {
    format!("event: {}\ndata: {data}\n\n", text(&data["type"]))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn append(value: &mut Value, more: &str) {
    match value {
        Value::String(text) => text.push_str(more),
        _ => *value = more.into(),
    }
}

/// A field that is left out is an empty list.
fn list<'a>(holder: &'a Value, field: &str) -> Result<&'a [Value], Failure> {
    match &holder[field] {
        Value::Null => Ok(&[]),
        Value::Array(items) => Ok(items),
        _ => Err(Failure::invalid(format!("`{field}` must be a list."))),
    }
}

/// What all formats name alike.
fn options(request: &Value, max_tokens: &Value, effort: &Value, stop: &Value) -> Options {
    let stop = stop.as_array().into_iter().flatten().chain([stop]).filter_map(Value::as_str);
    Options {
        is_one_call_at_a_time: request["parallel_tool_calls"] == false,
        max_tokens: max_tokens.as_u64().filter(|tokens| *tokens > 0),
        temperature: request["temperature"].as_f64(),
        top_p: request["top_p"].as_f64(),
        stop: stop.filter(|sequence| !sequence.is_empty()).map(str::to_owned).collect(),
        effort: effort.as_str().and_then(|level| level.parse().ok()),
        output_schema: None,
    }
}

fn output_schema(format: &Value) -> Option<Value> {
    match text(&format["type"]) {
        "json_schema" => unwrapped(format).get("schema").cloned(),
        "json_object" => Some(json!({ "type": "object" })),
        _ => None,
    }
}

/// Chat Completions nests under the name of the `type` what Responses has beside it.
fn unwrapped(value: &Value) -> &Value {
    value.get(text(&value["type"])).filter(|inner| inner.is_object()).unwrap_or(value)
}

/// In either of OpenAI's formats. Hosted tools are left out, since some clients offer them unasked.
fn openai_tools(listed: &[Value]) -> Result<Vec<Tool>, Failure> {
    let mut tools = Vec::new();
    for tool in listed {
        let own = unwrapped(tool);
        match text(&tool["type"]) {
            "function" => tools.push(Tool::function(own, &own["parameters"])?),
            "custom" => tools.push(Tool::free_form(own)?),
            "namespace" => {
                for mut inner in openai_tools(list(tool, "tools")?)? {
                    inner.name.namespace = Some(ToolName::of(tool)?.name);
                    tools.push(inner);
                }
            }
            "" => return Err(Failure::invalid("A tool has no `type`.")),
            _ => {}
        }
    }
    Ok(tools)
}

fn openai_choice(choice: &Value) -> Result<ToolChoice, Failure> {
    let is_own = |tool: &&Value| matches!(text(&tool["type"]), "function" | "custom");
    let (mode, only) = match choice.as_str().unwrap_or(text(&choice["type"])) {
        "" | "auto" => (Mode::Auto, Vec::new()),
        "none" => (Mode::None, Vec::new()),
        "required" => (Mode::Required, Vec::new()),
        "function" | "custom" => (Mode::Required, vec![ToolName::of(unwrapped(choice))?]),
        "allowed_tools" => {
            let allowed = list(unwrapped(choice), "tools")?.iter().filter(is_own);
            let only: Vec<_> = allowed.map(|tool| ToolName::of(unwrapped(tool))).collect::<Result<_, _>>()?;
            (if only.is_empty() { Mode::None } else { openai_choice(&unwrapped(choice)["mode"])?.mode }, only)
        }
        _ => return Err(Failure::unsupported("tool_choice", "It can force only a tool that the client runs.")),
    };
    Ok(ToolChoice { mode, only })
}
