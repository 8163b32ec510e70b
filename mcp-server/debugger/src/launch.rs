//! What to debug, always in the shape of an entry of `launch.json`.

mod env_file;
mod file;
mod node;
mod program;
mod pytest;

use std::path::{Path, PathBuf};

use helve_gate::{Call, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) use self::program::file_contains;
use self::program::is_test_file;
use crate::config::Adapters;
use crate::frame::is_dependency;
use crate::json::{items, text};
use crate::protocol::SetExceptionBreakpoints;

/// A test's name that stands for all of them.
const ALL_TESTS: &str = "*";

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Target {
    /// The program to debug: a Python, JavaScript, TypeScript or Go file, `-m MODULE`, or an executable built with
    /// debug information. A test file runs under the project's runner. With a `configuration`, it is what `${file}`
    /// stands for.
    #[schemars(length(min = 1))]
    pub(crate) program: Option<String>,
    /// A name in `.vscode/launch.json`.
    #[schemars(length(min = 1, max = 500))]
    pub(crate) configuration: Option<String>,
    /// The program's arguments.
    args: Option<Vec<String>>,
    /// Run only this test of `program`, or `*` for all of its tests: with pytest, Jest, vitest, `node:test`, `go test`,
    /// or Rust's test executable. It may be a pytest id, such as `tests/test_a.py::test_b`.
    #[schemars(length(min = 1, max = 500))]
    test: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Python,
    Node,
    Go,
    Native,
    Other,
}

pub(crate) struct Launch {
    pub(crate) name: String,
    pub(crate) folder: PathBuf,
    pub(crate) configuration: Value,
    /// The text of `tasks.json`, if the configuration runs one of its tasks.
    pub(crate) tasks: Option<String>,
    /// The one test that it is to run.
    pub(crate) test: Option<String>,
}

impl Launch {
    pub(crate) async fn of(target: &Target, adapters: &Adapters, call: &Call) -> Result<Self, ToolError> {
        let Target { configuration, program, args, test } = target;
        // The editor would fill these in, and `${command:…}` runs one of its commands.
        if program.iter().chain(args.iter().flatten()).chain(test).any(|given| given.contains("${")) {
            return Err(ToolError::Failed("${…} works only inside launch.json.\nGive the value itself.".to_owned()));
        }
        let id = test.iter().chain(program).find(|given| given.contains(".py::")).and_then(|id| id.split_once("::"));
        let (program, mut test) =
            id.map_or((program.as_deref(), test.as_deref()), |(file, test)| (Some(file), Some(test)));
        let module = program.and_then(|program| program.strip_prefix("-m ")).filter(|_| configuration.is_none());
        let program = match program.filter(|_| module.is_none()) {
            Some(program) => Some(call.path_to_read(program).await?),
            None => None,
        };
        let mut launch = match (configuration, &program) {
            (Some(name), _) => file::read(call, name, program.as_ref())?,
            (None, Some(program)) => {
                test = test.or(is_test_file(program).then_some(ALL_TESTS));
                Self::of_program(program, adapters, call)?
            }
            _ if let Some(module) = module => Self::of_module(module, call),
            (None, None) => {
                let choices = file::choices(call);
                return Err(ToolError::Failed(format!(
                    "No program was named.\nSay what to debug with `program` or `configuration`. {choices}"
                )));
            }
        };
        if let Some(args) = args.as_ref().filter(|_| module.is_some()) {
            launch.add("args", args.clone());
        } else if let Some(args) = args {
            launch.configuration["args"] = json!(args);
        } else if let Some(line) = launch.configuration["args"].as_str() {
            let problem = "This configuration's `args` has a quote that is not closed. Give them as a list.";
            launch.configuration["args"] = shlex::split(line).ok_or(ToolError::Failed(problem.to_owned()))?.into();
        }
        if let Some(file) = program.as_ref().filter(|_| id.is_some()) {
            launch.configuration["program"] = json!(file.absolute().to_string_lossy());
        }
        test.iter().try_for_each(|test| launch.narrow_to(test, call))?;
        match launch.kind() {
            Kind::Python => launch.prepare_pytest(call)?,
            Kind::Node => {
                launch.keep_to_one_process();
                launch.load_typescript();
            }
            Kind::Go => {
                launch.choose_go_mode();
                launch.run_in_package();
            }
            Kind::Native | Kind::Other => {}
        }
        Ok(launch)
    }

    pub(crate) fn program(&self) -> Option<PathBuf> {
        self.configuration["program"].as_str().map(|program| self.folder.join(program))
    }

    /// Delve has no `auto` mode, which is the editor's own.
    fn choose_go_mode(&mut self) {
        if !matches!(text(&self.configuration["mode"]), "" | "auto") {
            return;
        }
        let test = self.program().filter(|program| program.to_string_lossy().ends_with("_test.go"));
        self.configuration["mode"] = if test.is_some() { "test" } else { "debug" }.into();
        if let Some(package) = test.as_deref().and_then(Path::parent) {
            self.configuration["program"] = json!(package.to_string_lossy());
        }
    }

    /// From the program's own folder up to the workspace's.
    fn folders_around(&self) -> Vec<PathBuf> {
        let start = self.program().unwrap_or_else(|| self.folder.join(text(&self.configuration["cwd"])));
        start.ancestors().take_while(|above| above.starts_with(&self.folder)).map(Path::to_owned).collect()
    }

    pub(crate) fn remove(&mut self, field: &str) -> Option<Value> {
        self.configuration.as_object_mut()?.shift_remove(field)
    }

