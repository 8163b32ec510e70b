//! Starts a debugger with no editor, and brings its program to the first line.

mod installed;
mod process;
mod recipes;
mod rust_tests;

use std::sync::Arc;

use helve_gate::{Launcher, ToolError};

pub use self::installed::survey;
pub(crate) use self::recipes::Recipe;
use crate::backend::Backend;
use crate::launch::Launch;
use crate::link::{LinkError, ask};
use crate::protocol::{
    Capabilities, ConfigurationDone, FunctionBreakpoint, Initialize, SetExceptionBreakpoints, SetFunctionBreakpoints,
};
use crate::session::Session;

/// Tries each of the recipe's commands until one answers `initialize`.
pub(crate) async fn connect(
    recipe: &Recipe,
    launch: &Launch,
    launcher: Arc<Launcher>,
) -> Result<(Backend, Capabilities), ToolError> {
    let mut error_text = String::new();
    let initialize = Initialize {
        client_id: "helve".to_owned(),
        adapter_id: launch.adapter_type().to_owned(),
        path_format: "path".to_owned(),
        lines_start_at1: true,
        columns_start_at1: true,
        supports_variable_type: true,
    };
    for words in &recipe.commands {
        let mut backend = match process::start(words, recipe, &launcher).await {
            Ok(backend) => backend,
            Err(problem) => {
                error_text = problem;
                continue;
            }
        };
        match ask(&*backend.link, initialize.clone()).await {
            Ok(capabilities) => return Ok((backend, capabilities)),
            Err(error) => {
                error_text = process::last_output_line(&mut backend.events).await.unwrap_or_else(|| error.to_string());
            }
        }
    }
    Err(ToolError::Failed(format!("The debugger did not start: {:.500}\n{}", error_text.trim(), recipe.advice)))
}

/// Launches and configures at the same time. Some adapters send `initialized` before they answer `launch` and some
/// after, and some do not answer until they are configured.
pub(crate) async fn run(
    session: &Session,
    recipe: &Recipe,
    launch: &Launch,
    capabilities: Capabilities,
) -> Result<(), LinkError> {
    let link = &*session.link;
    let launched = async { link.send("launch", recipe.arguments.clone()).await.map_err(LinkError::Refused) };
    let configured = async {
        session.until_initialized().await;
        session.breakpoints.send_all(link).await?;
        let (exceptions, functions) = launch.failure_breakpoints();
        if !functions.is_empty() {
            let breakpoints = functions.into_iter().map(|name| FunctionBreakpoint { name: name.to_owned() }).collect();
            ask(link, SetFunctionBreakpoints { breakpoints }).await?;
        }
        let defaults = capabilities.exception_breakpoint_filters.into_iter().filter(|filter| filter.default);
        let filters = defaults.map(|filter| filter.filter).collect();
        // An adapter for a language without exceptions may refuse this.
        let exceptions = exceptions.unwrap_or(SetExceptionBreakpoints { filters, ..Default::default() });
        let _ = ask(link, session.exceptions.get_or_init(|| exceptions).clone()).await;
        if capabilities.supports_configuration_done_request {
            ask(link, ConfigurationDone {}).await?;
        }
        Ok(())
    };
    tokio::try_join!(launched, configured).map(drop)
}
