//! Undoing a command's changes to links and protected paths. Another command may still be running, so no link is followed.

use std::io;
use std::path::{Path, PathBuf};

use crate::change::create_folder;
use crate::{ConfinedPath, platform};

impl ConfinedPath {
    /// Renames whatever is there to the first free name of `NAME.blocked-1`, `NAME.blocked-2`…, and returns that path.
    pub fn set_aside(&self) -> io::Result<PathBuf> {
        self.in_parent(|folder| {
            let mut names = (1..).map(|number| format!("{}.blocked-{number}", self.name().display()));
            let aside =
                names.find(|name| folder.symlink_metadata(name).is_err()).ok_or(io::ErrorKind::AlreadyExists)?;
            let rename = || folder.rename(self.name(), folder, &aside);
            // The command may have made the folder read-only.
            rename().or_else(|_| platform::let_owner_write(folder).and_then(|()| rename()))?;
            Ok(self.absolute().with_file_name(aside))
        })
    }

    /// It fails with [`io::ErrorKind::AlreadyExists`] if anything is there.
    pub fn create_link(&self, target: &Path) -> io::Result<()> {
        self.in_parent(|folder| platform::create_link_in(folder, target, self.name()))
    }

    pub(crate) fn create_link_and_folders(&self, target: &Path) -> io::Result<()> {
        self.descend(create_folder, |folder| platform::create_link_in(folder, target, self.name()))
    }

    /// `None` if it is no link.
    pub fn link_target(&self) -> Option<Vec<u8>> {
        let target = self.in_parent(|folder| folder.read_link_contents(self.name())).ok()?;
        Some(target.into_os_string().into_encoded_bytes())
    }
}
