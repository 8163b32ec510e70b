//! Running JavaScript and TypeScript as the project does: under its test runner, or through its loader.

use std::path::{Path, PathBuf};

use helve_gate::{Call, ToolError};
use serde_json::{Value, json};

use super::file::text_of;
use super::{Kind, Launch};
use crate::json::text;

/// The longest that a timer can be. A paused test must not run out of time.
const NO_TIME_LIMIT: &str = "--testTimeout=2147483647";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Runner {
    Jest,
    Vitest,
}

impl Runner {
    const ALL: [Self; 2] = [Self::Vitest, Self::Jest];

    fn name(self) -> &'static str {
        if self == Self::Jest { "jest" } else { "vitest" }
    }

    fn program(self) -> &'static str {
        if self == Self::Jest { "jest/bin/jest.js" } else { "vitest/vitest.mjs" }
    }

    /// Each with other options that it must not be given beside. Coverage would change the code that runs.
    fn options(self) -> &'static [(&'static str, &'static [&'static str])] {
        match self {
            Self::Jest => &[
                ("--runInBand", &["-i", "-w", "--maxWorkers"]),
                ("--coverage=false", &[]),
                ("--watchman=false", &[]),
                ("--no-color", &[]),
                (NO_TIME_LIMIT, &[]),
            ],
            Self::Vitest => &[
                ("--pool=forks", &[]),
                ("--no-file-parallelism", &[]),
                ("--coverage.enabled=false", &["--coverage"]),
                ("--disable-console-intercept", &[]),
                ("--no-color", &[]),
                (NO_TIME_LIMIT, &["--test-timeout"]),
            ],
        }
    }

    fn is_configured_in(self, folder: &Path, package: &Value) -> bool {
        let starts: &[&str] = if self == Self::Jest { &["jest.config."] } else { &["vitest.config.", "vite.config."] };
        let mut names = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        package.get(self.name()).is_some()
            || names.any(|name| starts.iter().any(|start| name.to_string_lossy().starts_with(start)))
    }
}

impl Launch {
    /// Whether its tests run in a process that it forks.
    pub(crate) fn is_vitest(&self) -> bool {
        self.runner() == Some(Runner::Vitest)
    }

    /// The editor's debugger does not know the new names of imports, nor that a build is stale. So Node's inspector
    /// traces all but plain JavaScript, unless only the editor can start the program.
    pub(crate) fn is_better_traced_here(&self, file: &Path) -> bool {
        let is_plain = self.runner().is_none()
            && file.extension().is_some_and(|ending| ["js", "cjs", "mjs"].iter().any(|own| ending == *own));
        let needs_editor = self.configuration["request"] == "attach"
            || self.configuration.to_string().contains("${")
            || ["preLaunchTask", "runtimeExecutable"].iter().any(|key| self.configuration.get(key).is_some());
        self.kind() == Kind::Node && !is_plain && !needs_editor
    }

    /// The one that its program is.
    fn runner(&self) -> Option<Runner> {
        let program = self.program()?;
        Runner::ALL.into_iter().find(|runner| program.file_stem().is_some_and(|name| name == runner.name()))
    }

    fn installed(&self, file: &str) -> Option<PathBuf> {
        let folders = self.folders_around();
        folders.first()?.ancestors().map(|folder| folder.join("node_modules").join(file)).find(|file| file.exists())
    }

    pub(super) fn run_node_test(&mut self, only: Option<&str>, call: &Call) -> Result<(), ToolError> {
        // js-debug would pass over a failed assertion, since library code throws it.
        self.configuration["skipFiles"] = json!([]);
        if let Some(file) = self.program().filter(|_| self.runner().is_none()) {
            self.start_runner(&file, call)?;
        }
        let name = only.map(regex::escape);
        if self.runner().is_some() {
            // They match it against the titles of the test and its groups, joined by spaces.
            self.add("args", name.map(|name| format!("--testNamePattern=(^| ){name}$")));
        } else {
            self.add("runtimeArgs", name.map(|name| format!("--test-name-pattern=^{name}$")));
        }
        Ok(())
    }

