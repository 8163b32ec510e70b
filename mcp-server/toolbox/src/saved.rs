//! A script as a tool: what it must export, and what its result becomes.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{Arguments, Call, Handler, Hints, Output, Registered, TOOLBOX_GROUP, ToolError, ToolSpec};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::script::Script;

const MAX_TESTS: usize = 50;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Exports {
    description: String,
    input_schema: Map<String, Value>,
    #[serde(default, skip_serializing)]
    pub(crate) tests: Vec<Test>,
}

#[derive(Deserialize)]
pub(crate) struct Test {
    pub(crate) name: Option<String>,
    #[serde(default)]
    pub(crate) input: Arguments,
    pub(crate) expect: Value,
    /// The scratch workspace's, by path.
    #[serde(default)]
    pub(crate) files: BTreeMap<String, String>,
}

impl Exports {
    pub(crate) async fn of(script: &Script, call: &Call) -> Result<Self, ToolError> {
        let wrong = |problem: &dyn std::fmt::Display| {
            script.failed(&format!(
                "Its exports are wrong: {problem}. It needs a `description`, an `inputSchema` of type object, \
                 and may have up to {MAX_TESTS} `tests`, each {{input, expect, files?}}."
            ))
        };
        let mut exports: Self = serde_json::from_value(script.run(None, call).await?).map_err(|error| wrong(&error))?;
        if exports.input_schema.entry("type").or_insert("object".into()) != "object" {
            return Err(wrong(&"`inputSchema` is of another type"));
        }
        if exports.tests.len() > MAX_TESTS { Err(wrong(&"there are too many tests")) } else { Ok(exports) }
    }

    pub(crate) fn register(&self, name: &str, script: Arc<Script>) -> Arc<Registered> {
        let description = self.description.clone();
        let input_schema = Arc::new(self.input_schema.clone());
        let spec = ToolSpec { description, input_schema, ..ToolSpec::stub(name, TOOLBOX_GROUP, Hints::ANYTHING) };
        Arc::new(Registered::new(spec, Saved(script)))
    }
}

struct Saved(Arc<Script>);

impl Handler for Saved {
    fn run<'a>(&'a self, arguments: &'a Value, call: &'a Call) -> BoxFuture<'a, Result<Output, ToolError>> {
        async move {
            let result = self.0.run(Some(arguments), call).await?;
            let text = result.as_str().map_or_else(|| result.to_string(), str::to_owned);
            let summary = format!("{:.24}", text.lines().next().unwrap_or_default());
            Ok(Output { structured: Some(result), ..Output::new(text, summary) })
        }
        .boxed()
    }
}
