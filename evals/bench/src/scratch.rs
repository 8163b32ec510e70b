//! The folders that a run happens in.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use helve_workspace::real_path;
use tempfile::TempDir;

use crate::Instance;

pub(crate) type Files = BTreeMap<String, Vec<u8>>;

/// Every run has the same paths. They are in the prompt, so the service's cache then holds from run to run.
pub(crate) struct Scratch {
    pub(crate) workspace: PathBuf,
    pub(crate) user_home: PathBuf,
    pub(crate) helve_home: PathBuf,
    _folder: TempDir,
}

impl Scratch {
    pub(crate) fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("bench").tempdir()?;
        let [workspace, user_home, helve_home] =
            ["project", "user", "helve"].map(|name| real_path(folder.path()).join(name));
        Ok(Self { workspace, user_home, helve_home, _folder: folder })
    }

    pub(crate) fn set_up(&self, instance: &Instance, settings: &str) -> Result<()> {
        fill(&self.workspace, &instance.files)?;
        fill(&self.user_home, &instance.personal_files)?;
        fill(&self.helve_home, &[("config.jsonc".to_owned(), settings.to_owned())].into())
    }

    pub(crate) fn files(&self) -> Result<Files> {
        let mut files = Files::new();
        // Python and aider leave these by themselves.
        let is_work = |entry: &ignore::DirEntry| {
            !["__pycache__", ".aider"].iter().any(|start| entry.file_name().to_string_lossy().starts_with(start))
        };
        for entry in ignore::WalkBuilder::new(&self.workspace).standard_filters(false).filter_entry(is_work).build() {
            let entry = entry?;
            let Some(kind) = entry.file_type().filter(|kind| !kind.is_dir()) else { continue };
            let name = entry.path().strip_prefix(&self.workspace)?.to_string_lossy().replace('\\', "/");
            files.insert(name, if kind.is_file() { fs::read(entry.path()).unwrap_or_default() } else { Vec::new() });
        }
        Ok(files)
    }
}

fn fill(folder: &Path, files: &BTreeMap<String, String>) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder)?;
    for (name, text) in files {
        let path = folder.join(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, text)?;
    }
    Ok(())
}
