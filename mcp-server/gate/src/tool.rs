use std::marker::PhantomData;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::validation::invalid;
use crate::{Call, Hints, Meta, Output, ToolError, ToolSpec, flat_schema};

/// A tool is its input type: the fields are its arguments, and the doc comments are what callers read.
///
/// The type's first paragraph goes into the agent's prompt, so keep it to a line. `State` is what the tool keeps
/// between calls, and is given to [`Registry::with_state`](crate::Registry::with_state).
pub trait Tool<State = ()>: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;
    /// The name by which `helve mcp --tools` selects it.
    const GROUP: &'static str;
    const HINTS: Hints;
    const META: Meta;

    fn run(self, call: &Call, state: &State) -> impl Future<Output = Result<Output, ToolError>> + Send;

    fn spec() -> ToolSpec {
        let mut schema = flat_schema::<Self>();
        let description = schema.shift_remove("description");
        ToolSpec {
            description: description.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned(),
            input_schema: Arc::new(schema),
            meta: Self::META,
            ..ToolSpec::stub(Self::NAME, Self::GROUP, Self::HINTS)
        }
    }
}

/// Runs a tool on arguments that are still JSON. A tool whose schema is known only at run time implements it directly.
pub trait Handler: Send + Sync {
    fn run<'a>(&'a self, arguments: &'a Value, call: &'a Call) -> BoxFuture<'a, Result<Output, ToolError>>;
}

/// The [`Handler`] of a [`Tool`].
pub(crate) struct Typed<T, State>(pub(crate) Arc<State>, pub(crate) PhantomData<fn() -> T>);

impl<T: Tool<State>, State: Send + Sync> Handler for Typed<T, State> {
    fn run<'a>(&'a self, arguments: &'a Value, call: &'a Call) -> BoxFuture<'a, Result<Output, ToolError>> {
        // The schema admits a few values that the type does not, such as an integer beyond 64 bits.
        let input = serde_path_to_error::deserialize::<_, T>(arguments).map_err(|error| {
            invalid(&T::spec(), &format!("The argument `{}` is wrong: {}.", error.path(), error.inner()))
        });
        async move { input?.run(call, &self.0).await }.boxed()
    }
}
