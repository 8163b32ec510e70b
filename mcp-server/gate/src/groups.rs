//! The groups of the built-in tools.

pub const FILES_GROUP: &str = "files";
pub const COMMANDS_GROUP: &str = "commands";
pub const SKILLS_GROUP: &str = "skills";
/// An agent has this group only if its definition names it.
pub const WEB_GROUP: &str = "web";
/// The group of `wait`, which serves the other groups and is of use only to callers that can get "pending".
pub const JOBS_GROUP: &str = "jobs";

// These are loaded on demand.
pub const BROWSER_GROUP: &str = "browser";
pub const DEBUGGER_GROUP: &str = "debugger";
pub const SERVERS_GROUP: &str = "servers";
pub const TOOLBOX_GROUP: &str = "toolbox";

// Only Helve's own agent is offered these.
pub const AGENTS_GROUP: &str = "agents";
pub const DIALOGUE_GROUP: &str = "dialogue";
pub const LOADING_GROUP: &str = "loading";
pub const TODOS_GROUP: &str = "todos";
/// The tools with which agents keep a goal's records.
pub const WORKFLOW_GROUP: &str = "workflow";

/// Another server's group may have none of these names.
pub const BUILT_IN_GROUPS: [&str; 14] = [
    AGENTS_GROUP,
    BROWSER_GROUP,
    COMMANDS_GROUP,
    DEBUGGER_GROUP,
    DIALOGUE_GROUP,
    FILES_GROUP,
    JOBS_GROUP,
    LOADING_GROUP,
    SERVERS_GROUP,
    SKILLS_GROUP,
    TODOS_GROUP,
    TOOLBOX_GROUP,
    WEB_GROUP,
    WORKFLOW_GROUP,
];
