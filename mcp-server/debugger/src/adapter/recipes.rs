//! How to start each debugger, and the launch arguments that it needs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use helve_gate::{Sockets, ToolError};
use helve_process::find_program;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::installed::{GET_DEBUGPY, GET_DELVE, GET_LLDB, GET_NODE, delve, lldb, pythons, rust_formatters};
use crate::config::Adapters;
use crate::inspector::{FOLLOWS_FORK, PROGRAM_VARIABLES, RELAY};
use crate::json::{items, text};
use crate::launch::{Kind, Launch, file_contains, fill_in};

pub(super) const PORT: &str = "${port}";
/// Where the adapter is to listen: a Unix socket in a sandbox with a network of its own, and else a port.
pub(super) const ADDRESS: &str = "${address}";

pub(crate) struct Recipe {
    /// The ways to start it, best first.
    pub(super) commands: Vec<Vec<OsString>>,
    pub(super) is_inspector: bool,
    pub(crate) sockets: Sockets,
    pub(super) arguments: Value,
    pub(super) folder: PathBuf,
    /// Environment variables. The sandbox's launcher also gets them, outside the sandbox, so a configuration must never
    /// choose their names.
    pub(super) variables: Vec<(&'static str, String)>,
    pub(super) advice: &'static str,
    /// For its socket, and whatever it builds.
    pub(super) scratch: Arc<TempDir>,
}

impl Recipe {
    /// `variables` are for the program, unless the configuration sets them otherwise.
    pub(crate) fn of(
        launch: &Launch,
        adapters: &Adapters,
        mut variables: Map<String, Value>,
    ) -> Result<Self, ToolError> {
        refuse_what_needs_an_editor(launch)?;
        let scratch = tempfile::Builder::new().prefix("helve-").tempdir().map_err(|error| no_scratch(&error))?;
        let mut recipe = Self {
            commands: Vec::new(),
            is_inspector: false,
            sockets: Sockets::None,
            arguments: launch.configuration.clone(),
            folder: launch.folder.clone(),
            variables: Vec::new(),
            advice: "Check its `command` in `debugAdapters`.",
            scratch: scratch.into(),
        };
        recipe.arguments["cwd"] = json!(launch.folder.join(text(&launch.configuration["cwd"])).to_string_lossy());
        if let Some(program) = launch.configuration["program"].as_str() {
            recipe.arguments["program"] = json!(launch.folder.join(program).to_string_lossy());
        }
        if !variables.is_empty() {
            variables.extend(variables_of(&recipe.arguments).into_iter().map(|(name, value)| (name, value.into())));
            recipe.arguments["env"] = variables.into();
        }
        match (adapters.get(launch.adapter_type()), launch.kind()) {
            (Some(own), _) => {
                recipe.commands = vec![own.command.iter().map(OsString::from).collect()];
                let listens = own.command.iter().any(|word| word.contains(PORT));
                recipe.sockets = if listens { Sockets::WithHelve } else { Sockets::AmongItself };
                fill_in(&mut recipe.arguments, own.launch.clone().into());
            }
            (_, Kind::Python) => recipe.for_python(),
            (_, Kind::Node) => recipe.for_node(launch)?,
            (_, Kind::Go) => recipe.for_go(),
            (_, Kind::Native) => recipe.for_native(),
            (_, Kind::Other) => {
                return Err(ToolError::Failed(helve_gate::left_to_user(format!(
                    "There is no debugger of type \"{:.60}\" here. Add one to `debugAdapters`, or debug in the editor.",
                    launch.adapter_type()
                ))));
            }
        }
        if recipe.commands.is_empty() {
            let problem = format!("The debugger for {} is not installed. {}", launch.name, recipe.advice);
            return Err(ToolError::Failed(problem));
        }
        Ok(recipe)
    }

    fn set(&mut self, fields: Value) {
        if let (Some(arguments), Value::Object(fields)) = (self.arguments.as_object_mut(), fields) {
            arguments.extend(fields);
        }
    }

    /// The program runs in the project's own Python. debugpy may be in that one or in any other.
    fn for_python(&mut self) {
        let named = self.arguments["python"].as_str().map(PathBuf::from);
        let pythons: Vec<PathBuf> = named.into_iter().chain(pythons(Some(&self.folder))).collect();
        self.commands =
            pythons.iter().map(|python| vec![python.into(), "-c".into(), include_str!("debugpy.py").into()]).collect();
        self.commands.extend(find_program("debugpy-adapter").map(|adapter| vec![adapter.into()]));
        self.advice = GET_DEBUGPY;
        self.sockets = Sockets::AmongItself;
        let hidden = json!({ "special": "hide", "function": "hide", "class": "hide", "protected": "inline" });
        // Each child process would ask for a session of its own, and hang without one.
        self.set(json!({ "console": "internalConsole", "subProcess": false, "variablePresentation": hidden }));
        self.set(json!({ "showReturnValue": true }));
        if let Some(python) = pythons.first() {
            self.set(json!({ "python": python.to_string_lossy() }));
        }
    }