    /// The file's imports tell best which runner it is for, and then the nearest `package.json` that names one.
    fn start_runner(&mut self, file: &Path, call: &Call) -> Result<(), ToolError> {
        let source = text_of(call, file)?.unwrap_or_default();
        let imports = |name: &str| ['"', '\''].iter().any(|quote| source.contains(&format!("{quote}{name}{quote}")));
        let mut packages: Vec<(PathBuf, Value)> = Vec::new();
        for folder in self.folders_around() {
            let manifest = text_of(call, &folder.join("package.json")).ok().flatten();
            packages.extend(manifest.map(|text| (folder, serde_json::from_str(&text).unwrap_or_default())));
        }
        let named_in = |text: &str| {
            Runner::ALL.into_iter().find(|runner| text.split([' ', '/', '.', '"']).any(|word| word == runner.name()))
        };
        let of_package = |(_, package): &(PathBuf, Value)| {
            let parts = [&package["scripts"]["test"], &package["devDependencies"], &package["dependencies"]];
            parts.into_iter().find_map(|part| named_in(&part.to_string()))
        };
        let runner = match () {
            () if imports("node:test") => None,
            () if imports("vitest") => Some(Runner::Vitest),
            () if imports("@jest/globals") => Some(Runner::Jest),
            () => packages
                .iter()
                .find_map(of_package)
                .or_else(|| Runner::ALL.into_iter().find(|runner| self.installed(runner.program()).is_some())),
        };
        let Some(runner) = runner else { return Ok(()) };
        let missing = || {
            ToolError::Failed(format!(
                "This test is for {}, which is not installed. Install the project's packages.",
                runner.name()
            ))
        };
        let program = self.installed(runner.program()).ok_or_else(missing)?;
        let configured = packages.iter().find(|(folder, package)| runner.is_configured_in(folder, package));
        let home = configured.or_else(|| packages.iter().find(|package| of_package(package) == Some(runner)));
        let (folder, package) = home.or(packages.first()).cloned().unwrap_or((self.folder.clone(), Value::Null));
        let script = text(&package["scripts"]["test"]);
        let mut words = script.split([' ', '=']).skip_while(|word| !["-c", "--config"].contains(word));
        let settings = words.nth(1).filter(|_| named_in(script) == Some(runner)).map(|file| format!("--config={file}"));
        let own: Vec<String> = self.list("args").map(str::to_owned).collect();
        self.configuration["program"] = json!(program.to_string_lossy());
        self.configuration["cwd"] = json!(folder.to_string_lossy());
        self.configuration["args"] =
            json!([if runner == Runner::Jest { "--runTestsByPath" } else { "run" }, file.to_string_lossy()]);
        self.add("args", settings.into_iter().chain(own));
        self.add("runtimeArgs", Some("--experimental-vm-modules".to_owned()).filter(|option| script.contains(option)));
        Ok(())
    }

    pub(super) fn keep_to_one_process(&mut self) {
        let Some(runner) = self.runner() else { return };
        let is_given = |option: &str| self.list("args").any(|word| word.split('=').next() == option.split('=').next());
        let wanted = runner
            .options()
            .iter()
            .filter(|(option, others)| !is_given(option) && !others.iter().any(|other| is_given(other)));
        let mut added: Vec<String> = wanted.map(|(option, _)| (*option).to_owned()).collect();
        // Otherwise each further file would get a new process.
        let files = self.list("args").filter(|word| self.folder.join(word).is_file()).count();
        added.extend((runner == Runner::Vitest && files != 1).then(|| "--no-isolate".to_owned()));
        self.add("args", added);
    }

    /// With neither loader, Node itself runs the TypeScript that needs no more than its types taken out.
    pub(super) fn load_typescript(&mut self) {
        let names_tsx =
            Path::new(text(&self.configuration["runtimeExecutable"])).file_stem().is_some_and(|name| name == "tsx");
        let ending = self.program().and_then(|program| Some(program.extension()?.to_string_lossy().into_owned()));
        let needs_loader = ending.is_some_and(|ending| ["ts", "mts", "cts", "tsx", "jsx"].contains(&ending.as_str()));
        let has_loader = self
            .list("runtimeArgs")
            .any(|word| ["-r", "--require", "--import", "--loader"].iter().any(|option| word.starts_with(option)));
        if !(names_tsx || (needs_loader && !has_loader && self.configuration["runtimeExecutable"].is_null())) {
            return;
        }
        if let Some(loader) = self.installed("tsx/dist/loader.mjs").and_then(|file| url::Url::from_file_path(file).ok())
        {
            self.remove("runtimeExecutable");
            self.add("runtimeArgs", [format!("--import={loader}")]);
        } else if let Some(loader) = self.installed("ts-node/register/transpile-only.js") {
            self.add("runtimeArgs", [format!("--require={}", loader.display())]);
        }
    }
}
