//! What a file has besides its bytes. A write replaces the file, so these must be carried over.

use std::collections::BTreeMap;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::{ConfinedPath, platform};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attributes {
    /// The permission bits, where the system has them.
    pub(crate) mode: Option<u32>,
    /// Extended attributes. On Linux they include the ACL, without which the group would get the rights of the ACL's
    /// mask.
    #[serde(default, rename = "extendedAttributes", skip_serializing_if = "BTreeMap::is_empty")]
    extended: BTreeMap<String, Vec<u8>>,
}

impl Attributes {
    pub(crate) fn with_mode(mode: Option<u32>) -> Self {
        Self { mode, ..Self::default() }
    }

    pub(crate) fn of(file: &fs::File) -> io::Result<Self> {
        Ok(Self { mode: platform::mode(&file.metadata()?), extended: platform::extended_attributes(file)? })
    }

    pub(crate) fn apply_to(&self, file: &fs::File) -> io::Result<()> {
        // A new file may have inherited an ACL from its folder.
        let present = platform::extended_attributes(file)?;
        for name in present.keys().chain(self.extended.keys()) {
            let wanted = self.extended.get(name);
            if present.get(name) != wanted {
                let set = platform::set_extended_attribute(file, name, wanted.map(Vec::as_slice));
                // The system manages these, and may refuse to let us set them.
                if !name.starts_with("security.") && !name.starts_with("com.apple.") {
                    set?;
                }
            }
        }
        self.mode.map_or(Ok(()), |mode| platform::set_mode(file, mode))
    }
}

impl ConfinedPath {
    /// `None` if there is no such file.
    pub fn attributes(&self) -> Option<Attributes> {
        Attributes::of(&self.open().ok()?.file).ok()
    }
}