    fn for_node(&mut self, launch: &Launch) -> Result<(), ToolError> {
        let node = match launch.configuration["runtimeExecutable"].as_str() {
            None | Some("node") => find_program("node"),
            Some(other) if Path::new(other).file_stem().is_some_and(|name| name == "node") => Some(other.into()),
            Some(other) => return Err(needs_an_editor(&format!("starts {other} and not node"))),
        };
        let relay = self.scratch.path().join(RELAY[0].0);
        let write = |(name, text)| std::fs::write(self.scratch.path().join(name), text);
        RELAY.into_iter().try_for_each(write).map_err(|error| no_scratch(&error))?;
        // With --test the file would run in a child process, and it runs its tests without that too.
        let options =
            launch.list("runtimeArgs").filter(|option| *option != "--test" && !option.starts_with("--inspect"));
        let words = options.chain(self.arguments["program"].as_str()).chain(launch.list("args")).map(OsString::from);
        self.commands.extend(node.map(|node| [node.into(), relay.into()].into_iter().chain(words).collect()));
        self.variables = vec![(PROGRAM_VARIABLES, json!(variables_of(&self.arguments)).to_string())];
        self.variables.extend(launch.is_vitest().then(|| (FOLLOWS_FORK, "1".to_owned())));
        self.is_inspector = true;
        self.advice = GET_NODE;
        self.folder = text(&self.arguments["cwd"]).into();
        Ok(())
    }

    fn for_go(&mut self) {
        self.commands.extend(delve().map(|delve| vec![delve.into(), "dap".into(), "--listen".into(), ADDRESS.into()]));
        self.advice = GET_DELVE;
        self.sockets = Sockets::AmongItself;
        let program = PathBuf::from(text(&self.arguments["program"]));
        let package = if program.is_dir() { &program } else { program.parent().unwrap_or(&program) };
        let built = self.scratch.path().join("debuggee");
        self.set(json!({
            "dlvCwd": package.to_string_lossy(), "output": built.to_string_lossy(), "outputMode": "remote",
            "hideSystemGoroutines": true,
        }));
    }

    fn for_native(&mut self) {
        self.commands.extend(lldb().map(|lldb| vec![lldb.into()]));
        self.advice = GET_LLDB;
        // The report has the frames, and a printed backtrace would crowd out the panic's message.
        let own =
            variables_of(&self.arguments).into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?)));
        let variables: Vec<String> = std::iter::once("RUST_BACKTRACE=0".to_owned()).chain(own).collect();
        let mut commands = vec![json!("settings set target.process.thread.step-avoid-regexp ^<?(std|core|alloc)::")];
        if file_contains(Path::new(text(&self.arguments["program"])), b"rust_panic") {
            commands.extend(rust_formatters().into_iter().flatten().map(Value::from));
        }
        commands.extend_from_slice(items(&self.arguments["initCommands"]));
        // Containers forbid the call that would turn address randomisation off.
        self.set(json!({
            "env": variables, "initCommands": commands, "enableAutoVariableSummaries": true, "disableASLR": false,
            "runInTerminal": false,
        }));
    }
}

fn refuse_what_needs_an_editor(launch: &Launch) -> Result<(), ToolError> {
    let fields = launch.configuration.as_object().into_iter().flatten();
    // Tasks are left out anyway.
    let written: String =
        fields.filter(|(key, _)| !key.ends_with("Task")).map(|(_, value)| value.to_string()).collect();
    match written.split_once("${").and_then(|(_, rest)| rest.split_once('}')) {
        Some((name, _)) if name.starts_with("file") || name.starts_with("relativeFile") => Err(ToolError::Failed(
            format!("This configuration uses ${{{name:.60}}}.\nAlso give `program`, as the file that is meant."),
        )),
        Some((name, _)) => Err(needs_an_editor(&format!("uses ${{{name:.60}}}"))),
        None if launch.configuration["request"] == "attach" => Err(needs_an_editor("attaches to a running program")),
        None if launch.configuration.get("cargo").is_some() => Err(needs_an_editor("has CodeLLDB build its program")),
        None => Ok(()),
    }
}

fn needs_an_editor(because: &str) -> ToolError {
    let advice = "Give a `program` instead.";
    ToolError::Failed(format!("This configuration {because}, which works only in the editor.\n{advice}"))
}

fn no_scratch(error: &std::io::Error) -> ToolError {
    ToolError::Failed(helve_gate::left_to_user(format!(
        "The debugger cannot use the temp folder: {error}. Free some space there."
    )))
}

/// The environment variables, from any of the three forms that configurations use. `None` unsets one.
fn variables_of(configuration: &Value) -> Vec<(String, Option<String>)> {
    let as_text =
        |value: &Value| (!value.is_null()).then(|| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    let by_name = configuration["env"].as_object().into_iter().flatten().map(|(name, value)| (&**name, as_text(value)));
    let as_lines = items(&configuration["env"]).iter().filter_map(|line| text(line).split_once('='));
    let as_pairs =
        items(&configuration["environment"]).iter().map(|pair| (text(&pair["name"]), as_text(&pair["value"])));
    let all = by_name.chain(as_lines.map(|(name, value)| (name, Some(value.to_owned())))).chain(as_pairs);
    all.map(|(name, value)| (name.to_owned(), value)).collect()
}
