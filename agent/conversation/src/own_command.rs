//! A command that the user runs themselves. Its output joins the conversation, and no model is asked.

use std::sync::Arc;

use helve_gate::{AskedFor, Caller, Tool, arguments_of};
use helve_tools::RunCommand;
use helve_workspace::TurnId;

use crate::shown_call::ShownCall;
use crate::state::State;
use crate::totals::TurnTotals;
use crate::turn_io::TurnIo;
use crate::{EventKind, Halt, Record, Settings};

/// No model has been opened, so this must suit a small window too.
const RESULT_BYTES: usize = 8000;
/// The user is there to stop it.
const SECONDS: u64 = 86_400;

pub(crate) async fn run(
    settings: &Settings,
    state: &mut State,
    io: &TurnIo,
    text: &str,
    command: &str,
    totals: &mut TurnTotals,
) -> Result<String, Halt> {
    if command.is_empty() {
        return Err(Halt::failed("Put a command after the !, such as !git status."));
    }
    let turn = TurnId::fresh();
    let content = settings.gate.policy().tokens.hidden_in(format!("I ran this command myself:\n{command}"));
    let (images, mentions) = Default::default();
    state.record(Record::User {
        turn: turn.clone(),
        text: text.into(),
        content: content.into(),
        words: None,
        images,
        mentions,
    });
    totals.is_recorded = true;
    io.events.emit(EventKind::MessageKept { number: state.messages().count(), turn: turn.clone() });

    let arguments = arguments_of([
        ("command", command.into()),
        ("timeout_seconds", SECONDS.into()),
        ("outside_sandbox", true.into()),
    ]);
    let spec = settings.gate.registry().spec(RunCommand::NAME).ok();
    let shown = ShownCall::start(&io.events, RunCommand::NAME, spec.as_deref(), command, &arguments);
    let caller = Caller {
        approver: Some(Arc::new(AskedFor)),
        result_room: Some(RESULT_BYTES),
        turn: Some(turn),
        ..io.caller(settings)
    };
    let outcome = shown.run(&settings.gate, caller, RunCommand::NAME, arguments, &io.stop).await;
    totals.add_command(&outcome, state);
    state.record(Record::own_result(RunCommand::NAME, command, &outcome, &outcome.output.text));
    if io.stop.is_cancelled() { Err(Halt::interrupted()) } else { Ok(String::new()) }
}
