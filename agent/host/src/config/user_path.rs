use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

/// Absolute, or starting with `~/`. A relative path would be the repository's to supply.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "PathBuf")]
pub struct UserPath(pub PathBuf);

impl TryFrom<PathBuf> for UserPath {
    type Error = &'static str;

    fn try_from(path: PathBuf) -> Result<Self, Self::Error> {
        absolute(&path).map(Self).ok_or("the path must be absolute, or start with ~/")
    }
}

pub(super) fn absolute(path: &Path) -> Option<PathBuf> {
    match path.strip_prefix("~") {
        Ok(below) => Some(std::env::home_dir()?.join(below)),
        Err(_) => path.is_absolute().then(|| path.to_owned()),
    }
}
