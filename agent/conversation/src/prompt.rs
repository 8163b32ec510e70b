//! The system message.

use helve_gate::{LOADING_GROUP, Tool, ToolSpec};
use helve_providers::{Message, ModelProfile};
use helve_text_calls::HOW_TO_CALL;
use helve_tools::skills::Skill;
use helve_tools::{Delegate, LoadSkill, LoadTools};
use helve_wording::clip;

use crate::Settings;
use crate::examples::is_request;
use crate::role::Role;
use crate::tool_set::shapes;
use crate::turn_io::TurnIo;
use crate::window::CHARS_PER_TOKEN;

const SYSTEM: &str = include_str!("prompt/system.txt");
/// A small model is measured with exactly this one.
const SMALL_SYSTEM: &str = include_str!("prompt/small_system.txt");
/// People install agents by the hundred.
const SUBAGENT_LIST_CHARS: usize = 12_000;
const LEAST_DESCRIPTION_CHARS: usize = 40;
const SUBAGENT: &str = "You are a subagent. Whoever gave you the task sees nothing but your final answer.";

pub(crate) struct System<'a> {
    pub(crate) role: &'a Role,
    pub(crate) settings: &'a Settings,
    pub(crate) date: &'a str,
    pub(crate) examples: &'a [Message],
    pub(crate) facts: &'a str,
    pub(crate) skills: &'a str,
    pub(crate) instructions: &'a str,
    /// Those that are loaded on demand, with their summaries.
    pub(crate) groups: &'a [(String, String)],
}

impl System<'_> {
    /// Also returns what follows the examples. A small model's are long, and its server can reuse them in every project
    /// only if nothing before them differs.
    pub(crate) fn render(&self) -> (String, Option<String>) {
        let gate = &self.role.gate;
        let roots: Vec<String> = gate.workspace().roots().map(|root| root.display().to_string()).collect();
        let (template, tools, more) = match self.role.model.profile() {
            ModelProfile::Standard => {
                let on_demand = self.groups.iter().map(|(name, _)| name.as_str());
                let unlisted: Vec<&str> = on_demand.chain([LOADING_GROUP]).collect();
                let is_listed = |spec: &&ToolSpec| !unlisted.contains(&&*spec.group) && !spec.meta.is_follow_up;
                (SYSTEM, shapes(gate.registry().specs().filter(is_listed)), self.subagents() + &self.groups())
            }
            ModelProfile::Small => {
                let specs: Vec<_> = gate.registry().specs().filter_map(ToolSpec::for_small_models).collect();
                (SMALL_SYSTEM, shapes(&specs), String::new())
            }
        };
        let protocol = template.replace("{how_to_call}", HOW_TO_CALL).replace("{groups}", &more).replacen(
            "{tools}",
            &tools.describe(),
            1,
        );
        let fixed = format!("{protocol}{}{}", self.agent_prompt(), self.about_examples());
        let project = format!(
            "OS: {}. Shell: {}. Date: {}. Workspace: {}{}{}{}",
            std::env::consts::OS,
            helve_process::platform::shell_name(),
            self.date,
            roots.join(", "),
            self.facts,
            self.skills,
            self.instructions,
        );
        match self.role.model.profile() {
            ModelProfile::Standard => (format!("{fixed}\n{project}"), None),
            ModelProfile::Small => (fixed, Some(format!("[{project}]"))),
        }
    }

    fn agent_prompt(&self) -> String {
        let folders: Vec<_> = self.settings.dependency_folders.iter().map(|folder| folder.to_string_lossy()).collect();
        let folders = if folders.is_empty() { "none".to_owned() } else { folders.join(", ") };
        let own = self.role.agent.prompt.replace("{dependencies}", &folders);
        let paragraphs = [if self.role.is_subagent() { SUBAGENT } else { "" }, &own];
        paragraphs.into_iter().filter(|text| !text.is_empty()).flat_map(|text| ["\n\n", text]).collect()
    }

    fn about_examples(&self) -> String {
        match self.examples.iter().filter(|turn| is_request(turn)).count() {
            0 => String::new(),
            1 => "\n\nThe first request is an example from another project. Its files are not here.".to_owned(),
            count => {
                format!("\n\nThe first {count} requests are examples from another project. Their files are not here.")
            }
        }
    }

    fn subagents(&self) -> String {
        let offered = self.settings.agents.subagents().filter(|_| self.role.gate.registry().offers(Delegate::NAME));
        let heading = "Subagents know only the task that you give them. Those called in one reply work at once:";
        let offered: Vec<_> = offered.collect();
        let length = (SUBAGENT_LIST_CHARS / offered.len().max(1)).max(LEAST_DESCRIPTION_CHARS);
        let entries: Vec<_> =
            offered.iter().map(|agent| (agent.name.as_str(), clip(&agent.description, length))).collect();
        list(heading, entries.iter().map(|(name, description)| (*name, description.as_str())))
    }

    fn groups(&self) -> String {
        let heading = format!("For more tools, call {}(group) with one of these groups:", LoadTools::NAME);
        list(&heading, self.groups.iter().map(|(name, summary)| (name.as_str(), summary.as_str())))
    }
}

/// In at most a tenth of the window. Descriptions are shortened first, and then skills are left out.
pub(crate) fn skill_list<'a>(role: &Role, io: &TurnIo, skills: impl Iterator<Item = &'a Skill>) -> String {
    const HEADING: &str = "Skills. If one fits the request, call load_skill first, and follow what it says:";
    let skills: Vec<&Skill> = skills.filter(|_| role.gate.registry().offers(LoadSkill::NAME)).collect();
    let room = usize::try_from(role.model.context_size().tokens * CHARS_PER_TOKEN / 10).unwrap_or(usize::MAX);
    let lines = |length: usize| {
        skills.iter().map(move |skill| match length {
            0 => format!("\n- {}", skill.name),
            _ => format!("\n- {}: {}", skill.name, clip(&skill.description, length)),
        })
    };
    let fits = |length: &usize| lines(*length).map(|line| line.len()).sum::<usize>() <= room;
    let length = [usize::MAX, 200, 100, 50].into_iter().find(fits).unwrap_or(0);
    let mut left = room;
    let shown: Vec<String> =
        lines(length).take_while(|line| left.checked_sub(line.len()).map(|rest| left = rest).is_some()).collect();
    let unlisted = skills.len() - shown.len();
    if length != usize::MAX {
        let cut = if unlisted > 0 {
            format!("{unlisted} are left out")
        } else {
            "their descriptions are shortened".to_owned()
        };
        io.events.warn_once(format!(
            "The list of {} skills is too long for this model's context, so {cut}. You can still load any with /NAME.",
            skills.len()
        ));
    }
    let more = if unlisted > 0 { format!("\n[{unlisted} more are not listed.]") } else { String::new() };
    if skills.is_empty() { String::new() } else { format!("\n\n{HEADING}{}{more}", shown.concat()) }
}

/// A paragraph to put after another, or nothing if there are no entries.
fn list<'a>(heading: &str, entries: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let lines: String = entries.flat_map(|(name, about)| ["\n- ", name, ": ", about]).collect();
    if lines.is_empty() { lines } else { format!("\n\n{heading}{lines}") }
}
