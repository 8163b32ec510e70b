//! Replays a job of 60 steps on Helve's own source in several windows, and counts the tokens that are sent.
//!
//! Usage, in a clone: `cargo run --example long_job -- HELVE [HELVE…]`
#![expect(clippy::print_stdout, reason = "the figures are its output")]

use std::path::Path;
use std::process::{Command, Stdio};

use helve_evals::{Request, ScriptedModel};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The source is that of one commit, so that figures from different days compare.
const COMMIT: &str = "3730dc1";
/// The last is so large that no result is cut for lack of room.
const WINDOWS: [usize; 5] = [8192, 16_384, 32_768, 131_072, 1_048_576];
const CHARS_PER_TOKEN: usize = 4;
const SUMMARISER: &str = "You summarise";
const ANSWER: &str = "All eight are documented.";

/// The job adds a comment to each of these functions, in seven steps. Each has its file, and the file of its tests.
const FUNCTIONS: [(&str, &str, &str); 8] = [
    ("is_inventing", "agent/text-calls/src/parser.rs", "dialects.rs"),
    ("standing_bugs", "agent/workflows/src/state/findings.rs", "goals.rs"),
    ("is_approved", "mcp-server/remote/src/servers.rs", "servers.rs"),
    ("can_open", "agent/tui/src/transcript.rs", "tui.rs"),
    ("limits_paths", "mcp-server/gate/src/policy.rs", "permissions.rs"),
    ("takes_images", "agent/providers/src/model.rs", "services.rs"),
    ("take_baseline", "agent/workflows/src/state/findings.rs", "ultra.rs"),
    ("push_lifted", "agent/text-calls/src/parser.rs", "service_formats.rs"),
];
/// After every second function it opens one of these without knowing its length.
const LONG_FILES: [&str; 4] = ["Cargo.lock", "docs/tools.md", "vscode-ext/package.json", "schemas/event.json"];
/// Building would take minutes, so this prints the project's tests as `cargo test` would.
const TESTS: &str = "grep -rhA1 '^ *#.test.$' agent/cli/tests | sed -n 's/.*fn \\(.*\\)(.*/test \\1 ... ok/p'; \
    echo 'test result: ok. 0 failed'";

fn main() -> Result<()> {
    println!("| Build | Window | Steps done | Tokens sent | Not cached | Cache breaks | Largest request |");
    println!("|---|---|---|---|---|---|---|");
    for helve in std::env::args().skip(1) {
        for window in WINDOWS {
            println!("| {helve} | {window} | {} |", run(&std::fs::canonicalize(&helve)?, window)?);
        }
    }
    Ok(())
}

