//! Finds the command that a request names, or the one that runs the test file that it names.

use helve_process::find_program;
use helve_workspace::{ConfinedPath, Workspace};
use pulldown_cmark::{Event, Parser};

use super::code::is_test;
use super::prompts;
use crate::Halt;
use crate::mentions::files_named_in;
use crate::turn::context::TurnContext;
use crate::turn::{aside, rewriting};

const MAX_ANSWER_BYTES: usize = 200;
const MAX_WORDS: usize = 200;

/// Before a test file these begin a command. Other programs may be plain words, as in "make FILE pass".
const RUNNERS: [&str; 15] = [
    "bash", "bun", "jest", "mocha", "node", "npx", "perl", "php", "pytest", "python", "rspec", "ruby", "sh", "tsx",
    "vitest",
];

/// Whether it names a test file or a test runner, or a program in a code span or before what could be its argument.
pub(super) fn may_name_command(request: &str, workspace: &Workspace) -> bool {
    let is_argument = |word: &str| {
        word.starts_with('-') || is_test(word.as_ref()) || files_named_in(word, workspace).next().is_some()
    };
    let words = words_of(request);
    tests_in(request, workspace).next().is_some()
        || quoted_commands(request).next().is_some()
        || words.windows(2).any(|pair| is_argument(pair[1]) && is_command(pair[0]))
        || words.iter().any(|word| word.ends_with("test") && *word != "test" && is_command(word))
}

/// The model may pick a command out of the request. One that it makes up counts only if the request spells none out.
pub(super) async fn named_command(cx: &mut TurnContext<'_>, request: &str) -> Result<Option<String>, Halt> {
    if let [only] = &quoted_commands(request).collect::<Vec<_>>()[..] {
        return Ok(Some(only.clone()));
    }
    let tests: Vec<ConfinedPath> = tests_in(request, cx.role.gate.workspace()).collect();
    let test_of = |command: &str| tests.iter().find(|test| command.ends_with(&test.to_string()));
    let is_grounded = |command: &&str| is_command(command) && (request.contains(command) || test_of(command).is_some());
    let command_in = |answer: &str| {
        let parts = answer.split(['`', '\n']).map(str::trim);
        parts.filter(|part| !["bash", "sh"].contains(part)).find(is_grounded).map(str::to_owned)
    };
    let has_enough = |answer: &str| command_in(answer).is_some();
    let question = prompts::which_command(request);
    let answered = command_in(&aside::ask(cx, 0, question, None, MAX_ANSWER_BYTES, has_enough).await?);
    if answered.as_ref().is_some_and(|command| request.contains(command)) {
        return Ok(answered);
    }
    // Pytest fails on a file with no test function, also once the bug is fixed.
    let is_script = |test: &&ConfinedPath| {
        rewriting::text_of(test, &cx.role.gate)
            .is_some_and(|text| !text.contains("def test") && !text.contains("class "))
    };
    let made_up = answered.map(|command| match test_of(&command).filter(is_script) {
        Some(script) if command.contains("pytest ") => format!("python3 {script}"),
        _ => command,
    });
    Ok(spelled_out(request, cx.role.gate.workspace()).or(made_up))
}

/// A runner, any flags, and a test file, in plain text.
fn spelled_out(request: &str, workspace: &Workspace) -> Option<String> {
    let is_runner = |word: &&str| {
        let name = word.rsplit('/').next().unwrap_or_default();
        RUNNERS.contains(&name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.'))
    };
    let words = words_of(request);
    (0..words.len()).filter(|start| is_runner(&words[*start]) && is_command(words[*start])).find_map(|start| {
        let end = (start..words.len()).find(|end| !is_runner(&words[*end]) && !words[*end].starts_with('-'))?;
        let test = tests_in(words[end], workspace).next()?;
        Some(format!("{} {test}", words[start..end].join(" ")))
    })
}

fn words_of(request: &str) -> Vec<&str> {
    request.split_whitespace().take(MAX_WORDS).collect()
}

fn tests_in<'a>(text: &'a str, workspace: &'a Workspace) -> impl Iterator<Item = ConfinedPath> + 'a {
    files_named_in(text, workspace).filter(|file| is_test(file.relative()))
}

/// A single word may be a function that shares its name with a program.
fn quoted_commands(request: &str) -> impl Iterator<Item = String> {
    Parser::new(request).filter_map(|event| match event {
        Event::Code(span) if span.contains(' ') && is_command(&span) => Some(span.into_string()),
        _ => None,
    })
}

fn is_command(text: &str) -> bool {
    let program = text.split_whitespace().next().unwrap_or_default();
    program.starts_with("./") || program.contains("/bin/") || program == "cd" || find_program(program).is_some()
}
