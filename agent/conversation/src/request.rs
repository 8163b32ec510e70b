//! What the user can ask of a conversation.

use helve_providers::Image;

#[derive(Clone, Debug, Default)]
pub struct UserMessage {
    pub text: String,
    /// Mentions that were chosen from a menu, and so may hold spaces.
    pub picked: Vec<String>,
    pub images: Vec<Image>,
    /// Text that is attached as it is. A `/` or an `@` in it means nothing.
    pub piped: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// As it was typed. It is empty if a button or a menu made the request.
    pub message: UserMessage,
    pub action: Action,
}

/// Each `String` is the words that follow the command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// The message goes to the model, or to the subagent that it starts with.
    Ask,
    Debug(String),
    Plan(String),
    Tester(String),
    Developer(String),
    Delegate {
        agent: String,
        task: String,
    },
    /// Any name that is not built in: a skill, a front end's own command, or a mistake.
    Named {
        name: String,
        words: String,
    },
    /// Goes on with the last turn, which had no answer.
    Retry,
    Undo(Restore),
    Rewind(Restore),
    Compact(String),
    Permissions(String),
    Background(String),
    /// A shell command that the user runs themselves.
    Run(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Restore {
    pub target: Target,
    pub on_conflict: OnConflict,
}

/// The message that an undo or a rewind is about.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Target {
    #[default]
    Unnamed,
    /// The first is number 1.
    Number(usize),
    /// What was typed in place of a number.
    Invalid(String),
}

/// What to do with a file that has changed since Helve wrote it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnConflict {
    #[default]
    Ask,
    Overwrite,
    Keep,
}

impl From<Action> for Request {
    fn from(action: Action) -> Self {
        Self { message: UserMessage::default(), action }
    }
}

impl Action {
    /// False for those that ask no model about a new message.
    pub fn is_for_model(&self) -> bool {
        !matches!(
            self,
            Self::Retry
                | Self::Undo(_)
                | Self::Rewind(_)
                | Self::Compact(_)
                | Self::Permissions(_)
                | Self::Background(_)
                | Self::Run(_)
        )
    }
}

impl Restore {
    pub fn of_message(number: usize) -> Self {
        Self { target: Target::Number(number), on_conflict: OnConflict::Ask }
    }
}
