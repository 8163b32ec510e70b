//! A configuration's `envFile`.

use helve_gate::{Call, ToolError};
use helve_workspace::{MIB, readable};
use serde_json::{Map, Value};

use super::Launch;

impl Launch {
    /// The program's values reach the model, so the file needs the same permission as any read. One that is missing is
    /// passed over, as in the editor.
    pub(crate) async fn file_variables(&self, call: &Call) -> Result<Map<String, Value>, ToolError> {
        let mut variables = Map::new();
        for file in self.configuration["envFile"].as_str().into_iter().chain(self.list("envFile")) {
            let path = call.path_to_read(&self.folder.join(file).to_string_lossy()).await?;
            variables.extend(parse(&path.read_if_present(MIB)?.as_deref().map(readable).unwrap_or_default()));
        }
        Ok(variables)
    }
}

/// Not a dotenv crate, since those fill `$NAME` in from Helve's own environment, which has its keys.
fn parse(text: &str) -> impl Iterator<Item = (String, Value)> {
    text.lines().filter_map(|line| {
        let line = line.trim_start_matches('\u{feff}').trim();
        let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
        let value = value.trim_start();
        let quoted = |quote: char| {
            let inside = value.strip_prefix(quote)?;
            let is_end = |at: &usize| matches!(inside[at + 1..].trim_start().chars().next(), None | Some('#'));
            inside.match_indices(quote).map(|(at, _)| at).find(is_end).map(|at| &inside[..at])
        };
        let plain = || quoted('\'').or(value.split(" #").next().map(str::trim_end)).unwrap_or_default().to_owned();
        let value = quoted('"').map_or_else(plain, |value| value.replace("\\n", "\n"));
        (!name.starts_with('#')).then(|| (name.trim().to_owned(), value.into()))
    })
}

#[test]
fn a_value_ends_at_its_own_quote_and_not_at_one_in_a_comment() {
    let values: Vec<Value> = parse("A='dev' # don't\nB=\"a # b\"\nC='it's'\n").map(|(_, value)| value).collect();
    assert_eq!(values, ["dev", "a # b", "it's"]);
}
