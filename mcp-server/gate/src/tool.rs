use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Call, Output, ToolError};

pub type Arguments = Map<String, Value>;

/// A tool is its input type: the fields are its arguments, and the doc comments are what callers read.
///
/// The type's first paragraph goes into the agent's prompt, so keep it to a line.
pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;
    /// The name by which `helve mcp --tools` selects it.
    const GROUP: &'static str;
    const HINTS: Hints;

    fn run(self, call: &Call) -> impl Future<Output = Result<Output, ToolError>> + Send;
}

/// What a client may expect of a tool. The gate never relies on these: it goes by what a call does.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "these are MCP's four annotations")]
pub struct Hints {
    pub read_only: bool,
    pub destructive: bool,
    pub idempotent: bool,
    pub open_world: bool,
}

impl Hints {
    pub const READS: Self = Self { read_only: true, destructive: false, idempotent: true, open_world: false };
    pub const ANYTHING: Self = Self { read_only: false, destructive: true, idempotent: false, open_world: true };
    pub const WRITES: Self = Self { read_only: false, destructive: true, idempotent: false, open_world: false };
}

/// Everything that is published about a tool.
#[derive(Clone, Debug)]
pub struct ToolSpec {
    pub name: String,
    pub group: String,
    pub description: String,
    pub input_schema: Arc<Map<String, Value>>,
    /// Only another server's tool may have one.
    pub output_schema: Option<Arc<Map<String, Value>>>,
    pub hints: Hints,
}

impl ToolSpec {
    pub(crate) fn of<T: Tool>() -> Self {
        let mut schema = crate::flat_schema::<T>();
        let description = schema.shift_remove("description");
        Self {
            name: T::NAME.to_owned(),
            group: T::GROUP.to_owned(),
            description: description.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned(),
            input_schema: Arc::new(schema),
            output_schema: None,
            hints: T::HINTS,
        }
    }

    /// What is known of a tool, or of a group of them, before it is loaded.
    pub fn stub(name: &str, group: &str, hints: Hints) -> Self {
        let (description, input_schema) = Default::default();
        Self { name: name.to_owned(), group: group.to_owned(), description, input_schema, output_schema: None, hints }
    }

    /// Each argument's name and schema, in the order declared.
    pub fn arguments(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.input_schema.get("properties").and_then(Value::as_object).into_iter().flatten()
    }

    pub fn requires(&self, argument: &str) -> bool {
        let required = self.input_schema.get("required").and_then(Value::as_array);
        required.is_some_and(|names| names.iter().any(|name| name == argument))
    }

    /// The argument that says what a call is about, such as its path. It is always the first.
    pub fn subject<'a>(&self, arguments: &'a Arguments) -> &'a str {
        self.arguments().next().and_then(|(name, _)| arguments.get(name)?.as_str()).unwrap_or_default()
    }
}
