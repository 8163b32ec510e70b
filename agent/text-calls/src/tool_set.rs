//! What the text protocol needs to know of tools. Most of it comes from their JSON Schemas.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::kinds::kinds_of;
use crate::schema::ForeignSchema;
use crate::value::Argument;
use crate::{Malformed, ToolCall, aliases};

const MAX_SHOWN_CALL_BYTES: usize = 600;

#[derive(Debug, Default)]
pub struct ToolSet {
    pub(crate) tools: Vec<ToolShape>,
}

#[derive(Clone, Debug)]
pub struct ToolShape {
    pub(crate) name: String,
    aliases: &'static [&'static str],
    /// The first paragraph of the description.
    pub(crate) purpose: String,
    pub(crate) arguments: Vec<Argument>,
    /// Its schema names no arguments, and forbids none.
    pub(crate) takes_any: bool,
    /// Set for another program's tool.
    pub(crate) schema: Option<Arc<ForeignSchema>>,
}

impl FromIterator<ToolShape> for ToolSet {
    fn from_iter<I: IntoIterator<Item = ToolShape>>(tools: I) -> Self {
        Self { tools: tools.into_iter().collect() }
    }
}

impl ToolSet {
    /// By its name or an alias, either of which may be in a namespace, as in `functions.read_file`.
    pub(crate) fn find(&self, written: &str) -> Option<&ToolShape> {
        let bare = written.rsplit('.').next().unwrap_or(written);
        let named = |name: &str| self.tools.iter().find(|tool| tool.name == name);
        let alike = |name: &str| self.tools.iter().find(|tool| tool.answers_to(name));
        named(written).or_else(|| named(bare)).or_else(|| alike(written)).or_else(|| alike(bare))
    }

    pub(crate) fn no_such_tool(&self, name: &str) -> Malformed {
        let names: Vec<&str> = self.tools.iter().map(|tool| tool.name.as_str()).collect();
        let written = format!("{name:.60}").to_lowercase();
        let likeness = |tool: &ToolShape| {
            let names = tool.aliases.iter().copied().chain([tool.name.as_str()]);
            names.map(|own| strsim::sorensen_dice(own, &written)).fold(0.0, f64::max)
        };
        let nearest = self.tools.iter().rev().max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
        let nearest = nearest.map(|tool| format!(" The nearest is {}.", tool.name)).unwrap_or_default();
        let reason = format!(
            "There is no tool {name:.60}.{nearest} Use one of: {}. If it was not meant as a call, put it in a code fence.",
            names.join(", ")
        );
        Malformed::call(&format!("{name:.60}"), reason)
    }

    pub(crate) fn wrong_format(&self) -> Malformed {
        let example = self.tools.first().map(ToolShape::template).unwrap_or_default();
        Malformed::new(format!(
            "That call cannot be read. Use the tool's name as a tag, with a tag for each argument, like \
             this:\n{example}"
        ))
    }
}

impl ToolShape {
    pub fn new(name: &str, description: &str, schema: &Map<String, Value>) -> Self {
        let required = schema.get("required").and_then(Value::as_array);
        let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        let arguments = properties.map(|(name, own)| {
            Argument::new(
                name,
                kinds_of(own, schema),
                required.is_some_and(|names| names.iter().any(|required| required == name)),
            )
        });
        let arguments: Vec<Argument> = arguments.collect();
        let takes_any = arguments.is_empty() && schema.get("additionalProperties") != Some(&Value::Bool(false));
        let purpose = description.split("\n\n").next().unwrap_or_default().to_owned();
        Self { name: name.to_owned(), aliases: &[], purpose, arguments, takes_any, schema: None }
    }

    /// A call by one of these names is understood too.
    pub fn with_aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    fn answers_to(&self, written: &str) -> bool {
        aliases::is_any_of(written, self.aliases.iter().copied().chain([self.name.as_str()]))
    }

