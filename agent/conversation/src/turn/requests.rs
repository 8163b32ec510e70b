//! Sends a turn's requests. It makes room for them, and notices when that no longer helps.

use std::collections::HashSet;

use super::context::TurnContext;
use super::reply::{self, Response};
use super::{opening, room};
use crate::items::{ItemKind, latest_step};
use crate::{Halt, TurnEnd};

const MAX_REFILLS: u32 = 3;
const MAX_OVERFLOWS: u32 = 6;

#[derive(Default)]
pub(super) struct Requests {
    /// The steps in a row after which the window was full, and that took a summary or only repeated earlier calls.
    refills: u32,
}

impl Requests {
    /// Also returns whether anything was taken out first.
    pub(super) async fn send(
        &mut self,
        cx: &mut TurnContext<'_>,
        step: u32,
        grammar: Option<&str>,
    ) -> Result<(Response, bool), Halt> {
        let mut has_made_room = !cx.window().fits();
        if !has_made_room {
            self.refills = 0;
        } else if self.refills < MAX_REFILLS {
            let is_repeating = only_repeats(cx);
            self.refills = if room::make(cx, None).await? || is_repeating { self.refills + 1 } else { 0 };
        } else {
            let message = format!(
                "Stopped: the context of {} tokens fills again as soon as room is made. Ask for less at once, or use a \
                 model with a larger context.",
                cx.window().size
            );
            return Err(Halt(TurnEnd::ContextLimit, message));
        }

        let mut overflows = 0;
        loop {
            let overflow = match reply::request(cx, step, grammar).await {
                Err(overflow @ Halt(TurnEnd::ContextLimit, _)) if cx.settings.limits.auto_compact => overflow,
                response => return response.map(|response| (response, has_made_room)),
            };
            // The window has proved smaller, and the system message may have to shrink with it.
            opening::take_over(cx).await;
            overflows += 1;
            let made = if cx.window().fits() { Ok(false) } else { room::make(cx, None).await };
            match made {
                Ok(_) if overflows <= MAX_OVERFLOWS => has_made_room = true,
                Ok(_) | Err(Halt(TurnEnd::ContextLimit, _)) => {
                    cx.role.model.restore_context();
                    return Err(overflow);
                }
                Err(halt) => return Err(halt),
            }
        }
    }
}

/// Whether the latest step only made calls that had been made before.
fn only_repeats(cx: &TurnContext<'_>) -> bool {
    let items = cx.state.memory.items.list();
    let [earlier, latest] = <[_; 2]>::from(items.split_at(latest_step(items))).map(|items| {
        let labels = items.iter().filter_map(|item| match &item.kind {
            ItemKind::Result(call) if !cx.changes_files(&call.tool) => Some(Some(&call.label)),
            ItemKind::Result(_) => Some(None),
            _ => None,
        });
        labels.collect::<HashSet<_>>()
    });
    !latest.is_empty() && !latest.contains(&None) && latest.is_subset(&earlier)
}
