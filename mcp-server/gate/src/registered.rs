//! A tool with its schema, ready to be run.

use std::sync::OnceLock;

use futures::FutureExt;
use futures::future::BoxFuture;
use jsonschema::Validator;
use serde::Deserialize;
use serde_json::Value;

use crate::validation::{invalid, validate};
use crate::{Call, FoundTool, Output, Tool, ToolError, ToolSpec};

pub struct Registered {
    pub spec: ToolSpec,
    /// Compiled on first use, which keeps start-up short.
    validator: OnceLock<Result<Validator, String>>,
    body: Body,
}

type RunTyped = for<'a> fn(&'a ToolSpec, &'a Value, &'a Call) -> BoxFuture<'a, Result<Output, ToolError>>;

enum Body {
    BuiltIn(RunTyped),
    Found(Box<dyn FoundTool>),
    /// It is under test, so it gets whatever it is sent.
    Unguarded(Box<dyn FoundTool>),
}

impl Registered {
    pub(crate) fn of<T: Tool>() -> Self {
        Self { spec: ToolSpec::of::<T>(), validator: OnceLock::new(), body: Body::BuiltIn(run_typed::<T>) }
    }

    pub fn found(spec: ToolSpec, tool: impl FoundTool + 'static) -> Self {
        Self { spec, validator: OnceLock::new(), body: Body::Found(Box::new(tool)) }
    }

    pub fn unguarded(spec: ToolSpec, tool: impl FoundTool + 'static) -> Self {
        Self { spec, validator: OnceLock::new(), body: Body::Unguarded(Box::new(tool)) }
    }

    /// A `$ref` to a URL or a file is never followed, so such a schema is an error.
    pub fn validator(&self) -> Result<&Validator, ToolError> {
        let schema = || Value::Object((*self.spec.input_schema).clone());
        let compiled =
            self.validator.get_or_init(|| jsonschema::validator_for(&schema()).map_err(|error| error.to_string()));
        compiled.as_ref().map_err(|error| {
            ToolError::Failed(format!("{} has an invalid schema and cannot be used: {error:.300}.", self.spec.name))
        })
    }

    pub(crate) async fn run(&self, arguments: &Value, call: &Call) -> Result<Output, ToolError> {
        if !matches!(self.body, Body::Unguarded(_)) {
            validate(&self.spec, self.validator()?, arguments)?;
        }
        match &self.body {
            Body::BuiltIn(run) => run(&self.spec, arguments, call).await,
            Body::Found(tool) | Body::Unguarded(tool) => tool.run(arguments, call).await,
        }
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
