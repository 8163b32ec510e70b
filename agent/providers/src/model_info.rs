//! What a service reports about a model.

use serde_json::Value;

use crate::Preset;

/// Words in the names of models that cannot chat.
const NOT_FOR_CHAT: [&str; 15] = [
    "embed",
    "rerank",
    "whisper",
    "tts",
    "dall-e",
    "moderation",
    "minilm",
    "bge-",
    "image",
    "audio",
    "realtime",
    "transcribe",
    "sora",
    "veo-",
    "guard",
];
/// The same for the `type` that some lists give.
const OTHER_TYPES: [&str; 9] =
    ["language", "code", "image", "audio", "video", "embedding", "moderation", "rerank", "transcribe"];
/// Where services give a model's context size. The size that it is served with comes before the one it was trained for.
const CONTEXT_FIELDS: [&str; 12] = [
    "/meta/n_ctx",
    "/default_generation_settings/n_ctx",
    "/max_model_len",
    "/top_provider/context_length",
    "/context_window",
    "/context_length",
    "/max_context_length",
    "/max_input_tokens",
    "/inputTokenLimit",
    "/model_info/max_input_tokens",
    "/capabilities/limits/max_prompt_tokens",
    "/capabilities/limits/max_context_window_tokens",
];
const REPLY_FIELDS: [&str; 7] = [
    "/max_completion_tokens",
    "/top_provider/max_completion_tokens",
    "/max_output_tokens",
    "/outputTokenLimit",
    "/model_info/max_output_tokens",
    "/capabilities/limits/max_output_tokens",
    "/max_tokens",
];

#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct ModelInfo {
    pub name: String,
    pub context_size: Option<u64>,
    /// Whether Helve may pick it when the user has named none.
    pub may_be_default: bool,
    /// True where it is not known.
    pub(crate) takes_images: bool,
    pub(crate) max_reply_tokens: Option<u64>,
    pub(crate) parameter_count: Option<u64>,
    /// Known only of Ollama's models.
    pub(crate) reasons: bool,
    pub(crate) served_by: Option<&'static Preset>,
    /// The service tells the context size only once a request has loaded the model.
    pub(crate) is_unloaded: bool,
}

impl ModelInfo {
    pub(crate) fn named(name: &str) -> Self {
        let may_be_default = !NOT_FOR_CHAT.iter().any(|word| name.to_lowercase().contains(word));
        Self {
            name: name.to_owned(),
            context_size: None,
            may_be_default,
            takes_images: true,
            max_reply_tokens: None,
            parameter_count: None,
            reasons: false,
            served_by: None,
            is_unloaded: false,
        }
    }

    /// From an entry of a list of models.
    pub(crate) fn listed(entry: &Value) -> Option<Self> {
        let mut model = Self::named(entry["id"].as_str()?);
        let kind = entry["type"].as_str().unwrap_or_default();
        model.may_be_default &= !OTHER_TYPES.iter().any(|other| kind.starts_with(other));
        model.parameter_count = entry["meta"]["n_params"].as_u64();
        let owner = entry["owned_by"].as_str().filter(|owner| matches!(*owner, "llamacpp" | "vllm"));
        model.served_by = owner.and_then(Preset::named);
        model.add_limits(entry);
        Some(model)
    }

    /// Takes from `details` the limits that are not known yet.
    pub(crate) fn add_limits(&mut self, details: &Value) {
        let first = |fields: &[&str]| {
            fields.iter().filter_map(|field| details.pointer(field)?.as_u64()).find(|&tokens| tokens > 0)
        };
        self.context_size = self.context_size.or_else(|| first(&CONTEXT_FIELDS));
        self.max_reply_tokens = self.max_reply_tokens.or_else(|| first(&REPLY_FIELDS));
    }
}
