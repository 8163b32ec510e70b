use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use futures::future::BoxFuture;
use jsonschema::Validator;
use serde::Deserialize;
use serde_json::Value;

use crate::validation::{clip, invalid, validate};
use crate::{Call, Output, Tool, ToolError, ToolSpec};

type Run = for<'a> fn(&'a ToolSpec, &'a Value, &'a Call) -> BoxFuture<'a, Result<Output, ToolError>>;

/// The tools on offer, in the order that they are listed.
#[derive(Clone, Default)]
pub struct Registry {
    tools: Vec<Arc<Registered>>,
    /// Those that are not on offer to this caller, each with the reason.
    withheld: Vec<(Arc<Registered>, Arc<str>)>,
    on_demand: Vec<(&'static str, &'static str)>,
}

pub(crate) struct Registered {
    pub(crate) spec: ToolSpec,
    /// Compiled on first use, which keeps start-up short.
    validator: OnceLock<Result<Validator, String>>,
    run: Run,
}

impl Registry {
    pub fn with<T: Tool>(mut self) -> Self {
        self.tools.push(Arc::new(Registered {
            spec: ToolSpec::of::<T>(),
            validator: OnceLock::new(),
            run: run_typed::<T>,
        }));
        self
    }

    pub fn extend(&mut self, more: Self) {
        self.tools.extend(more.tools);
        self.on_demand.extend(more.on_demand);
    }

    /// The agent is told only `summary` of this group, until it asks for more.
    pub fn on_demand(mut self, group: &'static str, summary: &'static str) -> Self {
        self.on_demand.push((group, summary));
        self
    }

    /// Each such group that has tools on offer, with its summary.
    pub fn groups_on_demand(&self) -> impl Iterator<Item = (&str, &str)> {
        self.on_demand.iter().copied().filter(|(group, _)| self.specs().any(|spec| spec.group == *group))
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&ToolSpec) -> bool) {
        self.tools.retain(|tool| keep(&tool.spec));
    }

    pub(crate) fn withhold(&mut self, keep: impl Fn(&ToolSpec) -> bool, reason: &str) {
        let reason = Arc::from(reason);
        let others = self.tools.extract_if(.., |tool| !keep(&tool.spec));
        self.withheld.extend(others.map(|tool| (tool, Arc::clone(&reason))));
    }

    pub fn offers(&self, name: &str) -> bool {
        self.specs().any(|spec| spec.name == name)
    }

    pub fn specs(&self) -> impl Iterator<Item = &ToolSpec> {
        self.tools.iter().map(|tool| &tool.spec)
    }

    /// Also of a tool that is withheld.
    pub fn spec(&self, name: &str) -> Result<&ToolSpec, ToolError> {
        self.withheld(name).map_or_else(|| self.find(name), |(tool, _)| Ok(tool)).map(|tool| &tool.spec)
    }

    fn withheld(&self, name: &str) -> Option<&(Arc<Registered>, Arc<str>)> {
        self.withheld.iter().find(|(tool, _)| tool.spec.name == name)
    }

    pub(crate) fn find(&self, name: &str) -> Result<&Registered, ToolError> {
        self.tools.iter().find(|tool| tool.spec.name == name).map(Arc::as_ref).ok_or_else(|| {
            let names: Vec<&str> = self.specs().map(|spec| spec.name.as_str()).collect();
            let advice = if names.is_empty() {
                "Answer without tools.".to_owned()
            } else {
                format!("Use one of: {}.", names.join(", "))
            };
            match self.withheld(name) {
                Some((_, reason)) => ToolError::Refused(format!("{name} may not be used: {reason}. {advice}")),
                None => ToolError::Failed(format!("There is no tool `{}`. {advice}", clip(name))),
            }
        })
    }
}

impl Registered {
    pub(crate) async fn run(&self, arguments: &Value, call: &Call) -> Result<Output, ToolError> {
        let compile = || {
            let schema = Value::Object((*self.spec.input_schema).clone());
            jsonschema::draft202012::new(&schema).map_err(|error| error.to_string())
        };
        let validator = self.validator.get_or_init(compile).as_ref().map_err(|error| {
            ToolError::Failed(format!("{} has an invalid schema and cannot be used: {error}.", self.spec.name))
        })?;
        validate(&self.spec, validator, arguments)?;
        (self.run)(&self.spec, arguments, call).await
    }
}

fn run_typed<'a, T: Tool>(
    spec: &'a ToolSpec,
    arguments: &'a Value,
    call: &'a Call,
) -> BoxFuture<'a, Result<Output, ToolError>> {
    // The schema admits a few values that the type does not, such as an integer beyond 64 bits.
    let mut track = serde_path_to_error::Track::new();
    let input = <T as Deserialize>::deserialize(serde_path_to_error::Deserializer::new(arguments, &mut track))
        .map_err(|error| invalid(spec, &format!("The argument `{}` is wrong: {error}.", track.path())));
    async move { input?.run(call).await }.boxed()
}
