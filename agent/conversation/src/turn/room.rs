//! Makes room when the next request would not fit. That happens seldom and in one large step, since each time costs
//! the service's prompt cache.

use helve_gate::Hints;

use super::context::TurnContext;
use crate::reduction::{Budget, Reduction};
use crate::summary::Summariser;
use crate::{EventKind, Halt, Level, Record, TurnEnd};

/// `new_turn` is the size of a message that starts a turn, and is not recorded yet. Returns whether it took a summary.
/// If the request cannot be made to fit, nothing is taken out.
pub(super) async fn make(cx: &mut TurnContext<'_>, new_turn: Option<u64>) -> Result<bool, Halt> {
    let window = cx.role.model.context_size();
    let extra_chars = new_turn.unwrap_or(0);
    let memory = &cx.state.memory;
    let before = memory.context(extra_chars, window);
    if !cx.settings.limits.auto_compact {
        return Err(Halt::out_of_context(&before.describe()));
    }
    let briefing = cx.role.supervisor.as_ref().map(|supervisor| supervisor.briefing());
    let note: Vec<String> = briefing.into_iter().chain(memory.progress()).collect();
    let note = note.join("\n\n");
    let budget = Budget::of(memory, extra_chars + note.len() as u64, window);
    let hints_of = |tool: &str| cx.role.gate.registry().spec(tool).map_or(Hints::ANYTHING, |spec| spec.hints);
    let mut reduction = Reduction::new(memory.items.list(), budget, new_turn.is_some(), hints_of);

    let wanted = reduction.summary_wanted();
    if let Some((count, length)) = wanted {
        let mut summariser = Summariser::new(&cx.role.model, cx.io, length, cx.settings.limits.reasoning_limit);
        let summary = summariser.summary_or_end_of(&memory.items.list()[..count]).await;
        // Not `cx.spend`, as the reduction still borrows the conversation.
        cx.spending.add(summariser.tokens);
        cx.role.supervisor.iter().for_each(|supervisor| supervisor.spend(summariser.tokens));
        reduction.put_summary(&summary?);
    }
    if !reduction.make_fit() {
        let message = format!(
            "The request does not fit, even with all else taken out: the instructions, your own words and what was \
             loaded are too long. Shorten the message or AGENTS.md, or start a new chat.\n{}",
            before.describe()
        );
        return Err(Halt(TurnEnd::ContextLimit, message));
    }

    let workspace = cx.role.gate.workspace();
    let unseen = reduction.unseen.iter().filter_map(|path| Some(workspace.resolve(path).ok()?.absolute())).collect();
    let how = match wanted {
        Some(_) if reduction.has_dropped_words => "earlier steps and some of your earlier messages were summarised",
        Some(_) => "earlier steps were summarised",
        None => "old results were shortened",
    };
    let notice = format!("The context was full, so {how} for the model. You can still open them.");
    let chars_before = memory.items.chars();
    cx.state.record(Record::Reduced {
        texts: reduction.texts.into_iter().collect(),
        unseen,
        note,
        notice: notice.clone(),
    });
    cx.spending.forget(chars_before.saturating_sub(cx.state.memory.items.chars()));
    cx.io.events.emit(EventKind::Notice { level: Level::Info, message: notice });
    Ok(wanted.is_some())
}
