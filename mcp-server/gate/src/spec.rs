//! What is known about a tool without running it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

pub type Arguments = Map<String, Value>;

pub fn arguments_of<const N: usize>(pairs: [(&str, Value); N]) -> Arguments {
    pairs.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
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

    /// Whether changing the workspace's files is all that the tool does.
    pub fn changes_files(self) -> bool {
        self.destructive && !self.open_world
    }
}

/// What the agent and the front ends need to know about a tool. Permission never depends on it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Meta {
    pub kind: ToolKind,
    /// Starts a call's row, as in "Read". If it is empty, the tool's name does.
    pub verb: &'static str,
    /// What other agents call the same tool. List only names that have one meaning.
    pub aliases: &'static [&'static str],
    /// What grants it in the agents' files of Claude Code, Copilot and opencode, in lower case and without `-` and `_`.
    /// One name may grant several tools.
    pub granted_by: &'static [&'static str],
    /// A small model chooses better among few tools, so its prompt lists only these. It can still call the others.
    pub for_small_models: bool,
    /// The prompt leaves it out, since the result that makes it useful tells of it.
    pub is_follow_up: bool,
    /// The arguments that a small model's prompt leaves out.
    pub advanced: &'static [&'static str],
    /// What an MCP client's model is told after the description's first paragraph. It gets no argument's description.
    pub usage: &'static str,
    pub evidence: Evidence,
    /// The arguments that are paths or globs. Blank space that a model puts around them is removed.
    pub paths: &'static [&'static str],
    /// The argument that is the whole text of the file at the first of `paths`.
    pub content: Option<&'static str>,
}

impl Meta {
    pub const fn new(kind: ToolKind, verb: &'static str) -> Self {
        Self {
            kind,
            verb,
            aliases: &[],
            granted_by: &[],
            for_small_models: false,
            is_follow_up: false,
            advanced: &[],
            usage: "",
            evidence: Evidence::None,
            paths: &[],
            content: None,
        }
    }
}

/// What sort of thing a tool does, for choosing how to show its calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ToolKind {
    Read,
    Edit,
    Delete,
    Move,
    Search,
    Execute,
    Fetch,
    /// It runs a subagent.
    Agent,
    /// It stands for one of a goal's workers, and is no real tool.
    Worker,
    #[default]
    Other,
}

/// What a successful call proves to a goal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Evidence {
    #[default]
    None,
    /// The agent has looked at the call's subject.
    Inspection,
    /// The result shows a running program's values.
    Trace,
    /// An inspection whose result has pictures and an audit of a page.
    Screenshot,
}

#[derive(Clone, Debug)]
pub struct ToolSpec {
    pub name: String,
    pub group: String,
    pub description: String,
    pub input_schema: Arc<Map<String, Value>>,
    /// Only another server's tool may have one.
    pub output_schema: Option<Arc<Map<String, Value>>>,
    pub hints: Hints,
    pub meta: Meta,
}

impl ToolSpec {
    /// What is known of a tool, or of a group of them, before it is loaded.
    pub fn stub(name: &str, group: &str, hints: Hints) -> Self {
        Self {
            name: name.to_owned(),
            group: group.to_owned(),
            description: String::new(),
            input_schema: Arc::default(),
            output_schema: None,
            hints,
            meta: Meta::default(),
        }
    }

    pub fn verb(&self) -> &str {
        if self.meta.verb.is_empty() { &self.name } else { self.meta.verb }
    }

    /// As a small model's prompt lists it, if it does.
    pub fn for_small_models(&self) -> Option<Self> {
        let mut schema = (*self.input_schema).clone();
        if let Some(Value::Object(arguments)) = schema.get_mut("properties") {
            arguments.retain(|name, _| !self.meta.advanced.contains(&name.as_str()));
        }
        self.meta.for_small_models.then(|| Self { input_schema: Arc::new(schema), ..self.clone() })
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
