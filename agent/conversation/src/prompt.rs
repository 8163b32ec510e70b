//! What every request starts with: the system message, and a few tiny example dialogues.

use std::fmt::Write;
use std::path::Path;

use helve_gate::{Caller, Gate, JOBS_GROUP, ToolSpec};
use helve_providers::{Message, ModelProfile, Role};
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
/// Their order matters, as it copies the last ones most. Measure any change with the bench.
const SMALL_EXAMPLES: &str = include_str!("prompt/small_examples.txt");
const SKILL_EXAMPLE: &str = include_str!("prompt/skill_example.txt");
/// A small model picks among few tools much better than among many. It can still call the others.
const SMALL_TOOLS: [&str; 8] =
    ["read_file", "list_files", "search", "write_file", "edit_file", "run_command", "load_skill", "ask_user"];

/// The agent's calls never answer "pending", so it has no use for `wait`.
pub fn tool_set(gate: &Gate) -> ToolSet {
    shapes(gate, |spec| spec.group != JOBS_GROUP)
}

fn shapes(gate: &Gate, is_wanted: impl Fn(&ToolSpec) -> bool) -> ToolSet {
    let offered = gate.registry().specs().filter(|spec| is_wanted(spec));
    offered.map(|spec| ToolShape::new(&spec.name, &spec.description, &spec.input_schema)).collect()
}

pub(crate) fn groups_on_demand(gate: &Gate) -> ToolGroups {
    let describe = |(name, _): (&str, &str)| {
        (
            name.to_owned(),
            format!("You now also have these tools:\n{}", shapes(gate, |spec| spec.group == name).describe()),
        )
    };
    ToolGroups(gate.registry().groups_on_demand().map(describe).collect())
}

pub(crate) const DEBUGGING: &str = include_str!("prompt/debugging.txt");

pub(crate) fn today() -> String {
    jiff::Zoned::now().date().to_string()
}

pub(crate) fn examples(profile: ModelProfile, skills: &Catalog) -> Vec<Message> {
    let is_small = profile == ModelProfile::Small;
    let has_skills = skills.for_model().next().is_some();
    let files =
        [Some(if is_small { SMALL_EXAMPLES } else { EXAMPLES }), (is_small && has_skills).then_some(SKILL_EXAMPLE)];
    let turns = files.into_iter().flatten().flat_map(|file| file.split("\n---\n"));
    let roles = [Role::User, Role::Assistant].into_iter().cycle();
    turns.zip(roles).map(|(text, role)| Message::new(role, text.trim_end())).collect()
}

pub(crate) fn opening(system: String, examples: Vec<Message>) -> Vec<Message> {
    std::iter::once(Message::new(Role::System, system)).chain(examples).collect()
}

/// What the system message is made of.
pub(crate) struct System<'a> {
    pub(crate) gate: &'a Gate,
    pub(crate) profile: ModelProfile,
    pub(crate) date: &'a str,
    pub(crate) examples: &'a [Message],
    pub(crate) skills: &'a Catalog,
    pub(crate) instructions: &'a str,
}

impl System<'_> {
    pub(crate) fn render(&self) -> String {
        let roots: Vec<String> = self.gate.workspace().roots().map(|root| root.display().to_string()).collect();
        let is_request = |message: &&Message| message.role == Role::User && !message.content.starts_with('<');
        let count = self.examples.iter().filter(is_request).count();
        let (tools, groups, skills) = match self.profile {
            ModelProfile::Standard => (self.everyday_tools(), self.groups(), skill_list(self.skills)),
            // Its skills are listed beside the request, as it overlooks them this far up.
            ModelProfile::Small => {
                (shapes(self.gate, |spec| SMALL_TOOLS.contains(&&*spec.name)), String::new(), String::new())
            }
        };
        format!(
            "{}\nOS: {}. Shell: {}. Date: {}. Workspace: {}{skills}{}",
            SYSTEM
                .replace("{count}", &count.to_string())
                .replace("{groups}", &groups)
                .replace("{tools}", &tools.describe()),
            std::env::consts::OS,
            if cfg!(windows) { "cmd" } else { "sh" },
            self.date,
            roots.join(", "),
            self.instructions,
        )
    }

    fn everyday_tools(&self) -> ToolSet {
        let on_demand = self.gate.registry().groups_on_demand().map(|(name, _)| name);
        let unlisted: Vec<&str> = on_demand.chain([JOBS_GROUP, LOADING_GROUP]).collect();
        shapes(self.gate, |spec| !unlisted.contains(&&*spec.group))
    }

    fn groups(&self) -> String {
        let on_demand = self.gate.registry().groups_on_demand();
        let list: String = on_demand.flat_map(|(name, summary)| ["\n- ", name, ": ", summary]).collect();
        if list.is_empty() {
            return list;
        }
        format!("\n\nFor more tools, call {LOAD_TOOLS}(group) with one of these groups:{list}")
    }
}

/// A paragraph to put after another, or nothing if there are no skills.
pub(crate) fn skill_list(skills: &Catalog) -> String {
    let list: String = skills.for_model().flat_map(|skill| ["\n- ", &skill.name, ": ", &skill.description]).collect();
    if list.is_empty() {
        return list;
    }
    format!("\n\nSkills. If one fits the request, call load_skill first, and follow what it says:{list}")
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
