//! Steps out of a function, and finds out how it has ended. No two debuggers tell that in the same way.

mod go;
mod javascript;
mod python;

use std::sync::Arc;
use std::time::Duration;

use helve_gate::Call;
use helve_wording::clip;
use tokio::time::{Instant, timeout_at};

use super::Seconds;
use crate::expression::Syntax;
use crate::link::{Link, LinkError, ask};
use crate::protocol::{Evaluate, Motion};
use crate::secrets::mask_value;
use crate::session::{Session, Stop};
use crate::values::join_lines;

const MAX_OUTCOME_CHARS: usize = 300;

/// Returns a line on how the function has ended, or nothing if that is not known.
pub(super) async fn step_out(
    session: &Session,
    from: Arc<Stop>,
    timeout: Seconds,
    call: &Call,
) -> Result<String, LinkError> {
    let Some(top) = from.frames.first() else {
        return session.resume(from, Motion::StepOut).await.map(|()| String::new());
    };
    let (function, syntax) = (top.function.clone(), Syntax::of(&top.file));
    let stepper = Stepper { session, deadline: Instant::now() + Duration::from_secs(timeout.0), call };
    let outcome = match syntax {
        Syntax::Python => python::step_out(&stepper, from).await?,
        Syntax::JavaScript => javascript::step_out(&stepper, from).await?,
        Syntax::Go => go::step_out(&stepper, from).await?,
        Syntax::C => match stepper.go(from, Motion::StepOut).await?.filter(|stop| stop.is_step()) {
            Some(stop) => returned_in_lldb(session, &stop).await,
            None => None,
        },
    };
    let name = if function.is_empty() { "The function" } else { &function };
    let line = |outcome: String| {
        let (verb, value) = outcome.split_once(' ').unwrap_or_default();
        format!("{name} {verb} {}.\n", clip(&mask_value(name, &join_lines(value)), MAX_OUTCOME_CHARS))
    };
    Ok(outcome.map(line).unwrap_or_default())
}

struct Stepper<'a> {
    session: &'a Session,
    /// For all of its steps together.
    deadline: Instant,
    call: &'a Call,
}

impl Stepper<'_> {
    fn link(&self) -> &dyn Link {
        &*self.session.link
    }

    /// Returns the next stop, unless the program ends, the time runs out or the call is cancelled.
    async fn go(&self, from: Arc<Stop>, motion: Motion) -> Result<Option<Arc<Stop>>, LinkError> {
        self.session.resume(from, motion).await?;
        let waiting = timeout_at(self.deadline, self.session.until_not_running());
        let waited = self.call.patiently("the program is running", waiting).await;
        Ok(waited.and_then(|_| self.session.stop()).ok())
    }
}

async fn returned_in_lldb(session: &Session, stop: &Stop) -> Option<String> {
    let request =
        Evaluate { expression: "`thread info".into(), frame_id: stop.frames.first()?.id, context: "repl".into() };
    let info = ask(&*session.link, request).await.ok()?.result;
    Some(format!("returned {}", info.split_once("Return value: ")?.1.split_once(" = ")?.1.trim()))
}
