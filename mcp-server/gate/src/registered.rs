//! A tool with its schema, ready to be run.

use std::sync::OnceLock;

use jsonschema::Validator;
use serde_json::Value;

use crate::validation::validate;
use crate::{Call, Handler, Output, ToolError, ToolSpec};

pub struct Registered {
    pub spec: ToolSpec,
    /// Compiled on first use, which keeps start-up short.
    validator: OnceLock<Result<Validator, String>>,
    validates: bool,
    handler: Box<dyn Handler>,
}

impl Registered {
    pub fn new(spec: ToolSpec, handler: impl Handler + 'static) -> Self {
        Self { spec, validator: OnceLock::new(), validates: true, handler: Box::new(handler) }
    }

    /// For a tool under test, which must also be sent invalid arguments.
    pub fn without_validation(self) -> Self {
        Self { validates: false, ..self }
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
        if self.validates {
            validate(&self.spec, self.validator()?, arguments)?;
        }
        self.handler.run(arguments, call).await
    }
}
