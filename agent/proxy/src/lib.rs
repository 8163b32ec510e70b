//! `helve proxy`: takes requests with native tools, asks the service in plain text, and answers with native calls.
//!
//! A [`format`] reads a request into a [`chat::Chat`], [`prompt`] makes text of that, and [`relay`] turns the model's
//! reply into pieces, which the format writes out. No tool runs here, and nothing is stored.

mod chat;
mod client_config;
mod failure;
mod format;
mod models;
mod prompt;
mod prose;
mod relay;
mod routes;
mod stream;

pub use client_config::{Client, ClientConfig};
pub use models::{Models, OpenModel};
pub use routes::serve;

pub const DEFAULT_PORT: u16 = 4924;

pub fn root_at(port: u16) -> String {
    format!("http://127.0.0.1:{port}/v1")
}
