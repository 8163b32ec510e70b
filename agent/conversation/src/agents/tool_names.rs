//! The names that Claude Code, Copilot and opencode give to tools, in terms of Helve's tools and groups.

const READING: &str = "read_file search list_files";
pub(super) const WRITING: &str = "edit_file write_file";
pub(super) const RUNNING: &str = "commands jobs";
/// What those agents have unless their file says otherwise.
pub(super) const USUAL: &str =
    "read_file search list_files edit_file write_file commands jobs fetch_url skills delegate todos dialogue";

/// Their names are in lower case here, and without `-` and `_`.
const MEANINGS: [(&str, &str); 14] = [
    ("read readfile view notebookread", "read_file"),
    ("grep textsearch usages", "search"),
    ("glob list ls listdirectory filesearch", "list_files"),
    ("codebase", READING),
    ("multiedit notebookedit editnotebook strreplaceeditor", "edit_file"),
    ("write create createfile", "write_file"),
    ("edit editfiles patch applypatch", WRITING),
    ("bash shell powershell execute terminal runcommands runinterminal terminalcommand", RUNNING),
    ("fetch webfetch", "fetch_url"),
    ("skill", "skills"),
    ("task agent customagent runsubagent subagent", "delegate"),
    ("todo todowrite todoread", "todos"),
    ("askuserquestion askquestions question", "dialogue"),
    ("websearch", ""),
];
/// Copilot writes `SET/TOOL` for its own sets, and for any MCP server.
const COPILOT_SETS: &str = "agent edit execute read runCommands runTasks search vscode web";

/// `None` for a name that is not theirs. One that stands for only some uses of a tool, such as `Bash(git *)`, means no
/// tool, since Helve could not hold an agent to those.
pub(super) fn meaning(name: &str) -> Option<Vec<String>> {
    let all = |names: &str| names.split_whitespace().map(str::to_owned).collect();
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
        Some((set, "*")) if COPILOT_SETS.split(' ').any(|known| known == set) => meaning(set).or(Some(all(set))),
        Some((set, tool)) if COPILOT_SETS.split(' ').any(|known| known == set) => {
            Some(meaning(tool).unwrap_or_default())
        }
        Some((server, tool)) => Some(of_server(server, tool)),
        // Claude Code's cannot create a file, and the others' can.
        None if name == "Edit" => Some(all("edit_file")),
        None if USUAL.split(' ').any(|own| own == name) => None,
        None => {
            let plain = name.to_lowercase().replace(['-', '_'], "");
            MEANINGS.iter().find(|(names, _)| names.split(' ').any(|known| known == plain)).map(|(_, own)| all(own))
        }
    }
}

/// In a list that has other names of theirs, `search` is Copilot's set.
pub(super) fn meaning_among_theirs(name: &str) -> Vec<String> {
    meaning(if name == "search" { "codebase" } else { name }).unwrap_or_else(|| vec![name.to_owned()])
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
