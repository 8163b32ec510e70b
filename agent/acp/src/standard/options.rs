//! The model and the effort as a session's config options.

use std::time::Duration;

use agent_client_protocol::v1::schema::{
    SessionConfigOption, SessionConfigOptionCategory, SessionConfigOptionValue, SessionConfigSelectOption,
};
use anyhow::{Result, anyhow, bail};
use helve_host::AgentEnvironment;

use crate::models::{ModelEntry, Models};

const MODEL: &str = "model";
const EFFORT: &str = "effort";
const NO_EFFORT: &str = "default";
const EFFORTS: [(&str, &str); 5] =
    [(NO_EFFORT, "Default"), ("low", "Low"), ("medium", "Medium"), ("high", "High"), ("xhigh", "X High")];
/// A session opens without its pickers rather than late.
const LISTING_TIME: Duration = Duration::from_secs(3);

pub(crate) async fn config_options(environment: &AgentEnvironment) -> Vec<SessionConfigOption> {
    let listed = tokio::time::timeout(LISTING_TIME, Models::list(environment.host(), &environment.options())).await;
    let Ok(Ok(Models { providers, current, effort, .. })) = listed else { return Vec::new() };
    let mut models = Vec::new();
    for provider in providers {
        let describe =
            |model: ModelEntry| SessionConfigSelectOption::new(model.id, model.name).description(provider.name.clone());
        models.extend(provider.models.into_iter().map(describe));
    }
    let model = current.map(|current| {
        SessionConfigOption::select(MODEL, "Model", current, models).category(SessionConfigOptionCategory::Model)
    });

    let effort = effort.unwrap_or_else(|| NO_EFFORT.to_owned());
    let mut efforts = Vec::from(EFFORTS.map(|(id, name)| SessionConfigSelectOption::new(id, name)));
    if EFFORTS.iter().all(|(id, _)| *id != effort) {
        efforts.push(SessionConfigSelectOption::new(effort.clone(), &effort));
    }
    let effort = SessionConfigOption::select(EFFORT, "Effort", effort, efforts);
    model.into_iter().chain([effort.category(SessionConfigOptionCategory::ThoughtLevel)]).collect()
}

pub(crate) fn set_option(environment: &AgentEnvironment, id: &str, value: &SessionConfigOptionValue) -> Result<()> {
    let mut options = environment.options();
    match (id, value.as_value_id().map(|value| &*value.0)) {
        (MODEL, Some(model)) => options.model = Some(model.to_owned()),
        (EFFORT, Some(NO_EFFORT)) => options.effort = None,
        (EFFORT, Some(effort)) => {
            options.effort = Some(effort.parse().map_err(|problem| anyhow!("That is wrong: {problem}."))?);
        }
        _ => bail!("The options are \"{MODEL}\" and \"{EFFORT}\", and each takes one of its listed values."),
    }
    environment.set_options(options);
    Ok(())
}
