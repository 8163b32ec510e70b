//! What to debug, always in the shape of an entry of `launch.json`.

mod file;
mod program;

use std::path::{Path, PathBuf};

use helve_gate::{Call, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) use self::program::contains;
use crate::config::Adapters;
use crate::json::{items, text};
use crate::protocol::SetExceptionBreakpoints;

/// A test's name that stands for all of them.
const ALL_TESTS: &str = "*";

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Target {
    /// The program to debug: a Python, JavaScript or Go file, or an executable built with debug information. With a
    /// `configuration`, it is what `${file}` stands for.
    #[schemars(length(min = 1))]
    pub(crate) program: Option<String>,
    /// A name in `.vscode/launch.json`.
    #[schemars(length(min = 1, max = 500))]
    pub(crate) configuration: Option<String>,
    /// The program's arguments.
    args: Option<Vec<String>>,
    /// Run only this test of `program`, or `*` for all of its tests: with pytest, `node:test`, `go test`, or Rust's
    /// test executable.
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
}

impl Launch {
    pub(crate) async fn of(target: &Target, adapters: &Adapters, call: &Call) -> Result<Self, ToolError> {
        let Target { configuration, program, args, test } = target;
        // The editor would fill these in, and `${command:…}` runs one of its commands.
        if program.iter().chain(args.iter().flatten()).chain(test).any(|given| given.contains("${")) {
            return Err(ToolError::Failed("${…} works only inside launch.json. Give the value itself.".to_owned()));
        }
        let program = match program {
            Some(program) => Some(call.path_to_read(program).await?),
            None => None,
        };
        let mut launch = match (configuration, &program) {
            (Some(name), _) => file::read(call, name, program.as_ref())?,
            (None, Some(program)) => Self::of_program(program, adapters, call)?,
            (None, None) => {
                let choices = file::choices(call);
                return Err(ToolError::Failed(format!(
                    "Say what to debug with `program` or `configuration`. {choices}"
                )));
            }
        };
        if let Some(args) = args {
            launch.configuration["args"] = json!(args);
        } else if let Some(line) = launch.configuration["args"].as_str() {
            let problem = "This configuration's `args` has a quote that is not closed. Give them as a list.";
            launch.configuration["args"] = shlex::split(line).ok_or(ToolError::Failed(problem.to_owned()))?.into();
        }
        test.iter().try_for_each(|test| launch.narrow_to(test))?;
        Ok(launch)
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
    pub(crate) fn stops(&self) -> (Option<SetExceptionBreakpoints>, Vec<&'static str>) {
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
    fn narrow_to(&mut self, test: &str) -> Result<(), ToolError> {
        let kind = self.kind();
        let only = Some(test).filter(|test| *test != ALL_TESTS);
        let pattern = |option: &str| only.map(|test| format!("{option}=^{}$", regex::escape(test)));
        let field = if kind == Kind::Node { "runtimeArgs" } else { "args" };
        let mut words: Vec<String> = self.list(field).map(str::to_owned).collect();
        match kind {
            Kind::Python => {
                let file = self.configuration.as_object_mut().and_then(|fields| fields.shift_remove("program"));
                self.configuration["module"] = "pytest".into();
                words.extend(match (file.as_ref().map(text), only) {
                    (Some(file), Some(test)) => Some(format!("{file}::{test}")),
                    (None, Some(test)) => Some(format!("-k={test}")),
                    (file, None) => file.map(str::to_owned),
                });
                words.push("-qs".to_owned());
            }
            Kind::Node => words.extend(pattern("--test-name-pattern")),
            Kind::Go => {
                if self.configuration["mode"] != "exec" {
                    self.configuration["mode"] = "test".into();
                }
                words.extend(pattern("-test.run").into_iter().chain(["-test.v".to_owned()]));
            }
            Kind::Native => {
                words.extend(["--nocapture", "--test-threads=1", "--exact", "--"].map(str::to_owned));
                // Most tests are in a `tests` module, which people leave out of the name.
                words.extend(only.into_iter().flat_map(|test| [test.to_owned(), format!("tests::{test}")]));
            }
            Kind::Other => {
                let problem = "Helve cannot pick a test for this debugger. Use `args` instead.";
                return Err(ToolError::Failed(problem.to_owned()));
            }
        }
        self.configuration[field] = words.into();
        // js-debug would pass over a failed assertion, since Node's own code throws it.
        if kind == Kind::Node {
            self.configuration["skipFiles"] = json!([]);
        }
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
