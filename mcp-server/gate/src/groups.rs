//! The groups of the built-in tools.

pub const FILES_GROUP: &str = "files";
pub const COMMANDS_GROUP: &str = "commands";
pub const SKILLS_GROUP: &str = "skills";
/// An agent has this group only if its definition names it.
pub const WEB_GROUP: &str = "web";

// Only Helve's own agent is offered these.
pub const AGENTS_GROUP: &str = "agents";
pub const DIALOGUE_GROUP: &str = "dialogue";
pub const LOADING_GROUP: &str = "loading";
pub const TODOS_GROUP: &str = "todos";