fn run(helve: &Path, window: usize) -> Result<String> {
    let project = tempfile::tempdir()?;
    let home = tempfile::tempdir()?;
    let export = format!("git archive {COMMIT} | tar -xC \"$0\"");
    Command::new("sh").args(["-c", &export]).arg(project.path()).status()?;
    let command = |arguments: &[&str]| {
        let mut command = Command::new(helve);
        command.args(arguments).current_dir(&project).env("HELVE_HOME", home.path()).stdin(Stdio::null());
        command
    };
    let probe = command(&["tools", "call", "search", r#"{"pattern":"^$^x","files_only":true}"#]).output()?;
    let steps = steps(project.path(), probe.status.success())?;
    let summary = "The user wants a comment on eight functions. Some have one now, and the tests pass.";
    let model = ScriptedModel::start(steps.iter().map(String::as_str).chain([ANSWER]))
        .and_for(&format!(r#""content":"{SUMMARISER}"#), std::iter::repeat_n(summary, 1000));
    let output = command(&["run", "Document these eight functions, and run the tests after each.", "--model", "m"])
        .args(["--base-url", &model.base_url(), "--context-size", &window.to_string()])
        .args(["--allow", "writes,commands", "--max-steps", "100", "--token-budget", "0"])
        .output()?;

    let requests = model.requests();
    let for_steps = requests.iter().filter(|request| !request.system_message().starts_with(SUMMARISER)).count();
    let has_finished = output.status.success() && String::from_utf8_lossy(&output.stdout).contains(ANSWER);
    let done = if has_finished { format!("All {}", steps.len()) } else { for_steps.to_string() };
    Ok(format!("{done} | {}", tokens_of(&requests)))
}

/// The model's replies. Where an argument is missing, it gets the same knowledge by other calls in the same step.
fn steps(project: &Path, has_frugal_calls: bool) -> Result<Vec<String>> {
    let call = |tool: &str, arguments: Value| format!("<{tool}>{arguments}</{tool}>\n");
    let read = |path: &str| call("read_file", json!({ "path": path }));
    let around = |path: &str, line: usize, lines: usize| {
        call("read_file", json!({ "path": path, "start_line": line.max(lines + 1) - lines, "end_line": line + lines }))
    };
    let mut steps = Vec::new();
    for (index, (name, path, tests)) in FUNCTIONS.into_iter().enumerate() {
        let pattern = format!("\\b{name}\\(");
        let source = std::fs::read_to_string(project.join(path))?;
        let definition = source.lines().enumerate().find(|(_, line)| line.contains(&format!("fn {name}(")));
        let (above, line) = definition.ok_or("The function is not in its file.")?;
        let commented = format!("    /// The tests of this are in `{tests}`.\n{line}");
        let edit = call("edit_file", json!({ "path": path, "old_text": line, "new_text": commented }));
        let [find_uses, see_uses, find_tests, change] = if has_frugal_calls {
            [
                call("search", json!({ "pattern": pattern, "files_only": true })),
                call("search", json!({ "pattern": pattern, "context": 5 })),
                call("list_files", json!({ "glob": format!("**/tests/**/{tests}") })),
                edit,
            ]
        } else {
            [
                call("search", json!({ "pattern": pattern })),
                uses_of(name, project)?.iter().map(|(path, line)| around(path, *line, 5)).collect(),
                call("list_files", json!({ "path": "agent/cli/tests/helve" })),
                edit + &around(path, above + 1, 3),
            ]
        };
        steps.extend([find_uses, see_uses, read(path), find_tests, read(&format!("agent/cli/tests/helve/{tests}"))]);
        steps.extend([change, call("run_command", json!({ "command": TESTS }))]);
        steps.extend((index % 2 == 1).then(|| read(LONG_FILES[index / 2])));
    }
    Ok(steps)
}

/// Each path and line that calls or defines `name`.
fn uses_of(name: &str, project: &Path) -> Result<Vec<(String, usize)>> {
    let found = Command::new("grep").args(["-rno", &format!("\\b{name}("), "."]).current_dir(project).output()?;
    let place = |found: &str| {
        let mut parts = found.strip_prefix("./")?.split(':');
        Some((parts.next()?.to_owned(), parts.next()?.parse().ok()?))
    };
    Ok(String::from_utf8(found.stdout)?.lines().filter_map(place).collect())
}

/// A prefix cache holds as much of a request as any earlier one began with.
fn tokens_of(requests: &[Request]) -> String {
    let as_text = |request: &Request| -> Vec<char> {
        request.messages().iter().filter_map(|message| message["content"].as_str()).flat_map(str::chars).collect()
    };
    let texts: Vec<_> = requests.iter().map(as_text).collect();
    let mut uncached = 0;
    for (index, text) in texts.iter().enumerate() {
        let shared = |earlier: &Vec<char>| earlier.iter().zip(text).take_while(|(old, new)| old == new).count();
        uncached += text.len() - texts[..index].iter().map(shared).max().unwrap_or(0);
    }
    let breaks = texts.windows(2).filter(|pair| !pair[1].starts_with(&pair[0])).count();
    let sizes = || texts.iter().map(Vec::len);
    let [sent, uncached, largest] =
        [sizes().sum(), uncached, sizes().max().unwrap_or(0)].map(|chars| chars / CHARS_PER_TOKEN);
    format!("{sent} | {uncached} | {breaks} | {largest}")
}
