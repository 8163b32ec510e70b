//! The toolbox folder as a source of tools. One is on offer only while its tests pass.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt};
use helve_gate::{Call, Hints, Registered, Registry, Source, ToolError, ToolSpec};
use helve_workspace::{Digest, MIB, TextFile, Workspace, private};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::GROUP;
use crate::saved::Exports;
use crate::script::Script;
use crate::trial::{self, TestAccess};

pub const FOLDER: &str = ".helve/toolbox";
const GUIDE: &str = include_str!("guide.md");
const MAX_TOOLS: usize = 200;
const MAX_NAME_CHARS: usize = 64;
const LOADED_AT_ONCE: usize = 4;

/// A script's version, and those of the other scripts that its tests ran, by name.
type Versions = BTreeMap<String, Digest>;

/// The tool that a script is, or why it is none, for as long as the versions hold.
#[derive(Clone)]
struct Finding {
    versions: Versions,
    tool: Result<Arc<Registered>, String>,
}

/// A pass, as it is kept on disk.
#[derive(Serialize, Deserialize)]
struct Pass {
    versions: Versions,
    exports: Exports,
}

pub struct Toolbox {
    workspace: Workspace,
    /// The exports of each script whose tests have passed, so that listing it again starts nothing.
    passed: Option<PathBuf>,
    built_in: fn() -> Registry,
    /// Inside a test they are taken on trust, or two that call each other would never finish loading.
    runs_tests: bool,
    findings: Mutex<BTreeMap<String, Finding>>,
    /// Testing a script again can change its verdict, though the file is the same.
    pub(crate) retests: AtomicUsize,
}

impl Toolbox {
    /// Nothing is read yet. `built_in` has the tools for tests.
    pub fn new(workspace: Workspace, passed: Option<PathBuf>, built_in: fn() -> Registry) -> Self {
        Self { workspace, passed, built_in, runs_tests: true, findings: Mutex::default(), retests: AtomicUsize::new(0) }
    }

    fn untested(&self) -> Self {
        Self { runs_tests: false, ..Self::new(self.workspace.clone(), None, self.built_in) }
    }

    pub(crate) fn built_in(&self) -> Registry {
        (self.built_in)()
    }

    /// Loads and tests the script, whatever is known of it. Also returns how many tests it has.
    pub(crate) async fn examine(
        &self,
        name: &str,
        access: TestAccess,
        call: &Call,
    ) -> Result<(Arc<Registered>, usize), ToolError> {
        let (script, version) = self.read(name, call)?;
        let untested = Arc::new(self.untested());
        let examining = async {
            let exports = Exports::of(&script, call).await?;
            let tool = exports.register(name, Arc::clone(&script));
            tool.validator()?;
            let tests = if self.runs_tests { &exports.tests[..] } else { &[] };
            let failures = Box::pin(trial::run(&untested, name, tests, access, call)).await?;
            if !failures.is_empty() {
                return Err(
                    script.failed(&format!("It is not on offer until its tests pass.\n{}", failures.join("\n")))
                );
            }
            Ok((tool, exports))
        };
        let examined = examining.await;
        if let Err(ToolError::Cancelled(_)) = examined {
            return Err(ToolError::cancelled());
        }
        let mut versions: Versions = untested.findings.lock().values().flat_map(|ran| ran.versions.clone()).collect();
        versions.insert(name.to_owned(), version);
        let tool = examined.as_ref().map(|(tool, _)| Arc::clone(tool)).map_err(ToString::to_string);
        self.note(name, Finding { versions: versions.clone(), tool });

        let record = self.record_of(version);
        let (tool, exports) = examined.inspect_err(|_| drop(record.as_ref().map(std::fs::remove_file)))?;
        let test_count = exports.tests.len();
        if let Some((file, pass)) = record.zip(serde_json::to_vec(&Pass { versions, exports }).ok()) {
            // Without it, the tests are only run again.
            let _ = private::replace_file(&file, &pass);
        }
        Ok((tool, test_count))
    }

    async fn tool(&self, name: &str, call: &Call) -> Result<Arc<Registered>, ToolError> {
        let unreadable = |problem: &ToolError| {
            self.note(
                name,
                Finding { versions: [(name.to_owned(), Digest::of(""))].into(), tool: Err(problem.to_string()) },
            );
        };
        let (script, version) = self.read(name, call).inspect_err(unreadable)?;
        let holds = |versions: &Versions| {
            let is_current = |(other, then): (&String, &Digest)| {
                if other == name { version == *then } else { self.read(other, call).is_ok_and(|(_, now)| now == *then) }
            };
            versions.iter().all(is_current)
        };
        let known = self.findings.lock().get(name).cloned();
        let known = known.filter(|finding| holds(&finding.versions)).map(|finding| finding.tool);
        let recorded = || {
            let pass = serde_json::from_slice(&std::fs::read(self.record_of(version)?).ok()?).ok();
            let Pass { mut versions, exports } = pass.filter(|pass: &Pass| holds(&pass.versions))?;
            let tool = exports.register(name, script);
            versions.insert(name.to_owned(), version);
            self.note(name, Finding { versions, tool: Ok(Arc::clone(&tool)) });
            Some(Ok(tool))
        };
        match known.clone().filter(Result::is_ok).or_else(recorded).or(known) {
            Some(tool) => tool.map_err(ToolError::Failed),
            None => self.examine(name, TestAccess::FilesOnly, call).await.map(|(tool, _)| tool),
        }
    }

