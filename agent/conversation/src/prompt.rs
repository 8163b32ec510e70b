//! What every request starts with: the system message, and a few tiny example dialogues.

use std::fmt::Write;
use std::path::Path;

use helve_gate::{Caller, Gate, JOBS_GROUP};
use helve_providers::{Message, Role};
use helve_text_calls::{ToolSet, ToolShape, render_tagged};
use helve_tools::skills::Catalog;
use helve_tools::{LOAD_TOOLS, LOADING_GROUP, ToolGroups};
use helve_workspace::real_path;
use serde_json::json;

use crate::session::Door;

const SYSTEM: &str = include_str!("prompt/system.txt");
/// Turns apart by a line of `---`, starting with the user's. A small model learns the format from these and from
/// nothing else, and only if they are real turns.
const EXAMPLES: &str = include_str!("prompt/examples.txt");

/// The agent's calls never answer "pending", so it has no use for `wait`.
pub fn tool_set(gate: &Gate) -> ToolSet {
    shapes(gate, |group| group != JOBS_GROUP)
}

fn shapes(gate: &Gate, has_group: impl Fn(&str) -> bool) -> ToolSet {
    let offered = gate.registry().specs().filter(|spec| has_group(&spec.group));
    offered.map(|spec| ToolShape::new(&spec.name, &spec.description, &spec.input_schema)).collect()
}

pub(crate) fn groups_on_demand(gate: &Gate) -> ToolGroups {
    let describe = |(name, _): (&str, &str)| {
        (name.to_owned(), format!("You now also have these tools:\n{}", shapes(gate, |group| group == name).describe()))
    };
    ToolGroups(gate.registry().groups_on_demand().map(describe).collect())
}

pub(crate) const DEBUGGING: &str = include_str!("prompt/debugging.txt");

pub(crate) fn today() -> String {
    jiff::Zoned::now().date().to_string()
}

pub(crate) fn opening(system: String) -> Vec<Message> {
    let roles = [Role::User, Role::Assistant].into_iter().cycle();
    let examples = EXAMPLES.split("\n---\n").zip(roles).map(|(text, role)| Message::new(role, text.trim_end()));
    std::iter::once(Message::new(Role::System, system)).chain(examples).collect()
}

pub(crate) fn system(gate: &Gate, date: &str, skills: &Catalog, instructions: &str) -> String {
    let roots: Vec<String> = gate.workspace().roots().map(|root| root.display().to_string()).collect();
    let on_demand: Vec<_> = gate.registry().groups_on_demand().collect();
    let is_listed =
        |group: &str| ![JOBS_GROUP, LOADING_GROUP].contains(&group) && on_demand.iter().all(|(name, _)| *name != group);
    let mut groups: String = on_demand.iter().flat_map(|(name, summary)| ["\n- ", name, ": ", summary]).collect();
    if !groups.is_empty() {
        groups = format!("\n\nFor more tools, call {LOAD_TOOLS}(group) with one of these groups:{groups}");
    }
    let mut text = format!(
        "{}\nOS: {}. Shell: {}. Date: {date}. Workspace: {}",
        SYSTEM.replace("{groups}", &groups).replace("{tools}", &shapes(gate, is_listed).describe()),
        std::env::consts::OS,
        if cfg!(windows) { "cmd" } else { "sh" },
        roots.join(", "),
    );
    if skills.for_model().next().is_some() {
        text.push_str("\n\nSkills. If one fits the request, call load_skill first, and follow what it says:");
        text.extend(skills.for_model().flat_map(|skill| ["\n- ", &skill.name, ": ", &skill.description]));
    }
    text + instructions
}

/// The user's `AGENTS.md` and then each root's, read as a mention would be, in at most `room` bytes together.
pub(crate) async fn instructions(gate: &Gate, door: &Door, room: usize) -> String {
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
            gate.call(caller, "read_file", [("path".to_owned(), path.clone())].into_iter().collect(), &door.stop).await;
        if outcome.is_error() {
            door.events.warn_once(format!(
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
