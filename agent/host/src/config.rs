//! The user's settings and the projects'. They are two types, so a repository has no way to say what only the user may.

mod edit;
mod file;
mod overlay;
mod project;
mod provider;
mod user;
mod user_path;

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use helve_gate::{Permissions, SandboxSettings};
use helve_providers::{Notify, PRESETS};
use helve_workspace::{MIB, Workspace};
use parking_lot::RwLock;
use serde_json::json;

pub(crate) use self::edit::{edit, set};
use self::file::ConfigFile;
pub use self::overlay::Overlay;
pub use self::project::ProjectConfig;
pub(crate) use self::provider::preset_names;
pub use self::provider::{KeyCommand, ProviderConfig};
pub(crate) use self::user::CONTEXT_SIZES;
pub use self::user::{ServeConfig, UserConfig};
pub use self::user_path::UserPath;
use crate::Home;

/// The variables with the tokens of Helve's own servers.
pub(crate) const OWN_TOKENS: [&str; 3] = ["HELVE_MCP_TOKEN", "HELVE_SERVE_TOKEN", "HELVE_PROXY_TOKEN"];
pub(crate) const PROJECT_FILE: &str = helve_client::project_file::NAME;

#[derive(Debug, Default)]
pub struct Config {
    pub user: UserConfig,
    /// In the order of the roots.
    pub projects: Vec<ProjectConfig>,
    /// The files that exist.
    pub files: Vec<PathBuf>,
}

/// Where the settings come from. Clones share the overlay, so a change to it reaches open conversations.
#[derive(Clone)]
pub(crate) struct ConfigSource {
    pub(crate) home: Home,
    pub(crate) workspace: Workspace,
    pub(crate) overlay: Arc<RwLock<Overlay>>,
}

impl ConfigSource {
    pub(crate) fn read(&self, notify: Notify<'_>) -> Result<Config> {
        Config::read(&self.home, &self.workspace, &self.overlay.read(), notify)
    }

    /// The defaults, if the settings are broken. That is reported where they are first needed.
    pub(crate) fn current(&self) -> Config {
        self.read(&drop).unwrap_or_default()
    }
}

impl Config {
    /// The environment variables that hold keys.
    pub(crate) fn secret_variables(&self) -> Vec<String> {
        let usual = PRESETS.iter().filter_map(|preset| preset.key_variable).chain(["HELVE_API_KEY"]).chain(OWN_TOKENS);
        let named = self.user.providers.iter().filter_map(|provider| provider.api_key_env.clone());
        usual.map(str::to_owned).chain(named).collect()
    }

    fn read(home: &Home, workspace: &Workspace, overlay: &Overlay, notify: Notify<'_>) -> Result<Self> {
        let mut config = Self::default();
        let path = home.config_file();
        let mut settings = json!({});
        if path.exists() {
            let unreadable = || format!("Cannot read {}. It must be a text file of at most 1 MiB", path.display());
            if !path.metadata().is_ok_and(|found| found.is_file() && found.len() <= MIB) {
                bail!("{}.", unreadable());
            }
            let mut bytes = Vec::new();
            std::fs::File::open(&path)
                .and_then(|file| file.take(MIB).read_to_end(&mut bytes))
                .with_context(unreadable)?;
            let mut file = ConfigFile::parse(&path, &bytes)?;
            config.user = UserConfig::read(&mut file, notify)?;
            settings = file.value;
            config.files.push(path);
        }
        if !overlay.settings.is_empty() {
            // Each is read alone first, so that a mistake is named where it was made.
            let mut editor = ConfigFile::of_editor(overlay.settings.clone());
            UserConfig::read(&mut editor, notify)?;
            overlay::lay_over(&mut settings, editor.value);
            config.user = serde_json::from_value(settings)?;
        }
        for root in workspace.roots() {
            let path = root.join(PROJECT_FILE);
            if let Some(bytes) = workspace.confine(&path)?.read_if_present(MIB)? {
                let project = ProjectConfig::read(&mut ConfigFile::parse(&path, &bytes)?, notify)?;
                config.projects.push(ProjectConfig { file: path.clone(), ..project });
                config.files.push(path);
            }
        }
        Ok(config)
    }

    pub fn permissions(&self) -> Permissions {
        let mut permissions = self.user.permissions.clone();
        for project in &self.projects {
            permissions.deny.extend(project.permissions.deny.clone());
        }
        permissions
    }

    pub fn sandbox(&self) -> SandboxSettings {
        let mut sandbox = self.user.sandbox.clone();
        sandbox.writable = sandbox.writable.iter().filter_map(|folder| user_path::absolute(folder)).collect();
        sandbox
    }
}
