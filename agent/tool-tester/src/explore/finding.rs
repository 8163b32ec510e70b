//! A fault that generated inputs have shown: its report, and the case that shows it again.

use std::fs;

use helve_wording::clip;
use serde_json::{Value, json};

use crate::diagnosis::Cause;
use crate::generate::Input;
use crate::plan::Plan;
use crate::runner::{Answer, Ending};
use crate::tool::Tool;

const MAX_LINE_CHARS: usize = 320;
const MAX_MESSAGE_LINES: usize = 5;
const MAX_TRACEBACK_LINES: usize = 20;

pub(super) enum Finding {
    Crash {
        arguments: Value,
        answer: Answer,
    },
    /// It throws for a choice, a missing argument or an empty list, which its schema offers.
    Unsupported {
        input: Input,
        answer: Answer,
    },
    /// The schema forbids it.
    Accepted(Input),
}

impl Finding {
    /// Also saves its case.
    pub(super) fn report(&self, tool: &Tool, number: usize, plan: &Plan) -> String {
        let (what, arguments, answer, expect) = match self {
            Self::Crash { arguments, answer } => {
                let (what, expect) = match answer.ending {
                    Ending::Hang => ("A hang", json!({ "mayFail": true })),
                    Ending::Error(Cause::BrokenOutput) => {
                        ("A result that breaks its outputSchema", json!({ "mayFail": true }))
                    }
                    Ending::Error(Cause::RejectedValue) => {
                        ("A crash", json!({ "mayFail": true, "excludes": [answer.text] }))
                    }
                    _ => ("A crash", json!({ "mayFail": true })),
                };
                (what.to_owned(), arguments, Some(answer), expect)
            }
            Self::Unsupported { input, answer } => (
                format!("An error for what its schema offers ({})", input.about),
                &input.arguments,
                Some(answer),
                json!({}),
            ),
            Self::Accepted(input) => (
                format!("Invalid input ({}) was accepted", input.about),
                &input.arguments,
                None,
                json!({ "error": true }),
            ),
        };
        let call = json!({ "tool": tool.name, "arguments": arguments, "expect": expect });
        let description = format!("{what}, found with seed {}.", plan.seed);
        let case = json!({ "description": description, "calls": [call], "anyFiles": true });
        let name = tool.name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let file = plan.out.join(format!("{name:.100}-{}-{number}.json", plan.seed));
        let saving = fs::create_dir_all(&plan.out).and_then(|()| fs::write(&file, format!("{case:#}\n")));
        let saved = match saving {
            Ok(()) => format!("  Saved as {}", file.display()),
            Err(error) => format!("  Cannot write {}: {error}. Choose another folder with --out.", file.display()),
        };

        let details = answer.map(details_of).unwrap_or_default();
        let head = format!("{what}, with {}", clip(&arguments.to_string(), MAX_LINE_CHARS));
        let lines: Vec<String> = [head].into_iter().chain(details).chain([saved]).collect();
        lines.join("\n")
    }
}

/// The message, unless the traceback has it, and then the traceback's end.
fn details_of(Answer { text, traceback, .. }: &Answer) -> Vec<String> {
    let is_told = traceback.contains(text.rsplit(": ").next().unwrap_or_default().trim());
    let traceback: Vec<&str> = traceback.lines().collect();
    let end = &traceback[traceback.len().saturating_sub(MAX_TRACEBACK_LINES)..];
    let lines = text.lines().take(if is_told { 0 } else { MAX_MESSAGE_LINES }).chain(end.iter().copied());
    lines.map(|line| format!("  {}", clip(line, MAX_LINE_CHARS))).collect()
}