    fn add(&mut self, field: &str, words: impl IntoIterator<Item = String>) {
        self.configuration[field] = self.list(field).map(str::to_owned).chain(words).collect();
    }

    /// debugpy passes over installed libraries, unless a rule names them.
    pub(crate) fn include_libraries(&mut self, files: impl Iterator<Item = PathBuf>) {
        let libraries = files.filter(|file| is_dependency(file) || !file.starts_with(&self.folder));
        let mut rules: Vec<Value> =
            libraries.map(|file| json!({ "path": file.to_string_lossy(), "include": true })).collect();
        if self.kind() == Kind::Python && !rules.is_empty() {
            rules.extend_from_slice(items(&self.configuration["rules"]));
            self.configuration["rules"] = rules.into();
        }
    }

    /// As in Go's own tools, and in the editor.
    fn run_in_package(&mut self) {
        let package =
            self.program().and_then(|program| program.ancestors().find(|above| above.is_dir()).map(Path::to_owned));
        fill_in(&mut self.configuration, json!({ "cwd": package.unwrap_or(self.folder.clone()).to_string_lossy() }));
    }

    pub(crate) fn kind(&self) -> Kind {
        match self.adapter_type() {
            "debugpy" | "python" => Kind::Python,
            "node" | "pwa-node" => Kind::Node,
            "go" => Kind::Go,
            "lldb-dap" | "lldb" | "lldb-vscode" | "cppdbg" => Kind::Native,
            _ => Kind::Other,
        }
    }

    pub(crate) fn adapter_type(&self) -> &str {
        text(&self.configuration["type"])
    }

    pub(crate) fn list(&self, field: &str) -> impl Iterator<Item = &str> {
        items(&self.configuration[field]).iter().filter_map(Value::as_str)
    }

    /// The nearest thing to a command line, for the user's rules on commands.
    pub(crate) fn command_line(&self) -> String {
        let program = self.configuration["program"].as_str().map(Path::new);
        let program = program.map(|program| program.strip_prefix(&self.folder).unwrap_or(program).to_string_lossy());
        let runner = match self.kind() {
            Kind::Python => Some("python"),
            Kind::Node => Some(self.configuration["runtimeExecutable"].as_str().unwrap_or("node")),
            Kind::Go | Kind::Native | Kind::Other => None,
        };
        let module = self.configuration["module"].as_str().into_iter().flat_map(|module| ["-m", module]);
        let before_program = runner.into_iter().chain(self.list("runtimeArgs")).chain(module);
        shlex::try_join(before_program.chain(program.as_deref()).chain(self.list("args"))).unwrap_or_default()
    }

    /// The exception and function breakpoints that stop it on an uncaught exception, a panic or a failing test.
    pub(crate) fn failure_breakpoints(&self) -> (Option<SetExceptionBreakpoints>, Vec<&'static str>) {
        let on = |filters: &[&str], filter_options| {
            Some(SetExceptionBreakpoints {
                filters: filters.iter().map(|&name| name.to_owned()).collect(),
                filter_options,
            })
        };
        let is_python_test = matches!(text(&self.configuration["module"]), "pytest" | "unittest");
        match self.kind() {
            Kind::Python if is_python_test => (on(&["uncaught", "userUnhandled"], Value::Null), Vec::new()),
            Kind::Python => (on(&["uncaught"], Value::Null), Vec::new()),
            Kind::Node => {
                let failed = json!({ "filterId": "all", "condition": "error?.name?.endsWith('AssertionError')" });
                (on(&[], json!([{ "filterId": "uncaught" }, failed])), Vec::new())
            }
            Kind::Go => {
                let failed = (self.configuration["mode"] == "test").then_some("testing.(*common).Fail");
                (on(&["unrecovered-panic", "runtime-fatal-throw"], Value::Null), failed.into_iter().collect())
            }
            Kind::Native => (None, vec!["rust_panic"]),
            Kind::Other => (None, Vec::new()),
        }
    }

    /// Makes the launch run only `test`.
    fn narrow_to(&mut self, test: &str, call: &Call) -> Result<(), ToolError> {
        let only = Some(test).filter(|test| *test != ALL_TESTS);
        match self.kind() {
            Kind::Python => self.run_pytest(only, call)?,
            Kind::Node => self.run_node_test(only, call)?,
            Kind::Go => {
                if self.configuration["mode"] != "exec" {
                    self.configuration["mode"] = "test".into();
                    self.remove("cwd");
                }
                let levels =
                    |test: &str| test.split('/').map(|name| format!("^{}$", regex::escape(name))).collect::<Vec<_>>();
                let pattern = only.map(|test| format!("-test.run={}", levels(test).join("/")));
                self.add("args", pattern.into_iter().chain(["-test.v".to_owned()]));
            }
            Kind::Native => {
                self.add("args", ["--nocapture", "--test-threads=1", "--exact", "--"].map(str::to_owned));
                // Most tests are in a `tests` module, which people leave out of the name.
                self.add("args", only.into_iter().flat_map(|test| [test.to_owned(), format!("tests::{test}")]));
            }
            Kind::Other => {
                let problem = "Helve cannot pick a test for this debugger.\nUse `args` instead.";
                return Err(ToolError::Failed(problem.to_owned()));
            }
        }
        self.test = only.map(str::to_owned);
        self.name = format!("{} ({test})", self.name);
        Ok(())
    }
}

/// Adds the fields that `configuration` does not have.
pub(crate) fn fill_in(configuration: &mut Value, defaults: Value) {
    if let (Value::Object(fields), Value::Object(defaults)) = (configuration, defaults) {
        for (key, value) in defaults {
            fields.entry(key).or_insert(value);
        }
    }
}
