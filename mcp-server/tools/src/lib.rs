//! Helve's built-in tools, one file each. None of them knows who is calling.

mod ask_user;
mod command_output;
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
mod set_todos;
pub mod skills;
mod stop_command;
mod support;
mod wait;
mod write_file;

use std::sync::LazyLock;

use helve_gate::{AGENTS_GROUP, DIALOGUE_GROUP, Gate, LOADING_GROUP, Registry, TODOS_GROUP};

pub use crate::delegate::Delegate;
pub use crate::edit_file::EditFile;
pub use crate::list_files::ListFiles;
pub use crate::load_skill::LoadSkill;
pub use crate::load_tools::LoadTools;
pub use crate::read_file::ReadFile;
pub use crate::run_command::RunCommand;
pub use crate::write_file::WriteFile;

/// The gate for every caller but Helve's own agent.
pub fn for_outsiders(gate: &Gate) -> Gate {
    gate.offering(|spec| ![AGENTS_GROUP, DIALOGUE_GROUP, LOADING_GROUP, TODOS_GROUP].contains(&spec.group.as_str()))
}

pub static BUILT_IN: LazyLock<Registry> = LazyLock::new(|| {
    Registry::default()
        .with::<ReadFile>()
        .with::<ListFiles>()
        .with::<search::Search>()
        .with::<WriteFile>()
        .with::<EditFile>()
        .with::<move_file::MoveFile>()
        .with::<delete_file::DeleteFile>()
        .with::<RunCommand>()
        .with::<command_output::CommandOutput>()
        .with::<stop_command::StopCommand>()
        .with::<LoadSkill>()
        .with::<fetch_url::FetchUrl>()
        .with::<Delegate>()
        .with::<ask_user::AskUser>()
        .with::<set_todos::SetTodos>()
        .with::<LoadTools>()
        .with::<wait::Wait>()
});
