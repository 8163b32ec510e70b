//! Reads an entry of `.vscode/launch.json`, and fills in its `${…}` variables.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use helve_gate::{Call, ToolError};
use helve_workspace::{ConfinedPath, MIB, readable};
use serde_json::Value;

use super::Launch;
use crate::json::{items, text};

const PLATFORM: &str = if cfg!(windows) {
    "windows"
} else if cfg!(target_os = "macos") {
    "osx"
} else {
    "linux"
};

/// `current` is what `${file}` stands for.
pub(super) fn read(call: &Call, name: &str, current: Option<&ConfinedPath>) -> Result<Launch, ToolError> {
    for folder in call.workspace().roots() {
        let file = parse(call, folder)?;
        let Some(entry) = items(&file["configurations"]).iter().find(|entry| entry["name"] == name) else { continue };
        let mut fields = entry.as_object().cloned().unwrap_or_default();
        fields.extend(entry[PLATFORM].as_object().cloned().unwrap_or_default());
        fields.retain(|key, _| !["linux", "osx", "windows"].contains(&key.as_str()));
        // debugpy refuses the older name beside the newer.
        if let Some(python) = fields.shift_remove("pythonPath") {
            fields.entry("python").or_insert(python);
        }
        let runs_task = ["preLaunchTask", "postDebugTask"].iter().any(|key| fields.contains_key(*key));
        let tasks = if runs_task { text_of(call, &folder.join(".vscode/tasks.json"))? } else { None };
        let mut configuration = Value::Object(fields);
        let current = current.map(ConfinedPath::absolute);
        Variables { call, folder, inputs: items(&file["inputs"]), current }.fill(&mut configuration)?;
        return Ok(Launch { name: name.to_owned(), folder: folder.to_owned(), configuration, tasks, test: None });
    }
    Err(ToolError::Failed(format!("There is no launch configuration \"{name}\". {}", choices(call))))
}

pub(super) fn choices(call: &Call) -> String {
    let files: Vec<Value> = call.workspace().roots().filter_map(|folder| parse(call, folder).ok()).collect();
    let names: Vec<String> =
        files.iter().flat_map(|file| items(&file["configurations"])).map(|entry| entry["name"].to_string()).collect();
    if names.is_empty() {
        "This workspace has none in .vscode/launch.json, so give a `program`.".to_owned()
    } else {
        format!("Those in .vscode/launch.json are: {:.2000}.", names.join(", "))
    }
}

fn parse(call: &Call, folder: &Path) -> Result<Value, ToolError> {
    let text = text_of(call, &folder.join(".vscode/launch.json"))?.unwrap_or_default();
    jsonc_parser::parse_to_serde_value(&text, &jsonc_parser::ParseOptions::default()).map_err(|error| {
        let place = format!(".vscode/launch.json:{}", error.line_display());
        ToolError::Failed(format!("{place}: {}. Correct it.\nOr give a `program`.", error.kind()))
    })
}

pub(super) fn text_of(call: &Call, file: &Path) -> Result<Option<String>, ToolError> {
    let Some(path) = call.path_to_read_unasked(file) else { return Ok(None) };
    Ok(path.read_if_present(MIB)?.as_deref().map(readable))
}

struct Variables<'a> {
    call: &'a Call,
    folder: &'a Path,
    inputs: &'a [Value],
    current: Option<PathBuf>,
}

impl Variables<'_> {
    fn fill(&self, value: &mut Value) -> Result<(), ToolError> {
        match value {
            Value::Array(values) => values.iter_mut().try_for_each(|value| self.fill(value)),
            Value::Object(fields) => fields.values_mut().try_for_each(|value| self.fill(value)),
            Value::String(template) => {
                let value_of =
                    |name: &str| self.value_of(name).map(|value| value.unwrap_or_else(|| format!("${{{name}}}")));
                *template = helve_process::expand(template, value_of)?;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// `None` for one that only the editor knows.
    fn value_of(&self, name: &str) -> Result<Option<String>, ToolError> {
        let shown = |path: &Path| path.to_string_lossy().into_owned();
        let needs_person = || {
            let advice = "Give a `program` instead, or ask the user to start it.";
            ToolError::Failed(format!("This configuration asks a person for ${{{name}}}.\n{advice}"))
        };
        Ok(match name.split_once(':').unwrap_or((name, "")) {
            ("workspaceFolder" | "workspaceRoot" | "cwd", "") => Some(shown(self.folder)),
            ("workspaceFolder", root) => self.call.workspace().roots().find(|folder| folder.ends_with(root)).map(shown),
            ("workspaceFolderBasename", _) => self.folder.file_name().map(|name| shown(name.as_ref())),
            ("userHome", _) => std::env::home_dir().as_deref().map(shown),
            ("pathSeparator" | "/", _) => Some(MAIN_SEPARATOR_STR.to_owned()),
            ("env", name) => {
                let withheld = &self.call.policy().withheld_variables;
                Some(helve_process::variable_unless_withheld(name, withheld).unwrap_or_default())
            }
            ("input", id) => {
                let input = self.inputs.iter().find(|input| text(&input["id"]) == id);
                Some(input.and_then(|input| input["default"].as_str()).ok_or_else(needs_person)?.to_owned())
            }
            ("command", command) if command.to_lowercase().contains("pick") => return Err(needs_person()),
            _ => self.current.as_ref().and_then(|file| self.part_of(file, name)).map(|part| shown(&part)),
        })
    }

    fn part_of(&self, file: &Path, name: &str) -> Option<PathBuf> {
        let relative = file.strip_prefix(self.folder).unwrap_or(file);
        Some(match name {
            "file" => file.into(),
            "fileDirname" => file.parent()?.into(),
            "fileDirnameBasename" => file.parent()?.file_name()?.into(),
            "fileBasename" => file.file_name()?.into(),
            "fileBasenameNoExtension" => file.file_stem()?.into(),
            "fileExtname" => format!(".{}", file.extension()?.display()).into(),
            "fileWorkspaceFolder" => self.folder.into(),
            "relativeFile" => relative.into(),
            "relativeFileDirname" => relative.parent()?.into(),
            _ => return None,
        })
    }
}
