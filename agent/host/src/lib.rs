//! Reads the settings, and builds the one gate that every entry point of a process shares.

mod agents;
pub mod config;
mod dependency_folders;
mod environment;
mod home;
mod host;
mod keys;
pub mod models;
mod options;
mod other_set_ups;
mod providers;
mod server_directory;
mod set_up;

pub use environment::AgentEnvironment;
pub use home::{Home, variable};
pub use host::Host;
pub use options::{AgentOptions, DEFAULT_CHOICE};
pub use providers::{ProviderAnswer, Selection};
pub use set_up::{ProviderEntry, TriedProvider};
