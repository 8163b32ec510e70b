//! A request and its reply, in the same terms for every format.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use helve_providers::{Effort, Image, Usage};
use serde_json::{Value, json};

use crate::failure::Failure;

/// The one argument that a free-form tool is given.
pub(crate) const FREE_FORM_ARGUMENT: &str = "input";

#[derive(Default)]
pub(crate) struct Chat {
    pub(crate) items: Vec<Item>,
    pub(crate) tools: Vec<Tool>,
    pub(crate) choice: ToolChoice,
    pub(crate) options: Options,
}

#[derive(Default)]
pub(crate) struct Options {
    pub(crate) is_one_call_at_a_time: bool,
    pub(crate) max_tokens: Option<u64>,
    pub(crate) temperature: Option<f64>,
    pub(crate) top_p: Option<f64>,
    pub(crate) stop: Vec<String>,
    pub(crate) effort: Option<Effort>,
    pub(crate) output_schema: Option<Value>,
}

pub(crate) enum Item {
    System(String),
    User(Content),
    Assistant(String),
    Call(Call),
    Result { id: String, content: Content, is_error: bool },
}

#[derive(Default)]
pub(crate) struct Content {
    pub(crate) text: String,
    pub(crate) images: Vec<Image>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ToolName {
    pub(crate) namespace: Option<String>,
    pub(crate) name: String,
}

pub(crate) struct Tool {
    pub(crate) name: ToolName,
    pub(crate) description: String,
    pub(crate) schema: Value,
    pub(crate) is_free_form: bool,
}

#[derive(Debug)]
pub(crate) struct Call {
    pub(crate) id: String,
    pub(crate) tool: ToolName,
    pub(crate) input: Input,
}

#[derive(Debug)]
pub(crate) enum Input {
    Arguments(Value),
    FreeForm(String),
}

#[derive(Default)]
pub(crate) struct ToolChoice {
    pub(crate) mode: Mode,
    /// If not empty, no other may be called.
    pub(crate) only: Vec<ToolName>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    #[default]
    Auto,
    None,
    Required,
}

/// A part of the reply. The last is `End` or `Failed`.
#[derive(Debug)]
pub(crate) enum Piece {
    Text(String),
    Reasoning(String),
    Call(Call),
    End(Stop, Usage),
    Failed(Failure),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Done,
    Calls,
    Length,
    Sequence(String),
}

impl Content {
    /// A text is the same whether it comes as one part or as a string.
    pub(crate) fn add_text(&mut self, text: &str) {
        if !self.text.is_empty() && !text.is_empty() {
            self.text.push_str("\n\n");
        }
        self.text.push_str(text);
    }

    /// The proxy fetches nothing, so only a `data:` URL can be shown.
    pub(crate) fn add_image_at(&mut self, url: &str) {
        match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
            Some((_, base64)) => self.add_image(base64),
            None => self.add_text(&format!("[An image at {url:.500}, which you cannot be shown.]")),
        }
    }

    pub(crate) fn add_image(&mut self, base64: &str) {
        match BASE64_STANDARD.decode(base64).ok().and_then(|bytes| Image::from_bytes(&bytes).ok()) {
            Some(image) => self.images.push(image),
            None => self.leave_out("image"),
        }
    }

    /// Refusing it would end the conversation for good, since the client sends it again with each request.
    pub(crate) fn leave_out(&mut self, kind: &str) {
        self.add_text(&format!("[An attachment of the type {kind:.40}, which you cannot be shown.]"));
    }
}

impl ToolName {
    pub(crate) fn of(holder: &Value) -> Result<Self, Failure> {
        let name = holder["name"].as_str().filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| Failure::invalid("A tool, a call or `tool_choice` has no `name`."))?;
        Ok(Self { namespace: holder["namespace"].as_str().map(str::to_owned), name: name.to_owned() })
    }
}

impl Tool {
    /// `holder` has its name and its description.
    pub(crate) fn function(holder: &Value, schema: &Value) -> Result<Self, Failure> {
        let description = holder["description"].as_str().unwrap_or_default().to_owned();
        Ok(Self { name: ToolName::of(holder)?, description, schema: schema.clone(), is_free_form: false })
    }

    /// It takes one text, which may have to follow a grammar.
    pub(crate) fn free_form(holder: &Value) -> Result<Self, Failure> {
        let format = holder["format"].get("grammar").unwrap_or(&holder["format"]);
        let about = match format["definition"].as_str() {
            Some(grammar) => {
                format!("Raw text in this {} grammar:\n{grammar}", format["syntax"].as_str().unwrap_or("formal"))
            }
            None => "Raw text".to_owned(),
        };
        let properties = json!({ FREE_FORM_ARGUMENT: { "type": "string", "description": about } });
        let schema = json!({ "type": "object", "properties": properties, "required": [FREE_FORM_ARGUMENT] });
        Ok(Self { is_free_form: true, ..Self::function(holder, &schema)? })
    }
}

impl Input {
    /// Arguments that are no JSON are kept as text, since the history has them so.
    pub(crate) fn of_json(arguments: &Value) -> Self {
        Self::Arguments(match arguments.as_str().map(str::trim) {
            Some("") => json!({}),
            Some(text) => serde_json::from_str(text).unwrap_or_else(|_| arguments.clone()),
            None => arguments.clone(),
        })
    }
}
