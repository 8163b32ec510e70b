//! Model services: finding one, and streaming a reply from it. Nothing here knows of tools, and none are ever sent.

mod api;
mod assembly;
mod client;
mod discovery;
mod effort;
mod error;
mod error_body;
mod finish;
mod frame;
mod framing;
mod http;
pub mod keychain;
mod keys;
mod marks;
mod message;
mod model;
mod model_info;
mod overflow;
mod presets;
mod profile;
mod provider;
mod quirks;
mod reply;
mod reply_limit;
mod request;
mod retry;
mod role;
mod secret;
mod service;
mod text;
mod wire;

pub use assembly::Chunk;
pub use discovery::{discover, local_providers};
pub use effort::Effort;
pub use error::ProviderError;
pub use finish::Finish;
pub use frame::Usage;
pub use marks::{length_before_open_mark, unescape_marks, unescape_marks_in};
pub use message::{Image, Message};
pub use model::{ContextSize, Model, ModelChoice, Notice, Sampling};
pub use model_info::ModelInfo;
pub use presets::{PRESETS, Preset};
pub use profile::ModelProfile;
pub use provider::{KeySource, Provider};
pub use reply::ReplyStream;
pub use role::Role;
pub use secret::Secret;
pub use service::Service;
pub use text::Text;

/// Tells the user something while a request is under way.
pub type Notify<'a> = &'a (dyn Fn(String) + Sync);
