//! Learns how a function ends while it is stepped out of. V8 has its value only at the `return`.

use futures::future::join_all;
use serde_json::{Value, json};

use super::Inspector;
use super::preview::show;
use crate::json::items;

pub(super) struct Leaving {
    /// One at each `return`.
    breakpoints: Vec<Value>,
    depth: usize,
    /// It may be called again before its caller stops, as a callback is.
    has_returned: bool,
    /// As the end of a sentence.
    outcome: Option<String>,
}

impl Inspector {
    pub(super) async fn watch_returns(&self) {
        let frames = self.0.known.lock().pause.frames.clone();
        let Some(top) = frames.first() else { return };
        let mut leaving = Leaving { breakpoints: Vec::new(), depth: frames.len(), has_returned: false, outcome: None };
        leaving.outcome = self.returned_by(top).await;
        leaving.has_returned = leaving.outcome.is_some();
        let wanted = json!({ "start": top["functionLocation"], "restrictToFunction": true });
        let found = self.post("Debugger.getPossibleBreakpoints", &wanted).await.unwrap_or_default();
        let returns =
            items(&found["locations"]).iter().filter(|location| location["type"] == "return" && !leaving.has_returned);
        let set =
            join_all(returns.map(|location| self.post("Debugger.setBreakpoint", &json!({ "location": location }))))
                .await;
        leaving.breakpoints = set.into_iter().flatten().map(|set| set["breakpointId"].clone()).collect();
        self.0.known.lock().leaving = Some(leaving);
    }

    /// Takes note of a pause. True if it is only at one of those breakpoints.
    pub(super) async fn note_ending(&self, params: &Value, exception: Option<&str>) -> bool {
        let (frames, hits) = (items(&params["callFrames"]), items(&params["hitBreakpoints"]));
        let found = self
            .0
            .known
            .lock()
            .leaving
            .as_ref()
            .filter(|leaving| !leaving.has_returned)
            .map(|leaving| (leaving.depth, hits.iter().filter(|hit| leaving.breakpoints.contains(hit)).count()));
        let Some((depth, own_hits)) = found else { return false };
        let outcome = match (exception, frames.first()) {
            (Some(exception), _) => Some(format!("threw {exception}")),
            // A deeper frame is a recursive call.
            (None, Some(top)) if own_hits > 0 && frames.len() <= depth => self.returned_by(top).await,
            _ => None,
        };
        if let Some(leaving) = &mut self.0.known.lock().leaving {
            leaving.has_returned = exception.is_none() && outcome.is_some();
            leaving.outcome = outcome.or(leaving.outcome.take());
            if leaving.has_returned {
                leaving.breakpoints.drain(..).for_each(|id| drop(self.remove(&id)));
            }
        }
        own_hits > 0 && own_hits == hits.len()
    }

    /// Call it at each pause that is reported.
    pub(super) fn finish_leaving(&self) -> Option<String> {
        let leaving = self.0.known.lock().leaving.take()?;
        leaving.breakpoints.iter().for_each(|id| drop(self.remove(id)));
        leaving.outcome
    }

    async fn returned_by(&self, frame: &Value) -> Option<String> {
        let value = self.with_preview(frame.get("returnValue")?.clone()).await.ok()?;
        Some(format!("returned {}", show(&value)))
    }
}
