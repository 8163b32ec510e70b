//! Which of the service's models answers a request.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use futures::future::BoxFuture;
use helve_providers::{Effort, Model, ModelInfo, ProviderError};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

/// Opens the model of this name, or with none the usual one.
pub type OpenModel = Box<dyn Fn(Option<String>) -> BoxFuture<'static, Result<Model, ProviderError>> + Send + Sync>;

/// Nothing is asked of the service until the first request, so it need not be running yet.
pub struct Models {
    open: OpenModel,
    /// The user has named the model, so it answers whatever a client asks for.
    is_pinned: bool,
    pub(crate) effort: Option<Effort>,
    usual: OnceCell<Arc<Opened>>,
    /// Every other model that the service has listed, opened on first use.
    others: Mutex<HashMap<String, Arc<OnceCell<Arc<Opened>>>>>,
}

pub(crate) struct Opened {
    pub(crate) model: Model,
    pub(crate) has_unopened_reasoning: AtomicBool,
}

impl Models {
    pub fn new(open: OpenModel, is_pinned: bool, effort: Option<Effort>) -> Self {
        Self { open, is_pinned, effort, usual: OnceCell::new(), others: Mutex::default() }
    }

    /// Clients ask for their makers' models by name, so one that the service does not list means the usual one.
    pub(crate) async fn answering(&self, asked: &str) -> Result<Arc<Opened>, ProviderError> {
        let usual = self.usual().await?;
        let other = self.others.lock().get(asked).filter(|_| asked != usual.model.name()).cloned();
        match other {
            Some(other) => other.get_or_try_init(|| self.open(Some(asked.to_owned()))).await.cloned(),
            None => Ok(usual),
        }
    }

    /// The usual one comes first.
    pub(crate) async fn list(&self) -> Result<Vec<String>, ProviderError> {
        let usual = self.usual().await?;
        let others = self.list_others(&usual.model).await;
        Ok(std::iter::once(usual.model.name().to_owned()).chain(others).collect())
    }

    async fn usual(&self) -> Result<Arc<Opened>, ProviderError> {
        let open = || async {
            let usual = self.open(None).await?;
            self.list_others(&usual.model).await;
            Ok(usual)
        };
        self.usual.get_or_try_init(open).await.cloned()
    }

    /// Many gateways list none.
    async fn list_others(&self, usual: &Model) -> Vec<String> {
        let listed = if self.is_pinned { Vec::new() } else { usual.service().models().await.unwrap_or_default() };
        let is_other = |model: &ModelInfo| model.may_be_default && model.name != usual.name();
        let names: Vec<String> = listed.into_iter().filter(is_other).map(|model| model.name).collect();
        for name in &names {
            self.others.lock().entry(name.clone()).or_default();
        }
        names
    }

    async fn open(&self, name: Option<String>) -> Result<Arc<Opened>, ProviderError> {
        Ok(Arc::new(Opened { model: (self.open)(name).await?, has_unopened_reasoning: AtomicBool::new(false) }))
    }
}
