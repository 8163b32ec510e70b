//! The reasoning effort, and the request fields by which each service takes it.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::wire::Parameter;

/// From the lowest up.
const LEVELS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];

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

    fn rank(&self) -> Option<usize> {
        LEVELS.iter().position(|level| *level == self.0)
    }

    pub(crate) fn at_most(&self, highest: Option<&Self>) -> Self {
        highest.filter(|highest| highest.rank() < self.rank()).unwrap_or(self).clone()
    }

    /// The level to try once this one is refused with `message`: the nearest below that it names, or else `high`,
    /// which every service with levels has. `None` if the service seems to have no levels.
    pub(crate) fn lower_after(&self, message: &str) -> Option<Self> {
        let lower = &LEVELS[..self.rank()?];
        let is_named =
            |level: &&&str| message.split(|letter: char| !letter.is_alphabetic()).any(|word| word == **level);
        let level = lower.iter().rfind(is_named).or_else(|| lower.iter().find(|level| **level == "high"))?;
        Some(Self((*level).to_owned()))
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
    /// In a `reasoning` object.
    Nested,
    ChatTemplate,
    /// For vLLM, which reads the field for some models and gives the template's settings to others.
    ChatTemplateAndField,
    Anthropic,
    Ollama,
    Unsupported,
}

impl EffortStyle {
    pub(crate) fn parameters(self, effort @ Effort(level): &Effort) -> Vec<Parameter> {
        let or_highest = |highest: &str| json!(if level == "xhigh" { highest } else { level });
        let field = |value: Value| Parameter::effort("reasoning_effort", value);
        let is_off = level == "none";
        match self {
            Self::Field => vec![field(json!(level))],
            Self::FieldUpToHigh => vec![field(or_highest("high"))],
            Self::DeepSeek | Self::Anthropic if is_off => {
                vec![Parameter::optional("thinking", json!({ "type": "disabled" }), &[])]
            }
            Self::DeepSeek => vec![field(if level == "medium" { json!("high") } else { or_highest("max") })],
            Self::Nested => vec![Parameter::effort("reasoning", json!({ "effort": level }))],
            Self::ChatTemplate => {
                let settings = if is_off {
                    json!({ "enable_thinking": false })
                } else {
                    json!({ "enable_thinking": true, "reasoning_effort": level })
                };
                vec![Parameter::effort("chat_template_kwargs", settings)]
            }
            Self::ChatTemplateAndField => {
                [Self::Field, Self::ChatTemplate].map(|style| style.parameters(effort)).concat()
            }
            Self::Ollama => {
                vec![Parameter::effort("think", if is_off { json!(false) } else { or_highest("max") })]
            }
            Self::Anthropic => vec![
                Parameter::effort("output_config", json!({ "effort": level })),
                Parameter::optional("thinking", json!({ "type": "adaptive", "display": "summarized" }), &[]),
            ],
            Self::Unsupported => Vec::new(),
        }
    }
}
