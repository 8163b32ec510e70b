//! Helve's built-in tools, one file each. None of them knows who is calling.

mod ask_user;
mod delegate;
mod delete_file;
mod edit_file;
mod fetch_url;
pub mod frontmatter;
mod list_files;
mod load_skill;
mod load_tools;
mod move_file;
mod read_file;
mod run_command;
mod search;
pub mod skills;
mod support;
mod wait;
mod write_file;

use helve_gate::{Gate, Registry};

pub use crate::delegate::Delegator;
pub use crate::load_tools::GroupDescriber;

pub const DELEGATE: &str = "delegate";
pub const AGENTS_GROUP: &str = "agents";
/// An agent has this group only if it asks for it.
pub const WEB_GROUP: &str = "web";
pub const LOAD_TOOLS: &str = "load_tools";
pub const LOADING_GROUP: &str = "loading";
/// The group of tools that talk to the user, which only Helve's own agent is offered.
pub const DIALOGUE_GROUP: &str = "dialogue";
pub const SKILLS_GROUP: &str = "skills";

/// The gate for every caller but Helve's own agent.
pub fn for_outsiders(gate: &Gate) -> Gate {
    gate.offering(|spec| ![AGENTS_GROUP, DIALOGUE_GROUP, LOADING_GROUP].contains(&spec.group.as_str()))
}

pub fn built_in() -> Registry {
    Registry::default()
        .with::<read_file::ReadFile>()
        .with::<list_files::ListFiles>()
        .with::<search::Search>()
        .with::<write_file::WriteFile>()
        .with::<edit_file::EditFile>()
        .with::<move_file::MoveFile>()
        .with::<delete_file::DeleteFile>()
        .with::<run_command::RunCommand>()
        .with::<load_skill::LoadSkill>()
        .with::<fetch_url::FetchUrl>()
        .with::<delegate::Delegate>()
        .with::<ask_user::AskUser>()
        .with::<load_tools::LoadTools>()
        .with::<wait::Wait>()
}
