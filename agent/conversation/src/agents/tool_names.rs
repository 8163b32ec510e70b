//! The names that Claude Code, Copilot and opencode give to tools, in terms of Helve's tools and groups.

use helve_gate::ToolSpec;
use helve_tools::BUILT_IN;

/// Copilot writes `SET/TOOL` for its own sets, and for any MCP server.
const COPILOT_SETS: &str = "agent edit execute read runCommands runTasks search vscode web";

/// What those programs' agents have unless their file says otherwise.
pub(super) fn usual_tools() -> impl Iterator<Item = &'static ToolSpec> {
    BUILT_IN.specs().filter(|tool| !tool.meta.granted_by.is_empty())
}

fn granted_by(name: &str) -> Option<Vec<String>> {
    let granted = usual_tools().filter(|tool| tool.meta.granted_by.contains(&name));
    Some(granted.map(|tool| tool.name.clone()).collect::<Vec<_>>()).filter(|tools| !tools.is_empty())
}

/// `None` for a name that is not theirs. One that stands for only some uses of a tool, such as `Bash(git *)`, means no
/// tool, since Helve could not hold an agent to those.
pub(super) fn meaning(name: &str) -> Option<Vec<String>> {
    let of_server = |server: &str, tool: &str| {
        let clean = |name: &str| name.replace(|c: char| !(c.is_ascii_alphanumeric() || "-*".contains(c)), "_");
        vec![format!("{}__{}", clean(server), clean(tool))]
    };
    if let Some(name) = name.strip_prefix("mcp__") {
        let (server, tool) = name.split_once("__").unwrap_or((name, "*"));
        return Some(of_server(server, tool));
    }
    match name.rsplit_once('/') {
        _ if name.contains('(') => Some(Vec::new()),
        Some((set, "*")) if COPILOT_SETS.split(' ').any(|known| known == set) => {
            meaning(set).or(Some(vec![set.to_owned()]))
        }
        Some((set, tool)) if COPILOT_SETS.split(' ').any(|known| known == set) => {
            Some(meaning(tool).unwrap_or_default())
        }
        Some((server, tool)) => Some(of_server(server, tool)),
        None if BUILT_IN.offers(name) => None,
        None => granted_by(name).or_else(|| granted_by(&name.to_lowercase().replace(['-', '_'], ""))),
    }
}

/// In a list that has other names of theirs, `search` is Copilot's set.
pub(super) fn meaning_among_theirs(name: &str) -> Vec<String> {
    meaning(if name.eq_ignore_ascii_case("search") { "codebase" } else { name })
        .unwrap_or_else(|| vec![name.to_owned()])
}

/// Splits at commas and spaces, but not inside `Bash(git diff, git log)`.
pub(super) fn split(list: &str) -> Vec<&str> {
    let mut depth = 0_u32;
    let is_separator = |character: char| {
        depth = (depth + u32::from(character == '(')).saturating_sub((character == ')').into());
        depth == 0 && [',', ' ', '\n'].contains(&character)
    };
    list.split(is_separator).filter(|name| !name.is_empty()).collect()
}
