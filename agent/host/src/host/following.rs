//! Notices changes to the settings while Helve runs, by looking at each file's metadata.

use std::path::PathBuf;
use std::time::SystemTime;

use helve_workspace::platform;
use parking_lot::Mutex;

use super::Host;
use crate::config::{Config, PROJECT_FILE};

/// It changes whenever the settings may have.
#[derive(PartialEq, Eq)]
struct Stamp {
    files: Vec<Option<(u64, u64, Option<SystemTime>)>>,
    overlay: u64,
}

impl Host {
    /// Returns a function that gives `make`'s result for the current settings. It calls `make` again only after a
    /// change.
    pub(crate) fn following<T: Clone, F: Fn(&Self, &Config) -> T>(
        &self,
        make: F,
    ) -> impl Fn() -> Result<T, String> + use<T, F> {
        let host = self.clone();
        let latest = Mutex::new(None);
        let projects = self.workspace().roots().map(|root| root.join(PROJECT_FILE));
        let files: Vec<PathBuf> = projects.chain([self.home.config.join(crate::home::CONFIG_FILE)]).collect();
        move || {
            let describe = |file: &PathBuf| {
                file.metadata()
                    .ok()
                    .map(|found| (platform::identity(&found), found.len(), platform::changed_at(&found)))
            };
            let stamp =
                Stamp { files: files.iter().map(describe).collect(), overlay: host.source.overlay.read().revision };
            let mut latest = latest.lock();
            if let Some((_, made)) = latest.as_ref().filter(|(known, _)| *known == stamp) {
                return Ok(T::clone(made));
            }
            let config =
                host.config(&drop).map_err(|error| format!("Helve's settings must be corrected first. {error:#}"))?;
            Ok(latest.insert((stamp, make(&host, &config))).1.clone())
        }
    }
}
