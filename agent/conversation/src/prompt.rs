//! What every request starts with: the system message, and a few tiny example dialogues.

mod shortlist;
mod system;
mod tools;

use std::fmt::Write;
use std::path::Path;

use helve_gate::{Caller, Gate};
use helve_providers::{Message, ModelProfile, Role};
use helve_text_calls::render_tagged;
use helve_workspace::real_path;
use serde_json::json;

pub(crate) use self::shortlist::shortlist;
pub(crate) use self::system::{System, skill_list};
pub use self::tools::tool_set;
pub(crate) use self::tools::{describe_group, tool_set_with};
use crate::role::Role as AgentRole;
use crate::turn_io::TurnIo;

/// Turns are separated by a line of `---`, starting with the user's. A small model learns the format from these and from
/// nothing else, and only if they are real turns.
const EXAMPLES: &str = include_str!("prompt/examples.txt");
/// Their order matters, as it copies the last ones most. Measure any change with the bench.
const SMALL_EXAMPLES: &str = include_str!("prompt/small_examples.txt");
const SKILL_EXAMPLE: &str = include_str!("prompt/skill_example.txt");
const LOAD_SKILL: &str = "load_skill";

pub(crate) const DEBUGGING: &str = include_str!("prompt/debugging.txt");

pub(crate) fn today() -> String {
    jiff::Zoned::now().date().to_string()
}

/// The examples that every model gets.
pub(crate) fn examples() -> Vec<Message> {
    turns_of(EXAMPLES).collect()
}

pub(crate) fn examples_for(role: &AgentRole) -> Vec<Message> {
    let mut turns = examples();
    let registry = role.gate.registry();
    if role.model.profile() == ModelProfile::Small {
        turns = turns_of(SMALL_EXAMPLES).collect();
        turns.extend(turns_of(SKILL_EXAMPLE).filter(|_| registry.offers(LOAD_SKILL)));
    }
    // A primary agent keeps them all, since another may take over its conversation.
    let may_be_copied = |turn: &Message| {
        let tool = turn.content.strip_prefix('<').and_then(|call| call.split('>').next());
        !role.is_subagent() || turn.role == Role::User || tool.is_none_or(|tool| registry.offers(tool))
    };
    let dialogues = turns.chunk_by(|_, next| !is_request(next));
    dialogues.filter(|dialogue| dialogue.iter().all(may_be_copied)).flatten().cloned().collect()
}

fn turns_of(examples: &str) -> impl Iterator<Item = Message> {
    let roles = [Role::User, Role::Assistant].into_iter().cycle();
    examples.split("\n---\n").zip(roles).map(|(text, role)| Message::new(role, text.trim_end()))
}

fn is_request(turn: &Message) -> bool {
    turn.role == Role::User && !turn.content.starts_with('<')
}

pub(crate) fn opening(system: String, examples: Vec<Message>) -> Vec<Message> {
    std::iter::once(Message::new(Role::System, system)).chain(examples).collect()
}

/// The user's `AGENTS.md` and then each root's, read as a mention would be, in at most `room` bytes together.
pub(crate) async fn instructions(gate: &Gate, io: &TurnIo, room: usize) -> String {
    let personal = std::env::home_dir().map(|home| real_path(&home.join(".agents/AGENTS.md")));
    let files = personal.iter().cloned().chain(gate.workspace().roots().map(|root| root.join("AGENTS.md")));
    let mut text = String::new();
    let files: Vec<_> = files.filter(|file| file.symlink_metadata().is_ok()).collect();
    let room = room / files.len().max(1);
    for file in files {
        let caller =
            Caller { result_room: Some(room), how_to_be_asked: "copy its text into the file", ..Caller::default() };
        if Some(&file) == personal.as_ref() {
            caller.readable.grant(file.parent().unwrap_or(Path::new("/")));
        }
        let path = json!(file.to_string_lossy());
        let outcome =
            gate.call(caller, "read_file", [("path".to_owned(), path.clone())].into_iter().collect(), &io.stop).await;
        if outcome.is_error() {
            io.events.warn_once(format!(
                "The instructions in {} are not used: {}",
                file.display(),
                outcome.output.summary
            ));
        } else if outcome.output.excerpt.is_none_or(|excerpt| excerpt.total_lines > 0) {
            let _ =
                write!(text, "\n\n{}", render_tagged("instructions", &format!(" from={path}"), &outcome.output.text));
        }
    }
    text
}
