//! Edits to `mcpServers` in a project's settings that leave its comments, layout and encoding alone.

use helve_workspace::jsonc::{self, input_of};
use jsonc_parser::cst::CstObject;

use crate::{Definition, Entry};

pub const NAME: &str = "helve.jsonc";

/// The file's new bytes. One of the same name is replaced.
pub fn with_server(before: Option<&[u8]>, server: &Definition) -> Result<Vec<u8>, String> {
    edit(before.unwrap_or(b"{}\n"), |servers| {
        remove(servers, &server.name);
        servers.append(&server.name, input_of(serde_json::to_value(&server.entry).unwrap_or_default()));
    })
}

/// `None` if it is not in the file.
pub fn without_server(before: &[u8], name: &str) -> Result<Option<Vec<u8>>, String> {
    let mut was_there = false;
    edit(before, |servers| was_there = remove(servers, name)).map(|after| was_there.then_some(after))
}

/// Returns whether it was there.
fn remove(servers: &CstObject, name: &str) -> bool {
    let before = servers.properties().len();
    for property in servers.properties() {
        let key = property.name().and_then(|key| key.decoded_value().ok()).unwrap_or_default();
        if Definition::new(&key, Entry::default(), true).name == name {
            property.remove();
        }
    }
    servers.properties().len() < before
}

fn edit(before: &[u8], change: impl FnOnce(&CstObject)) -> Result<Vec<u8>, String> {
    jsonc::edit(NAME, before, |settings| settings.object_value_or_create("mcpServers").as_ref().map(change))
}
