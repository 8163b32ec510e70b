use helve_gate::{
    AGENTS_GROUP, BROWSER_GROUP, COMMANDS_GROUP, DEBUGGER_GROUP, FILES_GROUP, TODOS_GROUP, TOOLBOX_GROUP, ToolSpec,
    WEB_GROUP,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum GoalRole {
    Tester,
    Developer,
    Coordinator,
    /// Of this component.
    Worker(String),
    Reviewer,
}

impl GoalRole {
    pub(crate) fn has(&self, tool: &ToolSpec) -> bool {
        let only_looks = tool.hints.read_only || tool.group == BROWSER_GROUP;
        match (self, tool.group.as_str()) {
            (Self::Coordinator, WEB_GROUP) | (Self::Worker(_), FILES_GROUP | COMMANDS_GROUP) => true,
            // A workspace has only one debug session, so a team cannot share the debugger.
            (_, AGENTS_GROUP | TODOS_GROUP | WEB_GROUP)
            | (Self::Coordinator | Self::Worker(_) | Self::Reviewer, DEBUGGER_GROUP) => false,
            (Self::Tester | Self::Developer, _) => true,
            (Self::Coordinator, _) => only_looks,
            (Self::Worker(_), group) => only_looks || group == TOOLBOX_GROUP,
            (Self::Reviewer, group) => only_looks || group == COMMANDS_GROUP,
        }
    }
}
