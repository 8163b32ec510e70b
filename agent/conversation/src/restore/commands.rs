//! `/undo` and `/rewind`.

use helve_gate::{Decision, Detail, Gate, Proposal};
use helve_workspace::TurnId;

use super::{ChangedSince, Restored, last_turn, maker_of, restore, undo_turn};
use crate::halt::Halt;
use crate::state::State;
use crate::turn_io::TurnIo;
use crate::{EventKind, OnConflict, Record, Restore, Settings, Target};

const NO_MESSAGES: &str = "This conversation has no message to go back to. Reopen one with --continue.";

fn changed_since(on_conflict: OnConflict, settings: &Settings, io: &TurnIo) -> ChangedSince {
    match on_conflict {
        OnConflict::Ask => ChangedSince::Ask(io.approver(settings)),
        OnConflict::Overwrite => ChangedSince::Overwrite,
        OnConflict::Keep => ChangedSince::Keep,
    }
}

pub(crate) async fn undo(settings: &Settings, state: &mut State, io: &TurnIo, what: &Restore) -> Result<String, Halt> {
    let changed_since = changed_since(what.on_conflict, settings, io);
    let chosen = index_of(&what.target).and_then(|index| state.messages().nth(index)).map(|(turn, _)| turn.clone());
    let turn = match chosen {
        Some(turn) => Some(turn),
        None if what.target == Target::Unnamed => match last_turn(&settings.gate).await.map_err(failure)? {
            Some(latest) if settings.is_attended && !is_own(state, &latest) => {
                match ask_about_others(latest, settings, state, io).await? {
                    Some(turn) => Some(turn),
                    None => return Ok("Nothing was undone.".to_owned()),
                }
            }
            latest => latest,
        },
        None if state.messages().next().is_none() => return Err(Halt::failed(NO_MESSAGES)),
        None => {
            return Err(Halt::failed("/undo takes a message's number, which /rewind lists, and --force or --keep."));
        }
    };
    let undoing = async { undo_turn(&settings.gate, turn, changed_since).await.map_err(failure) };
    let restored = io.unless_stopped(undoing).await?;
    tell_model(state, &restored);
    match state.messages().position(|(turn, _)| Some(turn) == restored.turn.as_ref()) {
        Some(_) if restored.is_unfinished => {}
        Some(index) => io.events.emit(EventKind::Undone { number: index + 1, kept: restored.kept.clone() }),
        None => state.writer().history().iter().for_each(|history| restored.tell_conversation(history)),
    }
    if restored.is_unfinished { Err(Halt::failed(restored.to_string())) } else { Ok(restored.to_string()) }
}

/// The turn to undo, now that the `latest` change has proved not to be this chat's.
async fn ask_about_others(
    latest: TurnId,
    settings: &Settings,
    state: &State,
    io: &TurnIo,
) -> Result<Option<TurnId>, Halt> {
    let maker = match state.writer().history().and_then(|history| maker_of(&latest, &history)) {
        Some(chat) => format!("another chat, \"{:.60}\"", chat.first_message.lines().next().unwrap_or_default()),
        None => "an MCP client, `helve tools call` or a chat that is gone".to_owned(),
    };
    let Some(store) = settings.gate.undo() else { return Ok(None) };
    let files = store.plan(settings.gate.workspace(), std::slice::from_ref(&latest)).map_err(failure)?.files;
    let paths: Vec<String> = files.iter().map(|file| file.change.path.to_string()).collect();
    let title = format!("The latest change was made by {maker}.\n{:.500}", paths.join(", "));
    let own = state.messages().map(|(turn, _)| turn).filter(|turn| store.has(turn)).last().cloned();
    let mut options = vec![("Undo it", Some(latest))];
    options.extend(own.map(|own| ("Undo this chat's latest change instead", Some(own))));
    options.push(("Leave it", None));
    let choices = options.iter().map(|(choice, _)| (*choice).to_owned()).collect();
    let decision = io.ask(settings, Proposal::new(title, Detail::Question { choices })).await?;
    let is_chosen = |(choice, _): &(&str, _)| matches!(&decision, Decision::Answer(answer) if answer == choice);
    Ok(options.into_iter().find(is_chosen).and_then(|(_, turn)| turn))
}

fn is_own(state: &State, turn: &TurnId) -> bool {
    state.messages().any(|(own, _)| own == turn)
}

fn failure(error: impl std::fmt::Display) -> Halt {
    Halt::failed(error.to_string())
}

pub(crate) async fn rewind(
    settings: &Settings,
    state: &mut State,
    io: &TurnIo,
    what: &Restore,
) -> Result<String, Halt> {
    let changed_since = changed_since(what.on_conflict, settings, io);
    let messages =
        state.messages().map(|(turn, text)| (turn.clone(), text.lines().next().unwrap_or_default().to_owned()));
    let (turns, texts): (Vec<TurnId>, Vec<String>) = messages.unzip();
    let Some(index) = index_of(&what.target).filter(|&index| index < turns.len()) else {
        let list: Vec<String> = (1..).zip(&texts).map(|(number, text)| format!("\n{number:3}  {text:.100}")).collect();
        let help =
            format!("Send /rewind N to take the files and the chat back to just before message N.{}", list.concat());
        return match &what.target {
            _ if turns.is_empty() => Err(Halt::failed(NO_MESSAGES)),
            Target::Unnamed => Ok(help),
            Target::Number(number) => Err(Halt::failed(format!("There is no message {number}. {help}"))),
            Target::Invalid(text) => Err(Halt::failed(format!("There is no message {text:.20}. {help}"))),
        };
    };
    if lacks_undo_data(state, &settings.gate, &turns[index..]) {
        io.events.warn("Some of these changes are undone already, or too old to be undone.".to_owned());
    }
    let restoring = async { restore(&settings.gate, &turns[index..], changed_since).await.map_err(failure) };
    let restored = io.unless_stopped(restoring).await?;
    if restored.is_unfinished {
        tell_model(state, &restored);
        return Err(Halt::failed(format!("The chat has not been rewound yet.\n{restored}")));
    }
    state.record(Record::Rewound { turn: turns[index].clone() });
    io.events.emit(EventKind::Rewound { number: index + 1 });
    Ok(format!("Rewound to just before: {}\n{restored}", texts[index]))
}

fn index_of(target: &Target) -> Option<usize> {
    if let Target::Number(number) = target { number.checked_sub(1) } else { None }
}

fn tell_model(state: &mut State, restored: &Restored) {
    if !state.memory.items.request().is_empty() {
        restored.records().for_each(|record| state.record(record));
    }
}

fn lacks_undo_data(state: &State, gate: &Gate, turns: &[TurnId]) -> bool {
    let mut current = None;
    state.records().iter().any(|record| match record {
        Record::User { turn, .. } => {
            current = Some(turn).filter(|turn| turns.contains(turn));
            false
        }
        Record::TurnEnded { account, .. } if !account.changed.is_empty() => {
            current.is_some_and(|turn| gate.undo().is_none_or(|store| !store.has(turn)))
        }
        _ => false,
    })
}
