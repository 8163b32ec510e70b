//! Starts a debugger with no editor, and brings its program to the first line.

mod installed;
mod process;
mod recipes;

use std::sync::Arc;

use helve_gate::{Launcher, ToolError};
use serde_json::{Value, json};

pub use self::installed::survey;
pub(crate) use self::recipes::Recipe;
use crate::backend::Backend;
use crate::launch::Launch;
use crate::link::{LinkError, ask, items};
use crate::session::Session;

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
