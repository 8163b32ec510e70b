//! What every conversation starts with: the system message, and a few tiny example dialogues.

use helve_gate::Gate;
use helve_providers::{Message, Role};
use helve_text_calls::{ToolSet, ToolShape};

const SYSTEM: &str = include_str!("prompt/system.txt");
/// Turns apart by a line of `---`, starting with the user's. A small model learns the format from these and from
/// nothing else, and only if they are real turns.
const EXAMPLES: &str = include_str!("prompt/examples.txt");

/// The tools that the agent is offered. Its calls never answer "pending", so it has no use for `wait`.
pub fn tool_set(gate: &Gate) -> ToolSet {
    let offered = gate.registry().specs().filter(|spec| spec.group != helve_gate::JOBS_GROUP);
    offered.map(|spec| ToolShape::new(&spec.name, &spec.description, &spec.input_schema)).collect()
}

pub(crate) fn opening(gate: &Gate, tools: &ToolSet) -> Vec<Message> {
    let roots: Vec<String> = gate.workspace().roots().map(|root| root.display().to_string()).collect();
    let system = format!(
        "{}\nOS: {}. Shell: {}. Date: {}. Workspace: {}",
        SYSTEM.replace("{tools}", &tools.describe()),
        std::env::consts::OS,
        if cfg!(windows) { "cmd" } else { "sh" },
        jiff::Zoned::now().date(),
        roots.join(", "),
    );
    let roles = [Role::User, Role::Assistant].into_iter().cycle();
    let examples = EXAMPLES.split("\n---\n").zip(roles).map(|(text, role)| Message::new(role, text.trim_end()));
    std::iter::once(Message::new(Role::System, system)).chain(examples).collect()
}
