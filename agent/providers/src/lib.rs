//! Model services: finding one, and streaming a reply from it. Nothing here knows of tools, and none are ever sent.

mod discovery;
mod error;
mod frames;
mod http;
mod message;
mod model;
mod provider;
mod reply;
mod service;
mod wire;

pub use discovery::{discover, local_providers};
pub use error::ProviderError;
pub use message::{Message, Role};
pub use model::{ContextSize, Model, ModelChoice};
pub use provider::{Provider, Secret};
pub use reply::{Chunk, Finish, ReplyStream, Usage};
pub use service::{ModelInfo, Service};