    fn note(&self, name: &str, finding: Finding) {
        self.findings.lock().insert(name.to_owned(), finding);
    }

    fn read(&self, name: &str, call: &Call) -> Result<(Arc<Script>, Digest), ToolError> {
        let path = format!("{FOLDER}/{name}.js");
        let unusable = |problem: &str| ToolError::Failed(format!("{path:.200}: {problem}"));
        let is_in_name = |character: char| character.is_ascii_alphanumeric() || "_-".contains(character);
        if !name.starts_with(char::is_alphabetic)
            || !name.chars().all(is_in_name)
            || name.contains("__")
            || name.len() > MAX_NAME_CHARS
        {
            return Err(unusable("A tool's name is a letter, and then letters, digits, - and single _. Rename it."));
        } else if call.registry().is_built_in(name) {
            return Err(unusable("A saved tool cannot have a built-in tool's name. Rename it."));
        }
        let file = self.workspace.resolve(&path)?;
        if !call.policy().lets_helve_read(&file) {
            return Err(unusable("`permissions` does not let it be read unasked."));
        }
        let source =
            TextFile::decode(&file.read(MIB)?).ok_or_else(|| unusable("It is not text. Save it as UTF-8."))?.text;
        let version = Digest::of_parts([env!("CARGO_PKG_VERSION").as_bytes(), source.as_bytes()]);
        Ok((Arc::new(Script { path, source }), version))
    }

    fn record_of(&self, version: Digest) -> Option<PathBuf> {
        self.passed.as_ref().map(|folder| folder.join(version.to_string()))
    }

    fn names(&self) -> Vec<String> {
        let entries = self.workspace.resolve(FOLDER).and_then(|folder| folder.list()).unwrap_or_default();
        let names =
            entries.iter().filter_map(|entry| entry.name.strip_suffix(".js")).filter(|name| !name.starts_with('.'));
        names.map(str::to_owned).collect()
    }

    async fn load_all(&self, call: &Call) -> Result<String, ToolError> {
        let mut names = self.names();
        let mut notes = GUIDE.to_owned();
        if names.len() > MAX_TOOLS {
            notes.extend(["\nOnly the first ", &MAX_TOOLS.to_string(), " are listed."]);
            names.truncate(MAX_TOOLS);
        }
        self.findings.lock().retain(|name, _| names.contains(name));
        let loading: Vec<_> = names.iter().map(|name| self.tool(name, call)).collect();
        let mut loading = futures::stream::iter(loading).buffered(LOADED_AT_ONCE);
        while let Some(loaded) = loading.next().await {
            match loaded {
                Err(cancelled @ ToolError::Cancelled(_)) => return Err(cancelled),
                Err(problem) => {
                    notes.extend(["\nNot on offer: ", &format!("{:.400}", problem.to_string().replace('\n', " "))]);
                }
                Ok(_) => {}
            }
        }
        Ok(notes)
    }

    /// Why each script that has been looked at is not on offer.
    pub fn problems(&self) -> Vec<String> {
        self.findings.lock().values().filter_map(|finding| finding.tool.clone().err()).collect()
    }
}

impl Source for Toolbox {
    fn groups(&self) -> Vec<ToolSpec> {
        vec![ToolSpec::stub(GROUP, GROUP, Hints::ANYTHING)]
    }

    fn claims(&self, names: &[&str]) -> Vec<ToolSpec> {
        let own = self.names().into_iter().filter(|own| names.contains(&own.as_str()) && !own.contains("__"));
        own.map(|name| ToolSpec::stub(&name, GROUP, Hints::ANYTHING)).collect()
    }

    fn known(&self) -> Vec<Arc<Registered>> {
        self.findings.lock().values().filter_map(|finding| finding.tool.clone().ok()).collect()
    }

    fn load<'a>(&'a self, _: &'a str, call: &'a Call) -> BoxFuture<'a, Result<String, ToolError>> {
        self.load_all(call).boxed()
    }

    fn find<'a>(&'a self, name: &'a str, call: &'a Call) -> BoxFuture<'a, Result<Arc<Registered>, ToolError>> {
        self.tool(name, call).boxed()
    }

    fn stamp(&self) -> Digest {
        let changed = |path: PathBuf| path.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
        let folder = self.workspace.first_root().join(FOLDER);
        let files =
            self.names().into_iter().take(MAX_TOOLS).map(|name| (changed(folder.join(format!("{name}.js"))), name));
        Digest::of(format!("{:?}", (files.collect::<Vec<_>>(), self.retests.load(Ordering::Relaxed))))
    }
}
