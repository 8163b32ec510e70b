//! Learns which tests a check has run.
//!
//! A runner may be started by a script or by `make`, and its output piped anywhere. So the command is left as it is,
//! and the environment makes each runner also write its results into a folder of Helve's.

mod formats;

use std::path::Path;
use std::{fs, io};

use helve_process::find_program;
use helve_workspace::{MIB, Workspace};
use tempfile::TempDir;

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

/// One goal's. Its path stays the same, since a changed `PATH` makes some builds start again.
pub(crate) struct Runners(Option<TempDir>);

impl Runners {
    pub(crate) fn new() -> io::Result<Self> {
        // The hooks are written for Unix.
        cfg!(unix).then(|| tempfile::Builder::new().prefix("helve-").tempdir()).transpose().map(Self)
    }

    fn folder(&self) -> Option<std::path::PathBuf> {
        self.0.as_ref().map(|folder| folder.path().join("hooks"))
    }

    pub(crate) fn prelude(&self) -> String {
        let file = self.folder().map(|folder| folder.join("prelude.sh"));
        let quoted = file.as_deref().and_then(Path::to_str).and_then(|file| shlex::try_quote(file).ok());
        quoted.map(|file| format!(". {file}; ")).unwrap_or_default()
    }

    /// Call it before each check. All is written anew, since any command can write in temp.
    pub(crate) fn prepare(&self) -> io::Result<()> {
        let Some(folder) = self.folder() else { return Ok(()) };
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder)?;
        ["bin", "python", "results"].into_iter().try_for_each(|name| fs::create_dir(folder.join(name)))?;
        HOOKS.into_iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        for program in WRAPPED.into_iter().filter(|program| find_program(program).is_some()) {
            let mut options = fs::File::options();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o700);
            let mut file = options.write(true).create_new(true).open(folder.join("bin").join(program))?;
            io::Write::write_all(&mut file, WRAPPER.as_bytes())?;
        }
        Ok(())
    }

    /// `None` if no known runner has run. Test names are relative to `root`.
    pub(crate) fn results(&self, root: &Path) -> Option<TestResults> {
        let folder = Workspace::beside(&self.folder()?.join("results")).ok()?;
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
}

pub(crate) fn no_temp(error: &io::Error) -> String {
    format!("A goal needs the temp folder, and cannot write there: {error}. Check its permissions and the free space.")
}
