//! The MCP endpoint's bearer token. Each workspace has its own, so a client cannot land in the wrong project.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::{Host, variable};

impl Host {
    pub fn mcp_token(&self) -> Result<String> {
        if let Some(token) = variable("HELVE_MCP_TOKEN") {
            ensure!(
                is_usable(&token),
                "HELVE_MCP_TOKEN must be printable ASCII with no spaces. Change it, or unset it."
            );
            return Ok(token);
        }
        let folder = self.home.workspace_data(self.gate.workspace())?;
        let file = folder.join("mcp-token");
        let token = read_or_create(&folder, &file)
            .with_context(|| format!("Cannot keep the MCP token in {}. Set HELVE_MCP_TOKEN instead", file.display()))?;
        ensure!(is_usable(token.trim()), "{} holds no usable token. Delete it to get a new one.", file.display());
        Ok(token.trim().to_owned())
    }
}

fn is_usable(token: &str) -> bool {
    !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic())
}

fn read_or_create(folder: &Path, file: &Path) -> io::Result<String> {
    if !file.exists() {
        // A temporary file is readable by its owner alone.
        let mut staged = NamedTempFile::new_in(folder)?;
        writeln!(staged, "helve_{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple())?;
        staged.as_file().sync_all()?;
        // If another process came first, its token stands.
        match staged.persist_noclobber(file) {
            Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => return Err(failure.error),
            _ => {}
        }
    }
    std::fs::read_to_string(file)
}
