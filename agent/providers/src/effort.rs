//! The reasoning effort, and the request fields by which each service takes it.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::wire::Parameter;

/// `low`, `medium`, `high`, `xhigh`, or `ultra`: a team of agents, which costs many more tokens. Any other word, such
/// as `none`, goes to the service as it is.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Effort(String);

impl Effort {
    /// `ultra` starts a team of agents. It is not a level that a model knows.
    pub fn is_ultra(&self) -> bool {
        self.0 == "ultra"
    }
}

impl FromStr for Effort {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let word = text.to_lowercase().replace([' ', '-', '_'], "");
        let is_word = !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase());
        is_word.then_some(Self(word)).ok_or("an effort is low, medium, high, xhigh or ultra")
    }
}

impl TryFrom<String> for Effort {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Effort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EffortStyle {
    Field,
    /// The same field, where `high` is the highest.
    FieldUpToHigh,
    DeepSeek,
    OpenRouter,
    ChatTemplate,
    Anthropic,
    Ollama,
    Unsupported,
}

impl EffortStyle {
    pub(crate) fn parameters(self, Effort(level): &Effort) -> Vec<Parameter> {
        let or_highest = |highest: &str| json!(if level == "xhigh" { highest } else { level });
        let field = |value: Value| Parameter::optional("reasoning_effort", value, &["effort"]);
        let is_off = level == "none";
        match self {
            Self::Field => vec![field(json!(level))],
            Self::FieldUpToHigh => vec![field(or_highest("high"))],
            Self::DeepSeek if is_off => vec![Parameter::optional("thinking", json!({ "type": "disabled" }), &[])],
            Self::DeepSeek => vec![field(if level == "medium" { json!("high") } else { or_highest("max") })],
            Self::OpenRouter => vec![Parameter::optional("reasoning", json!({ "effort": level }), &["effort"])],
            Self::ChatTemplate => {
                let settings = if is_off {
                    json!({ "enable_thinking": false })
                } else {
                    json!({ "enable_thinking": true, "reasoning_effort": level })
                };
                vec![Parameter::optional("chat_template_kwargs", settings, &["effort"])]
            }
            Self::Ollama => {
                vec![Parameter::optional("think", if is_off { json!(false) } else { or_highest("max") }, &[])]
            }
            Self::Anthropic if is_off => Vec::new(),
            Self::Anthropic => vec![
                Parameter::optional("output_config", json!({ "effort": level }), &["effort"]),
                Parameter::optional("thinking", json!({ "type": "adaptive", "display": "summarized" }), &[]),
            ],
            Self::Unsupported => Vec::new(),
        }
    }
}
