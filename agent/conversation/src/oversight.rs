//! `/permissions` and `/background`, as text for front ends that have no list of their own.

use helve_gate::{Gate, ListedGrant, RunningCommand};
use helve_wording::{clip, count};

use crate::Halt;

pub const NO_GRANTS: &str = "Nothing is approved beyond your settings. An approval can be kept when you give it.";
pub const NO_BACKGROUND_COMMANDS: &str = "No command is running in the background.";

pub(crate) fn permissions(gate: &Gate, chat: &str, words: &str) -> Result<String, Halt> {
    let failed = |error: helve_workspace::stored::StoredError| Halt::failed(error.to_string());
    let grants = gate.grants().list(Some(chat)).map_err(failed)?;
    let row = |ListedGrant { what, scope, .. }: &ListedGrant| format!("{} ({scope})", clip(what, 300));
    let usage = "Send /permissions revoke N to take one back, or /permissions revoke all.";
    let chosen = match words.split_whitespace().collect::<Vec<_>>()[..] {
        [] if grants.is_empty() => return Ok(NO_GRANTS.to_owned()),
        [] => {
            let rows: Vec<String> =
                (1..).zip(&grants).map(|(number, grant)| format!("{number}. {}", row(grant))).collect();
            return Ok(format!("{}\n\n{usage}", rows.join("\n")));
        }
        ["revoke", "all"] => Some(&grants[..]),
        ["revoke", number] => {
            number.parse::<usize>().ok().and_then(|number| grants.get(number.checked_sub(1)?..number))
        }
        _ => None,
    };
    let chosen = chosen.ok_or_else(|| Halt::failed(format!("That is not in the list of /permissions. {usage}")))?;
    chosen.iter().try_for_each(|grant| gate.grants().revoke(Some(chat), &grant.id)).map_err(failed)?;
    Ok(match chosen {
        [grant] => format!("Revoked: {}", row(grant)),
        _ => format!("Revoked {}.", count(chosen.len(), "approval", "approvals")),
    })
}

pub(crate) async fn background(gate: &Gate, words: &str) -> Result<String, Halt> {
    let commands = gate.background_commands();
    let usage = "Send /background stop N to end one.";
    let row = |RunningCommand { id, command, .. }: &RunningCommand| format!("{id}. {}", clip(command, 200));
    match words.split_whitespace().collect::<Vec<_>>()[..] {
        [] if commands.running().is_empty() => Ok(NO_BACKGROUND_COMMANDS.to_owned()),
        [] => Ok(format!("{}\n\n{usage}", commands.running().iter().map(row).collect::<Vec<_>>().join("\n"))),
        ["stop", id] if let Some(command) = id.parse().ok().and_then(|id| commands.find(id).ok()) => {
            command.stop().await;
            Ok(format!("Stopped {}", row(&command.about)))
        }
        _ => Err(Halt::failed(format!("That is not in the list of /background. {usage}"))),
    }
}
