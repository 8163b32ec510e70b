//! Model services: finding one, and streaming a reply from it. Nothing here knows of tools, and none are ever sent.

mod client;
mod discovery;
mod effort;
mod error;
mod frames;
mod http;
pub mod keychain;
mod keys;
mod message;
mod model;
mod presets;
mod profile;
mod provider;
mod quirks;
mod reply;
mod retry;
mod service;
mod text;
mod wire;

pub use discovery::{discover, local_providers};
pub use effort::Effort;
pub use error::ProviderError;
pub use keys::{KeySource, Secret};
pub use message::{Image, Message, Role};
pub use model::{ContextSize, Model, ModelChoice};
pub use presets::{PRESETS, Preset};
pub use profile::ModelProfile;
pub use provider::Provider;
pub use reply::{Chunk, Finish, ReplyStream, Usage};
pub use service::{ModelInfo, Service};
pub use text::Text;

/// Tells the user something while a request is under way.
pub type Notify<'a> = &'a (dyn Fn(String) + Sync);
