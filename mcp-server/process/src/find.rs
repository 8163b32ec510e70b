use std::path::PathBuf;

use crate::platform;

/// Where `name` is on the PATH. Relative entries are skipped, since a repository could supply programs through them.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let names = platform::program_names(name);
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path)
        .filter(|folder| folder.is_absolute())
        .flat_map(|folder| names.iter().map(move |name| folder.join(name)))
        .find(|file| file.is_file())
}
