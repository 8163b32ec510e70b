//! A model service that plays a script over real HTTP on loopback, and records what it is sent.

mod reply;
mod service;

pub use reply::Reply;
pub use service::{Request, ScriptedModel};
