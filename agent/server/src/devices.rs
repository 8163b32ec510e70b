//! The browsers that are paired. Each is a file, named by the hash of its credential.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use helve_gate::{fresh_token, printable};
use helve_wording::one_line;
use helve_workspace::Digest;
use helve_workspace::stored::Format;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const FORMAT: Format = Format { name: "helve-device", version: 1 };
const MAX_DEVICES: usize = 100;
const MAX_NAME_CHARS: usize = 40;
const ID_CHARS: usize = 8;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Device {
    pub id: String,
    pub name: String,
    #[schemars(with = "String")]
    pub paired: Timestamp,
    #[serde(skip)]
    file: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    name: String,
    paired: Timestamp,
}

#[derive(Clone)]
pub struct Devices {
    folder: PathBuf,
}

impl Device {
    /// Another process may have revoked it.
    pub(crate) fn is_paired(&self) -> bool {
        self.file.exists()
    }

    fn read(file: PathBuf) -> Option<Self> {
        let Stored { name, paired } = FORMAT.read(&file).ok()?;
        let id = file.file_name()?.to_str()?.strip_suffix(".json")?.get(..ID_CHARS)?.to_owned();
        Some(Self { id, name, paired, file })
    }
}

impl Devices {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Oldest first. A file that cannot be read lets nobody in, and so is no device.
    pub fn list(&self) -> Vec<Device> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut devices: Vec<_> = entries.filter_map(|entry| Device::read(entry.path())).collect();
        devices.sort_by_key(|device| device.paired);
        devices
    }

    /// By its id or its name.
    pub fn revoke(&self, which: &str) -> Result<Device> {
        let device = self.list().into_iter().find(|device| device.id == which || device.name == which);
        let device =
            device.with_context(|| format!("No device is \"{which:.60}\". `helve devices list` shows them."))?;
        fs::remove_file(&device.file).with_context(|| format!("Cannot delete {}", device.file.display()))?;
        Ok(device)
    }

    /// Returns its credential.
    pub(crate) fn add(&self, wanted_name: &str) -> Result<String> {
        let others = self.list();
        ensure!(
            others.len() < MAX_DEVICES,
            "{MAX_DEVICES} devices are paired. Revoke one with `helve devices revoke`."
        );
        let words = one_line(wanted_name);
        let stem = format!("{:.MAX_NAME_CHARS$}", printable(if words.is_empty() { "A browser" } else { &words }));
        let mut names = std::iter::once(stem.clone()).chain((2..=MAX_DEVICES).map(|number| format!("{stem} {number}")));
        let name = names.find(|name| others.iter().all(|other| other.name != *name)).unwrap_or(stem);
        // In this form it is hidden from models, wherever it turns up.
        let credential = fresh_token();
        let written = FORMAT.write(&self.file_of(&credential), &Stored { name, paired: Timestamp::now() });
        written.with_context(|| format!("Cannot keep the device in {}", self.folder.display()))?;
        Ok(credential)
    }

    pub(crate) fn with_credential(&self, credential: &str) -> Option<Device> {
        Device::read(self.file_of(credential))
    }

    fn file_of(&self, credential: &str) -> PathBuf {
        self.folder.join(format!("{}.json", Digest::of(credential)))
    }
}
