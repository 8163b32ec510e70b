//! The toolbox folder as a source of tools. One is on offer only while its tests pass.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt};
use helve_gate::{Call, Hints, Registered, Source, TOOLBOX_GROUP, ToolError, ToolSpec};
use helve_workspace::{Digest, MIB, TextFile, Workspace, private};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::saved::Exports;
use crate::script::Script;
use crate::script_tests::{self, TestAccess};

pub const FOLDER: &str = ".helve/toolbox";
const GUIDE: &str = include_str!("guide.md");
const MAX_TOOLS: usize = 200;
const MAX_NAME_CHARS: usize = 64;
const LOADED_AT_ONCE: usize = 4;

/// A script's version, and those of the other scripts that its tests ran, by name.
type Versions = BTreeMap<String, Digest>;

/// A loaded script, or why it failed. It is valid while the scripts have these versions.
#[derive(Clone)]
struct Loaded {
    versions: Versions,
    tool: Result<Arc<Registered>, String>,
}

/// A record on disk that a script passed its tests.
#[derive(Serialize, Deserialize)]
struct Pass {
    versions: Versions,
    exports: Exports,
}

pub struct Toolbox {
    workspace: Workspace,
    /// The exports of each script whose tests have passed, so that listing it again starts nothing.
    passed: Option<PathBuf>,
    /// False inside a test. Otherwise two tools that call each other would never finish loading.
    runs_tests: bool,
    loaded: Mutex<BTreeMap<String, Loaded>>,
    /// Testing a script again can change its verdict, though the file is the same.
    pub(crate) retests: AtomicUsize,
}

impl Toolbox {
    /// Nothing is read yet.
    pub fn new(workspace: Workspace, passed: Option<PathBuf>) -> Self {
        Self { workspace, passed, runs_tests: true, loaded: Mutex::default(), retests: AtomicUsize::new(0) }
    }

    fn untested(&self) -> Self {
        Self { runs_tests: false, ..Self::new(self.workspace.clone(), None) }
    }

    /// Loads and tests the script, ignoring earlier results. Also returns how many tests it has.
    pub(crate) async fn load_and_test(
        &self,
        name: &str,
        access: TestAccess,
        call: &Call,
    ) -> Result<(Arc<Registered>, usize), ToolError> {
        let (script, version) = self.read(name, call)?;
        let untested = Arc::new(self.untested());
        let testing = async {
            let exports = Exports::of(&script, call).await?;
            let tool = exports.register(name, Arc::clone(&script));
            tool.validator()?;
            let tests = if self.runs_tests { &exports.tests[..] } else { &[] };
            let failures =
                Box::pin(script_tests::run(&(Arc::clone(&untested) as _), name, tests, access, call)).await?;
            if !failures.is_empty() {
                return Err(
                    script.failed(&format!("It is not on offer until its tests pass.\n{}", failures.join("\n")))
                );
            }
            Ok((tool, exports))
        };
        let tested = testing.await;
        if let Err(ToolError::Cancelled(_)) = tested {
            return Err(ToolError::cancelled());
        }
        let mut versions: Versions = untested.loaded.lock().values().flat_map(|ran| ran.versions.clone()).collect();
        versions.insert(name.to_owned(), version);
        let tool = tested.as_ref().map(|(tool, _)| Arc::clone(tool)).map_err(ToString::to_string);
        self.note(name, Loaded { versions: versions.clone(), tool });

        let record = self.record_of(version);
        let (tool, exports) = tested.inspect_err(|_| drop(record.as_ref().map(std::fs::remove_file)))?;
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
                Loaded { versions: [(name.to_owned(), Digest::of(""))].into(), tool: Err(problem.to_string()) },
            );
        };
        let (script, version) = self.read(name, call).inspect_err(unreadable)?;
        let holds = |versions: &Versions| {
            let is_current = |(other, then): (&String, &Digest)| {
                if other == name { version == *then } else { self.read(other, call).is_ok_and(|(_, now)| now == *then) }
            };
            versions.iter().all(is_current)
        };
        let known = self.loaded.lock().get(name).cloned();
        let known = known.filter(|loaded| holds(&loaded.versions)).map(|loaded| loaded.tool);
        let recorded = || {
            let pass = serde_json::from_slice(&std::fs::read(self.record_of(version)?).ok()?).ok();
            let Pass { mut versions, exports } = pass.filter(|pass: &Pass| holds(&pass.versions))?;
            let tool = exports.register(name, script);
            versions.insert(name.to_owned(), version);
            self.note(name, Loaded { versions, tool: Ok(Arc::clone(&tool)) });
            Some(Ok(tool))
        };
        match known.clone().filter(Result::is_ok).or_else(recorded).or(known) {
            Some(tool) => tool.map_err(ToolError::Failed),
            None => self.load_and_test(name, TestAccess::FilesOnly, call).await.map(|(tool, _)| tool),
        }
    }

    fn note(&self, name: &str, loaded: Loaded) {
        self.loaded.lock().insert(name.to_owned(), loaded);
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
        } else if call.other_tools().is_built_in(name) {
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
        self.loaded.lock().retain(|name, _| names.contains(name));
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
        self.loaded.lock().values().filter_map(|loaded| loaded.tool.clone().err()).collect()
    }
}

impl Source for Toolbox {
    fn groups(&self) -> Vec<ToolSpec> {
        vec![ToolSpec::stub(TOOLBOX_GROUP, TOOLBOX_GROUP, Hints::ANYTHING)]
    }

    fn claims(&self, names: &[&str]) -> Vec<ToolSpec> {
        let own = self.names().into_iter().filter(|own| names.contains(&own.as_str()) && !own.contains("__"));
        own.map(|name| ToolSpec::stub(&name, TOOLBOX_GROUP, Hints::ANYTHING)).collect()
    }

    fn known(&self) -> Vec<Arc<Registered>> {
        self.loaded.lock().values().filter_map(|loaded| loaded.tool.clone().ok()).collect()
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
