//! Helve's built-in tools, one file each. None of them knows who is calling.

mod edit_file;
mod list_files;
mod read_file;
mod search;
mod support;
mod wait;
mod write_file;

use helve_gate::Registry;

pub fn built_in() -> Registry {
    Registry::default()
        .with::<read_file::ReadFile>()
        .with::<list_files::ListFiles>()
        .with::<search::Search>()
        .with::<write_file::WriteFile>()
        .with::<edit_file::EditFile>()
        .with::<wait::Wait>()
}
