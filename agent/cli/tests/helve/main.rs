//! Tests of the real binary, in scratch workspaces. The only stand-in is the scripted model service.
#![cfg(test)]
#![cfg(unix)]

mod agent;
mod agent_limits;
mod mcp_approval;
mod mcp_transport;
mod services;
mod support;
mod terminal;
mod tools;
