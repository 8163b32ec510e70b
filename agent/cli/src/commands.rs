//! One file for each subcommand, with its own options.

pub(crate) mod mcp;
pub(crate) mod parse;
mod registration;
pub(crate) mod run;
pub(crate) mod tools;
