//! LM Studio's own list of models. It loads one on demand, and silently cuts a prompt that the window cannot hold.

use serde_json::Value;

use crate::http::Http;

/// The models that LM Studio has downloaded. Empty for any other service.
pub(crate) struct LmStudioModels(Value);

impl LmStudioModels {
    pub(crate) async fn ask(http: &Http) -> Self {
        Self(http.probe(http.provider.server_url("api/v1/models")).await.unwrap_or_default())
    }

    pub(crate) fn has_any(&self) -> bool {
        self.0["models"].is_array()
    }

    /// `None` unless `model` is loaded.
    pub(crate) fn context_size(&self, model: &str) -> Option<u64> {
        let instances = self.0["models"].as_array().into_iter().flatten().flat_map(|entry| {
            let instances = entry["loaded_instances"].as_array().into_iter().flatten();
            instances.filter(move |instance| entry["key"] == model || instance["id"] == model)
        });
        instances.filter_map(|instance| instance["config"]["context_length"].as_u64()).find(|&size| size > 0)
    }
}
