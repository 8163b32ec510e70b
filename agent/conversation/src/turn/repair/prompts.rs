//! What a repair asks the model. What changes least comes first, so that the service's cache holds between tries.

use std::sync::Arc;

use helve_providers::{Chunk, Message, Role, Sampling};
use helve_text_calls::{Ending, Parser};

use super::code::Code;
use crate::examples::turns_of;
use crate::turn::context::TurnContext;
use crate::window::{CHARS_PER_TOKEN, chars_in};
use crate::{EventKind, Halt};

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

/// Without the examples, a small model is misled by words such as "not the test".
pub(super) fn sorting(request: &str) -> Vec<Message> {
    let system = Message::new(Role::System, SORTING);
    [system].into_iter().chain(turns_of(SORTING_EXAMPLES)).chain([Message::new(Role::User, request)]).collect()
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
        Approach::Diagnose => "Say in one or two sentences where the code differs from what it should do. Then give the \
            corrected function"
            .to_owned(),
        Approach::Inspect(name) => format!("The bug is in {name}. Say in one sentence what it does wrong. Then give the corrected {name}"),
        Approach::Rewrite(name) => format!("Write the function {name} anew"),
    };
    let task = format!("{task} in a code fence, without its comments or docstring.");
    let hidden = if let Approach::Rewrite(name) = approach { Some(name.as_str()) } else { None };
    about(request, &format!("{}{}\n\n{task}", code.show(hidden), failure(command, evidence)))
}

fn about(request: &str, more: &str) -> Vec<Message> {
    vec![Message::new(Role::System, SYSTEM), Message::new(Role::User, format!("{request}\n\n---\n{more}"))]
}

/// The reply, without any reasoning. It is read for at most `room` bytes, and only until its whole lines
/// show that it `has_enough`. `step` is 0 for a question whose answer the user need not see.
pub(super) async fn ask(
    cx: &mut TurnContext<'_>,
    step: u32,
    mut messages: Vec<Message>,
    sampling: Sampling<'_>,
    room: usize,
    has_enough: impl Fn(&str) -> bool,
) -> Result<String, Halt> {
    for message in &mut messages {
        let mut text = message.content.to_string();
        cx.role.gate.policy().tokens.hide(&mut text);
        *message = Message::new(message.role, text);
    }
    cx.spending.count_aside(messages.iter().map(chars_in).sum::<u64>() / CHARS_PER_TOKEN)?;
    let io = cx.io;
    if step > 0 {
        io.events.emit(EventKind::StepStarted { step, context: cx.window() });
    }
    let sampling = Sampling { effort: cx.role.effort.as_ref(), ..sampling };
    let limit = cx.settings.limits.reasoning_limit;
    let mut text = String::new();
    let mut reasoning_bytes = 0;
    let reading = async {
        let mut stream = cx.role.model.ask(&messages, sampling, &|notice| io.events.warn(notice)).await?;
        while limit == 0 || (reasoning_bytes + text.len()) as u64 / CHARS_PER_TOKEN <= limit {
            let more = match stream.next().await? {
                Chunk::Text(more) => {
                    text.push_str(&more);
                    more
                }
                Chunk::Reasoning(more) => {
                    reasoning_bytes += more.len();
                    more
                }
                Chunk::Lifted { .. } => continue,
                Chunk::End(..) => break,
            };
            let has_ended_line = more.contains('\n') || text.ends_with("```");
            if step > 0 {
                io.events.emit(EventKind::Reasoning { text: more });
            }
            if (has_ended_line && has_enough(&answer_in(whole_lines(&text))))
                || (text.len() > room && answer_in(&text).len() > room)
            {
                break;
            }
        }
        Ok::<_, Halt>(())
    };
    io.unless_stopped(reading).await?;
    cx.spending.add((text.len() + reasoning_bytes) as u64 / CHARS_PER_TOKEN);
    if step > 0 {
        io.events.emit(EventKind::ReplyEnded { text: String::new(), is_final: false });
    }
    Ok(answer_in(&text))
}

fn whole_lines(text: &str) -> &str {
    if text.ends_with("```") { text } else { text.rsplit_once('\n').map_or("", |(lines, _)| lines) }
}

fn answer_in(reply: &str) -> String {
    Parser::parse(Arc::default(), reply, Ending::Complete).transcript
}
