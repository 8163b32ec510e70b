//! A launch that is worked out from the program alone.

use std::io::Read;
use std::path::Path;

use helve_gate::{Call, ToolError};
use helve_workspace::{ConfinedPath, EntryKind};
use serde_json::{Value, json};

use super::{Kind, Launch, fill_in};
use crate::config::Adapters;
use crate::expression::Syntax;
use crate::python::own_python;
use crate::source::with_next_step;

/// ELF, Mach-O, universal Mach-O and PE.
const EXECUTABLE_STARTS: [&[u8]; 4] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ"];

impl Launch {
    pub(super) fn of_program(program: &ConfinedPath, adapters: &Adapters, call: &Call) -> Result<Self, ToolError> {
        let file = program.absolute();
        let is_folder = program.kind().map_err(with_next_step)? == EntryKind::Folder;
        let extension = format!(".{}", file.extension().unwrap_or_default().to_string_lossy());
        let own = adapters.iter().find(|(_, adapter)| adapter.extensions.contains(&extension));
        let mut configuration = match (own, Syntax::of(&file)) {
            (Some((name, _)), _) => json!({ "type": name }),
            (_, Syntax::Python) => json!({ "type": "debugpy", "console": "internalConsole" }),
            (_, Syntax::JavaScript) => json!({ "type": "node", "outputCapture": "std" }),
            (_, Syntax::Go) => go_package(&file),
            _ if is_folder && program.list()?.iter().any(|entry| Syntax::of(Path::new(&entry.name)) == Syntax::Go) => {
                go_package(&file)
            }
            _ if is_folder || !is_executable(program) => return Err(not_runnable(program, &extension)),
            _ if file_contains(&file, b"\xff Go buildinf:") => json!({ "type": "go", "mode": "exec" }),
            _ => json!({ "type": "lldb-dap" }),
        };
        let folder =
            call.workspace().roots().find(|root| file.starts_with(root)).unwrap_or(call.workspace().first_root());
        fill_in(&mut configuration, json!({ "program": file.to_string_lossy() }));
        Ok(Self::made_up(program.to_string(), folder, configuration))
    }

    /// `words` are what follows `python -m`.
    pub(super) fn of_module(words: &str, call: &Call) -> Self {
        let mut given = shlex::Shlex::new(words);
        let (module, args): (_, Vec<String>) = (given.next(), given.collect());
        let configuration = json!({ "type": "debugpy", "console": "internalConsole", "module": module, "args": args });
        Self::made_up(format!("-m {words}"), call.workspace().first_root(), configuration)
    }

    fn made_up(name: String, folder: &Path, mut configuration: Value) -> Self {
        fill_in(&mut configuration, json!({ "name": name, "request": "launch", "cwd": folder.to_string_lossy() }));
        let mut launch = Self { name, folder: folder.to_owned(), configuration, tasks: None, test: None };
        if launch.kind() == Kind::Python
            && let Some(python) = launch.folders_around().iter().find_map(|folder| own_python(folder))
        {
            launch.configuration["python"] = json!(python.to_string_lossy());
        }
        launch
    }
}

/// It has a name that the runners look for, and tests. A Python file that can be run by itself is left to do that.
pub(super) fn is_test_file(program: &ConfinedPath) -> bool {
    let path = program.relative();
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let has = |marks: &[&str]| marks.iter().any(|mark| file_contains(&program.absolute(), mark.as_bytes()));
    match Syntax::of(path) {
        Syntax::Python => {
            (name.starts_with("test_") || name.ends_with("_test")) && has(&["def test"]) && !has(&["__main__"])
        }
        Syntax::JavaScript => {
            let kind = name.rsplit('.').next().unwrap_or_default();
            let is_named = ["test", "spec"].contains(&kind) || path.iter().any(|folder| folder == "__tests__");
            is_named && has(&["describe(", "describe.", "test(", "test.each", " it(", "\nit(", "it.each", "expect("])
        }
        Syntax::Go => name.ends_with("_test"),
        Syntax::C => false,
    }
}

/// A file stands for its package, if it is in a module.
fn go_package(path: &Path) -> Value {
    let is_test = path.to_string_lossy().ends_with("_test.go");
    let package =
        path.parent().filter(|folder| path.is_file() && folder.ancestors().any(|above| above.join("go.mod").exists()));
    let mode = if is_test { "test" } else { "debug" };
    json!({ "type": "go", "mode": mode, "program": package.unwrap_or(path).to_string_lossy() })
}

fn is_executable(program: &ConfinedPath) -> bool {
    let mut start = [0; 4];
    let is_read = program.open().is_ok_and(|mut opened| opened.file.read_exact(&mut start).is_ok());
    is_read && EXECUTABLE_STARTS.iter().any(|known| start.starts_with(known))
}

/// Whether a file, which may be very large, has `mark` in it.
pub(crate) fn file_contains(binary: &Path, mark: &[u8]) -> bool {
    let Ok(mut file) = std::fs::File::open(binary) else { return false };
    let mut window = Vec::new();
    while file.by_ref().take(1 << 20).read_to_end(&mut window).is_ok_and(|read| read > 0) {
        if memchr::memmem::find(&window, mark).is_some() {
            return true;
        }
        window.drain(..window.len().saturating_sub(mark.len()));
    }
    false
}

fn not_runnable(program: &ConfinedPath, extension: &str) -> ToolError {
    let build = match extension {
        ".c" => "cc -g -O0",
        ".cc" | ".cpp" | ".cxx" => "c++ -g -O0",
        ".rs" => "cargo build (for a test, cargo test --no-run) or rustc -g",
        _ => {
            return ToolError::Failed(format!(
                "No debugger is known for {program}. Name a Python, JavaScript or Go file, or an executable. \
                 Other debuggers go in the setting `debugAdapters`."
            ));
        }
    };
    ToolError::Failed(format!(
        "{program} must be built first. Build it with {build}.\nThen give the executable as `program`."
    ))
}
