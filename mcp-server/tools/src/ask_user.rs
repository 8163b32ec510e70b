use helve_gate::{Call, DIALOGUE_GROUP, Hints, Meta, Output, Tool, ToolError, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

/// Ask the user what only they can decide.
///
/// Offered to Helve's own agent while someone is there to answer, and never over MCP.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct AskUser {
    /// The question.
    #[schemars(length(min = 1))]
    question: String,
    /// Answers to choose from. The user may also write their own.
    #[schemars(length(max = 12))]
    choices: Option<Vec<String>>,
}

impl Tool for AskUser {
    const NAME: &str = "ask_user";
    const GROUP: &str = DIALOGUE_GROUP;
    const HINTS: Hints = Hints { idempotent: false, ..Hints::READS };
    const META: Meta = Meta {
        aliases: &["ask_question", "ask_followup_question"],
        granted_by: &["askuserquestion", "askquestions", "question"],
        for_small_models: true,
        ..Meta::new(ToolKind::Other, "Ask")
    };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        match call.ask_user(self.question, self.choices.unwrap_or_default()).await? {
            Some(answer) => Ok(Output::new(format!("The user answered: {answer}"), answer)),
            None => Err(ToolError::Refused("No answer was given.\nUse your own judgement, or stop.".to_owned())),
        }
    }
}
