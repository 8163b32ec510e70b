//! What a service reports about a model.

use crate::Preset;

/// Words in the names of models that cannot chat.
const NOT_FOR_CHAT: [&str; 8] = ["embed", "rerank", "whisper", "tts", "dall-e", "moderation", "minilm", "bge-"];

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
}
