//! What a repair asks the model. What changes least comes first, so that the service's cache holds between tries.

use helve_providers::{Message, Role};

use super::code::Code;
use crate::examples::turns_of;
use crate::turn::aside;

const SYSTEM: &str = "You are an expert programmer.";
const SORTING: &str = "Sort each request. Answer \"repair\" if it wants a bug fixed or a test to pass, whatever else it \
    says. Otherwise answer \"other\".";
const SORTING_EXAMPLES: &str = include_str!("../../prompt/sorting_examples.txt");

#[derive(Clone)]
pub(super) enum Approach {
    /// The quickest.
    Correct,
    Diagnose,
    /// Among several functions, a small model keeps blaming the same one. So it is asked about each in turn.
    Inspect(String),
    /// It also tends to copy a bug that it can see. So it is shown only what this function should do.
    Rewrite(String),
}

/// Without the examples, a small model is misled by words such as "not the test". Without the quotes, it takes the
/// request as addressed to itself.
pub(super) fn sorting(request: &str) -> Vec<Message> {
    aside::conversation(SORTING, turns_of(SORTING_EXAMPLES), format!("Request: \"{request}\"\nKind:"))
}

pub(super) fn which_command(request: &str) -> Vec<Message> {
    about(request, "Which shell command runs that test? Answer with the command only.")
}

pub(super) fn failure(command: &str, evidence: &str) -> String {
    format!("`{command}` fails:\n{evidence}")
}

pub(super) fn for_try(approach: &Approach, request: &str, code: &Code, command: &str, evidence: &str) -> Vec<Message> {
    let task = match approach {
        Approach::Correct => "Give only the corrected function".to_owned(),
        Approach::Diagnose => {
            "Say in one or two sentences where the code differs from what it should do. Then give the \
            corrected function"
                .to_owned()
        }
        Approach::Inspect(name) => {
            format!("The bug is in {name}. Say in one sentence what it does wrong. Then give the corrected {name}")
        }
        Approach::Rewrite(name) => format!("Write the function {name} anew"),
    };
    let task = format!("{task} in a code fence, without its comments or docstring.");
    let hidden = if let Approach::Rewrite(name) = approach { Some(name.as_str()) } else { None };
    about(request, &format!("{}{}\n\n{task}", code.show(hidden), failure(command, evidence)))
}

fn about(request: &str, more: &str) -> Vec<Message> {
    vec![Message::new(Role::System, SYSTEM), Message::new(Role::User, format!("{request}\n\n---\n{more}"))]
}
