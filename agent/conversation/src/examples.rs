//! The tiny example dialogues that follow the system message.

use helve_gate::{Registry, Tool};
use helve_providers::{Message, ModelProfile, Role};
use helve_tools::LoadSkill;

/// Turns are separated by a line of `---`, starting with the user's. A small model learns the format from these and from
/// nothing else, and only if they are real turns.
const EXAMPLES: &str = include_str!("prompt/examples.txt");
/// For a small model. Their order matters, as it copies the last ones most. Measure any change with the bench.
///
/// With `whole_word` before `old_text`, it gives a word there and makes up no line. If more than one example has that
/// order, it does so in every edit.
const SMALL_EXAMPLES: &str = include_str!("prompt/small_examples.txt");
const SKILL_EXAMPLE: &str = include_str!("prompt/skill_example.txt");

fn standard() -> Vec<Message> {
    turns_of(EXAMPLES).collect()
}

pub(crate) fn for_agent(profile: ModelProfile, registry: &Registry, is_subagent: bool) -> Vec<Message> {
    let mut turns = standard();
    if profile == ModelProfile::Small {
        turns = turns_of(SMALL_EXAMPLES).collect();
        turns.extend(turns_of(SKILL_EXAMPLE).filter(|_| registry.offers(LoadSkill::NAME)));
    }
    // A subagent is not shown tools that it lacks. A primary agent is, since another may take over its conversation.
    let may_be_copied = |turn: &Message| {
        let tool = turn.content.strip_prefix('<').and_then(|call| call.split('>').next());
        !is_subagent || turn.role == Role::User || tool.is_none_or(|tool| registry.offers(tool))
    };
    let dialogues = turns.chunk_by(|_, next| !is_request(next));
    dialogues.filter(|dialogue| dialogue.iter().all(may_be_copied)).flatten().cloned().collect()
}

/// The small model's requests that `tool` answers at once, each with that call.
pub(crate) fn of_tool(tool: &str) -> impl Iterator<Item = Message> {
    let turns: Vec<Message> = turns_of(SMALL_EXAMPLES).collect();
    let is_wanted = |pair: &&[Message]| is_request(&pair[0]) && pair[1].content.starts_with(&format!("<{tool}>"));
    turns.chunks_exact(2).filter(is_wanted).flatten().cloned().collect::<Vec<_>>().into_iter()
}

pub(crate) fn turns_of(examples: &str) -> impl Iterator<Item = Message> {
    let roles = [Role::User, Role::Assistant].into_iter().cycle();
    examples.split("\n---\n").zip(roles).map(|(text, role)| Message::new(role, text.trim_end()))
}

pub(crate) fn is_request(turn: &Message) -> bool {
    turn.role == Role::User && !turn.content.starts_with(['<', '['])
}
