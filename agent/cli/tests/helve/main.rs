//! Tests of the real binary, in scratch workspaces. The only stand-in is the scripted model service.
#![cfg(test)]
#![cfg(unix)]

mod agent;
mod agent_limits;
mod agents;
mod attributes;
mod bench;
mod check;
mod commands;
mod context;
mod damaged_data;
mod dialects;
mod encodings;
mod fetch;
mod goals;
mod history;
mod install;
mod keys;
mod mcp_approval;
mod mcp_transport;
mod mentions;
mod permissions;
mod pull_requests;
mod real_services;
mod reply_streams;
mod sandbox;
mod screenshots;
mod scripts;
mod secrets;
mod server_testing;
mod servers;
mod service_formats;
mod services;
mod settings;
mod skills;
mod small_models;
mod subagents;
mod support;
mod terminal;
mod tls;
mod tool_groups;
mod toolbox;
mod tools;
mod tui;
mod ultra;
mod undo;
