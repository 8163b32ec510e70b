//! A request to the model that is no part of the conversation.

use helve_providers::{Chunk, Message, Role, Sampling, unescape_marks};

use super::context::TurnContext;
use crate::summary::answer_in;
use crate::window::{CHARS_PER_TOKEN, chars_in};
use crate::{EventKind, Halt};

pub(super) fn conversation(task: &str, examples: impl Iterator<Item = Message>, question: String) -> Vec<Message> {
    [Message::new(Role::System, task)].into_iter().chain(examples).chain([Message::new(Role::User, question)]).collect()
}

/// The reply, without any reasoning. It is read for at most `room` bytes, and only until its whole lines
/// show that it `has_enough`. `step` is 0 for a question whose answer the user need not see.
pub(super) async fn ask(
    cx: &mut TurnContext<'_>,
    step: u32,
    mut messages: Vec<Message>,
    temperature: Option<f64>,
    room: usize,
    has_enough: impl Fn(&str) -> bool,
) -> Result<String, Halt> {
    // The messages before the last are fixed, or have been sent before.
    if let Some(last) = messages.last_mut() {
        *last = Message::new(last.role, cx.without_keys(last.content.to_string()));
        let tokens = chars_in(last) / CHARS_PER_TOKEN;
        cx.spending.check_room_for(tokens)?;
        cx.spend(tokens);
    }
    let io = cx.io;
    if step > 0 {
        io.events.emit(EventKind::StepStarted { step, context: cx.window() });
    }
    let sampling = Sampling { effort: cx.role.effort.as_ref(), temperature, ..Sampling::default() };
    let limit = cx.settings.limits.reasoning_limit;
    let mut text = String::new();
    let mut reasoning_bytes = 0;
    let reading = async {
        let mut stream = cx.role.model.ask(&messages, sampling, &|notice| io.events.pass_on(notice)).await?;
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
    cx.spend((text.len() + reasoning_bytes) as u64 / CHARS_PER_TOKEN);
    if step > 0 {
        io.events.emit(EventKind::ReplyEnded { text: String::new(), is_final: false });
    }
    Ok(unescape_marks(&answer_in(&text)).into_owned())
}

fn whole_lines(text: &str) -> &str {
    if text.ends_with("```") { text } else { text.rsplit_once('\n').map_or("", |(lines, _)| lines) }
}
