//! The agent's surroundings: its model, its limits and what it may do unasked.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_conversation::{Environment, Limits, TurnSetup};
use helve_gate::Allowed;
use helve_providers::{Model, ModelChoice, Provider, ProviderError, Secret, Service, discover, local_providers};
use tokio::sync::OnceCell;

use crate::{Host, variable};

/// What the command line says.
#[derive(Clone, Debug, Default)]
pub struct AgentOptions {
    pub base_url: Option<Provider>,
    pub model: ModelChoice,
    pub max_steps: Option<u32>,
    pub token_budget: Option<u64>,
    pub allowed: Allowed,
    pub is_attended: bool,
}

pub struct AgentEnvironment {
    host: Host,
    options: AgentOptions,
    model: OnceCell<Arc<Model>>,
}

impl AgentEnvironment {
    pub fn new(host: Host, options: AgentOptions) -> Self {
        Self { host, options, model: OnceCell::new() }
    }

    async fn open_model(&self, notify: &(dyn Fn(String) + Sync)) -> Result<Arc<Model>, ProviderError> {
        let mut choice = self.options.model.clone();
        let service = if let Some(mut provider) = self.options.base_url.clone() {
            provider.key = variable("HELVE_API_KEY").as_deref().and_then(Secret::new);
            Service::connect(provider).await?
        } else {
            let (service, name) =
                discover(local_providers(variable("OLLAMA_HOST").as_deref()), choice.name.as_deref()).await?;
            choice.name = Some(name);
            service
        };
        Ok(Arc::new(Model::open(service, &choice, notify).await?))
    }
}

impl Environment for AgentEnvironment {
    fn prepare_turn<'a>(&'a self, notify: &'a (dyn Fn(String) + Sync)) -> BoxFuture<'a, Result<TurnSetup, String>> {
        async move {
            let model =
                self.model.get_or_try_init(|| self.open_model(notify)).await.map_err(|error| error.to_string())?;
            let usual = Limits::default();
            Ok(TurnSetup {
                gate: self.host.gate.clone(),
                model: Arc::clone(model),
                limits: Limits {
                    max_steps: self.options.max_steps.unwrap_or(usual.max_steps),
                    token_budget: self.options.token_budget.unwrap_or(usual.token_budget),
                },
                allowed: self.options.allowed,
                is_attended: self.options.is_attended,
            })
        }
        .boxed()
    }
}