    /// By its name or an alias.
    pub(crate) fn argument(&self, written: &str) -> Option<Cow<'_, Argument>> {
        let named = self.arguments.iter().find(|argument| argument.name == written);
        let known =
            named.or_else(|| self.arguments.iter().find(|argument| aliases::is_argument(written, &argument.name)));
        known
            .map(Cow::Borrowed)
            .or_else(|| self.takes_any.then(|| Cow::Owned(Argument::new(written, Vec::new(), false))))
    }

    /// The one argument that a value with no name can be for.
    pub(crate) fn main_argument(&self) -> Option<&str> {
        let (first, others) = self.arguments.split_first()?;
        others.iter().all(|other| !other.is_required).then_some(&first.name)
    }

    /// Builds a call from the parsed arguments, or reports why they could not be parsed. Values are kept as written.
    pub(crate) fn exact_call_with(&self, written: Result<Value, String>) -> Result<ToolCall, Malformed> {
        let written = match written.map_err(|problem| self.unreadable(&problem))? {
            Value::Object(written) => written,
            Value::Null => Map::new(),
            _ => return Err(self.unreadable("they are not an object")),
        };
        let mut arguments = Map::new();
        for (name, value) in written {
            let argument = self.argument(&name).ok_or_else(|| self.no_such_argument(&name))?;
            let Some(value) = argument.fit(value).map_err(|problem| self.fault(&problem))? else { continue };
            if arguments.insert(argument.name.clone(), value).is_some() {
                return Err(self.repeated_argument(&argument.name));
            }
        }
        self.call(arguments, false)
    }

    /// Makes a call of `arguments`, if the required ones are there.
    pub(crate) fn call(&self, mut arguments: Map<String, Value>, is_raw: bool) -> Result<ToolCall, Malformed> {
        if let Some(schema) = &self.schema {
            schema.conform(&mut arguments, is_raw);
        }
        match self.arguments.iter().find(|argument| argument.is_required && !arguments.contains_key(&argument.name)) {
            Some(missing) => Err(self.fault(&format!("The {} call has no <{}>.", self.name, missing.name))),
            None => Ok(ToolCall { name: self.name.clone(), arguments, is_raw }),
        }
    }

    pub(crate) fn unreadable(&self, problem: &str) -> Malformed {
        self.fault(&format!("The arguments of the {} call cannot be read: {problem}.", self.name))
    }

    pub(crate) fn left_open(&self) -> Malformed {
        self.fault(&format!("The {} call leaves a string or a bracket open.", self.name))
    }

    pub(crate) fn no_such_argument(&self, name: &str) -> Malformed {
        self.fault(&format!("{} has no argument <{name:.60}>.", self.name))
    }

    pub(crate) fn repeated_argument(&self, name: &str) -> Malformed {
        self.fault(&format!("The {} call gives <{name}> twice. Make one call for each.", self.name))
    }

    /// If what came `before` is a whole call, that is shown. From the bare form, a weak model drops its optional parts.
    pub(crate) fn repeated_after(&self, name: &str, before: &Map<String, Value>) -> Malformed {
        let first = self.call(before.clone(), true).ok().and_then(|call| self.raw_arguments(&call));
        let Some(first) = first.filter(|first| first.len() <= MAX_SHOWN_CALL_BYTES) else {
            return self.repeated_argument(name);
        };
        let tool = &self.name;
        let problem = format!("The {tool} call gives <{name}> twice. Make one call for each.");
        Malformed::call(tool, format!("{problem} The first is:\n<{tool}>\n{first}</{tool}>"))
    }

    /// For a fault that may also come of a value that holds the call's own tags.
    pub(crate) fn fault_or_own_tags(&self, problem: &str) -> Malformed {
        let Malformed { reason, .. } = self.fault(problem);
        Malformed::needs_json(&self.name, &format!("{reason}\n"))
    }

    /// `problem`, followed by the right form.
    pub(crate) fn fault(&self, problem: &str) -> Malformed {
        Malformed::call(&self.name, format!("{problem} Write it like this:\n{}", self.template()))
    }
}
