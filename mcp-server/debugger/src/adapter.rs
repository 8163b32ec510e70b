//! Starts a debugger with no editor, and brings its program to the first line.

mod installed;
mod process;
mod recipes;

use std::collections::BTreeMap;
use std::sync::Arc;

use helve_gate::{Launcher, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

pub use self::installed::survey;
pub(crate) use self::process::Process;
pub(crate) use self::recipes::Recipe;
use crate::launch::Launch;
use crate::link::{LinkError, ask, items};
use crate::session::{Backend, Session};

/// A debug adapter for when there is no editor.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AdapterConfig {
    /// The program and its arguments. It is spoken to on stdio, or over TCP if an argument holds `${port}`.
    #[schemars(length(min = 1))]
    pub command: Vec<String>,
    /// The endings of the programs that it debugs, such as `.rb`.
    #[serde(default)]
    pub extensions: Vec<String>,
    /// Added to each launch configuration.
    #[serde(default)]
    pub launch: Map<String, Value>,
}

/// The user's own adapters, by the `type` that names them in `launch.json`.
pub type Adapters = BTreeMap<String, AdapterConfig>;

/// Tries each way to start the debugger, until one answers. Also returns what it can do.
pub(crate) async fn connect(
    recipe: &Recipe,
    launch: &Launch,
    launcher: Arc<Launcher>,
) -> Result<(Backend, Value), ToolError> {
    let mut complaint = String::new();
    let hello = json!({
        "clientID": "helve", "adapterID": launch.adapter_type(), "pathFormat": "path", "linesStartAt1": true,
        "columnsStartAt1": true, "supportsVariableType": true,
    });
    for words in &recipe.commands {
        let mut backend = match process::start(words, recipe, &launcher).await {
            Ok(backend) => backend,
            Err(problem) => {
                complaint = problem;
                continue;
            }
        };
        match ask(&*backend.link, "initialize", hello.clone()).await {
            Ok(capabilities) => return Ok((backend, capabilities)),
            Err(error) => {
                complaint = process::last_words(&mut backend.events).await.unwrap_or_else(|| error.to_string());
            }
        }
    }
    Err(ToolError::Failed(format!("The debugger did not start: {:.500}\n{}", complaint.trim(), recipe.advice)))
}

/// Adapters differ in whether `initialized` comes before the answer to `launch` or after it, and some hold that answer
/// back until they are configured. This order suits all.
pub(crate) async fn run(
    session: &Session,
    recipe: &Recipe,
    launch: &Launch,
    capabilities: &Value,
) -> Result<(), LinkError> {
    let link = &*session.link;
    let launched = async { link.send("launch", recipe.arguments.clone()).await.map_err(LinkError::Refused) };
    let configured = async {
        session.until_initialized().await;
        session.breakpoints.send_all(link).await?;
        let (exceptions, functions) = launch.stops();
        if !functions.is_empty() {
            let breakpoints: Vec<Value> = functions.iter().map(|name| json!({ "name": name })).collect();
            ask(link, "setFunctionBreakpoints", json!({ "breakpoints": breakpoints })).await?;
        }
        let usual =
            items(&capabilities["exceptionBreakpointFilters"]).iter().filter(|filter| filter["default"] == true);
        let usual = json!({ "filters": usual.map(|filter| &filter["filter"]).collect::<Vec<_>>() });
        // An adapter that knows no exceptions may refuse.
        let _ = ask(link, "setExceptionBreakpoints", if exceptions.is_null() { usual } else { exceptions }).await;
        if capabilities["supportsConfigurationDoneRequest"] == true {
            ask(link, "configurationDone", json!({})).await?;
        }
        Ok(())
    };
    tokio::try_join!(launched, configured).map(drop)
}
