//! Where the user's settings and Helve's own data are kept.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use helve_workspace::{Digest, real_path};

pub(crate) const CONFIG_FILE: &str = "config.jsonc";

#[derive(Clone, Debug)]
pub struct Home {
    pub config: PathBuf,
    pub data: PathBuf,
}

impl Home {
    pub fn locate() -> Result<Self> {
        let (config, data) = if let Some(home) = std::env::var_os("HELVE_HOME").filter(|home| !home.is_empty()) {
            (PathBuf::from(&home), Path::new(&home).join("data"))
        } else {
            let usual = etcetera::choose_base_strategy().context("There is no home folder. Set HELVE_HOME")?;
            (usual.config_dir().join("helve"), usual.data_dir().join("helve").join("data"))
        };
        Ok(Self { config: real_path(&config), data: real_path(&data) })
    }

    pub fn config_file(&self) -> PathBuf {
        real_path(&self.config.join(CONFIG_FILE))
    }

    pub fn log_file(&self) -> PathBuf {
        self.data.join("helve.log")
    }

    /// For what a goal's checks load. It is beside the data, where sandboxed commands can read and cannot write.
    pub(crate) fn hooks_folder(&self) -> PathBuf {
        self.data.with_file_name("hooks")
    }

    /// For the browsers that are paired with `helve serve`.
    pub fn devices_folder(&self) -> PathBuf {
        self.data.join("devices")
    }

    pub fn agents_folder(&self) -> PathBuf {
        real_path(&self.config.join("agents"))
    }

    /// This file marks that the keychain has a key, so that Helve never waits on the keychain for a key that is not
    /// there. For a provider, it holds the address that the key is for.
    pub(crate) fn key_marker(&self, name: &str) -> PathBuf {
        self.data.join("has-key").join(Digest::of(name).to_string())
    }

    pub(crate) fn data_of<'a>(&self, roots: impl IntoIterator<Item = &'a Path>) -> PathBuf {
        let roots: Vec<&[u8]> = roots.into_iter().map(|root| root.as_os_str().as_encoded_bytes()).collect();
        self.data.join("workspaces").join(&Digest::of(roots.join(&0)).to_string()[..32])
    }
}

/// An environment variable's value, unless it is unset or blank.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
