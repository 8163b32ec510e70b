//! Learns which tests a check has run.
//!
//! A runner may be started by a script or by `make`, and its output piped anywhere. So the command is left as it is,
//! and the environment makes each runner also write its results into a folder of Helve's.

mod formats;
mod inline_tests;

use std::path::{Path, PathBuf};
use std::{fs, io};

use helve_process::find_program;
use helve_workspace::{Digest, MIB, Workspace};

pub(crate) use self::inline_tests::inline_tests;
use crate::state::TestResults;

const HOOKS: [(&str, &str); 4] = [
    ("prelude.sh", include_str!("runners/prelude.sh")),
    ("node.cjs", include_str!("runners/node.cjs")),
    ("node-reporter.cjs", include_str!("runners/node-reporter.cjs")),
    ("python/sitecustomize.py", include_str!("runners/sitecustomize.py")),
];
const WRAPPER: &str = include_str!("runners/wrapper.sh");
const WRAPPED: [&str; 5] = ["cargo", "go", "pytest", "python", "python3"];
const MAX_RESULT_BYTES: u64 = 256 * MIB;

/// The folder of the hooks. There is none on Windows, since they are written for Unix.
pub(crate) struct Runners(Option<PathBuf>);

impl Runners {
    /// Each version gets a folder in `parent`, so that a Helve of another version is not disturbed.
    pub(crate) fn install(parent: &Path) -> Result<Self, String> {
        if !cfg!(unix) {
            return Ok(Self(None));
        }
        let wrapped: Vec<&str> = WRAPPED.into_iter().filter(|program| find_program(program).is_some()).collect();
        let parts = HOOKS.map(|(_, text)| text).into_iter().chain([WRAPPER]).chain(wrapped.iter().copied());
        let folder = parent.join(&Digest::of_parts(parts.map(str::as_bytes)).to_string()[..16]);
        match write_hooks(&folder, parent, &wrapped) {
            Err(error) if !folder.is_dir() => Err(format!(
                "{} cannot be written: {error}. Check its permissions and the free disk space.",
                folder.display()
            )),
            _ => Ok(Self(Some(folder))),
        }
    }

    /// The line that makes a check's runners write into `results`.
    pub(crate) fn prelude(&self, results: &Path) -> Option<String> {
        let file = self.0.as_ref()?.join("prelude.sh");
        Some(format!(". {}; ", shlex::try_join([file.to_str()?, results.to_str()?]).ok()?))
    }
}

fn write_hooks(folder: &Path, parent: &Path, wrapped: &[&str]) -> io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    helve_workspace::private::create_folder(parent)?;
    let staged = tempfile::tempdir_in(parent)?;
    ["bin", "python"].into_iter().try_for_each(|name| fs::create_dir(staged.path().join(name)))?;
    HOOKS.into_iter().try_for_each(|(name, text)| fs::write(staged.path().join(name), text))?;
    for file in wrapped.iter().map(|program| staged.path().join("bin").join(program)) {
        fs::write(&file, WRAPPER)?;
        #[cfg(unix)]
        fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    }
    fs::rename(staged.path(), folder)
}

/// What a check's runners have written into `folder`, or `None` if no known one has run. Names are relative to `root`.
pub(crate) fn results_in(folder: &Path, root: &Path) -> Option<TestResults> {
    let folder = Workspace::beside(folder).ok()?;
    let mut all = None::<TestResults>;
    for entry in fs::read_dir(folder.first_root()).ok()?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let bytes = folder.resolve(&name).and_then(|file| file.read(MAX_RESULT_BYTES)).unwrap_or_default();
        let format = name.split('-').next().unwrap_or_default();
        if let Some(results) = formats::read(format, &String::from_utf8_lossy(&bytes), root) {
            all.get_or_insert_default().extend(results);
        }
    }
    all
}
