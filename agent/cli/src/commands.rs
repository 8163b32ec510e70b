//! One file for each subcommand, with its own options.

pub(crate) mod acp;
pub(crate) mod agents;
pub(crate) mod chat;
pub(crate) mod completions;
pub(crate) mod devices;
pub(crate) mod doctor;
pub(crate) mod files;
pub(crate) mod history;
pub(crate) mod keys;
pub(crate) mod mcp;
pub(crate) mod models;
pub(crate) mod parse;
pub(crate) mod proxy;
pub(crate) mod run;
pub(crate) mod serve;
pub(crate) mod servers;
pub(crate) mod tools;
pub(crate) mod undo;
