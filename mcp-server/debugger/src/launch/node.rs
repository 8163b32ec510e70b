//! Running JavaScript and TypeScript as the project does: under its test runner, or through its loader.

use std::path::{Path, PathBuf};

use helve_gate::{Call, ToolError};
use serde_json::{Value, json};

use super::Launch;
use super::file::text_of;
use crate::json::text;

/// The longest that a timer can be. A paused test must not run out of time.
const FOREVER_MS: i32 = i32::MAX;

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

    /// Coverage would change the code that runs.
    fn options(self) -> &'static [&'static str] {
        match self {
            Self::Jest => &["--runInBand", "--coverage=false", "--watchman=false", "--no-color", "--runTestsByPath"],
            Self::Vitest => &[
                "run",
                "--pool=forks",
                "--no-file-parallelism",
                "--coverage.enabled=false",
                "--disable-console-intercept",
                "--no-color",
            ],
        }
    }
}

impl Launch {
    /// Whether its tests run in a process that it forks.
    pub(crate) fn is_vitest(&self) -> bool {
        self.runner() == Some(Runner::Vitest)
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
        let (folder, package) = packages.into_iter().next().unwrap_or((self.folder.clone(), Value::Null));
        let script = text(&package["scripts"]["test"]);
        let mut words = script.split([' ', '=']).skip_while(|word| !["-c", "--config"].contains(word));
        let settings = words.nth(1).filter(|_| named_in(script) == Some(runner)).map(|file| format!("--config={file}"));
        let own: Vec<String> = self.list("args").map(str::to_owned).collect();
        self.configuration["program"] = json!(program.to_string_lossy());
        self.configuration["cwd"] = json!(folder.to_string_lossy());
        self.configuration["args"] = json!(runner.options());
        self.add(
            "args",
            [file.display().to_string(), format!("--testTimeout={FOREVER_MS}")].into_iter().chain(settings).chain(own),
        );
        self.add("runtimeArgs", Some("--experimental-vm-modules".to_owned()).filter(|option| script.contains(option)));
        Ok(())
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
