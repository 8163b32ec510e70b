//! What a message asks for: a skill, a plan, a subagent, or just an answer.

use helve_gate::Status;
use helve_tools::skills::Catalog;
use helve_workspace::TurnId;

use crate::agents::PLAN;
use crate::halt::Halt;
use crate::memory::Memory;
use crate::state::State;
use crate::turn_io::TurnIo;
use crate::{Action, Agents, EventKind, Level, Record, Request, TurnEnd, UserMessage, mentions, slash, slash_commands};

pub(crate) enum Intent {
    Plain,
    /// A model's words to a subagent. A `/` or an `@` in them is only text.
    Task,
    Skill {
        name: String,
        rest: String,
    },
    /// The model reads this in place of what was typed.
    Reworded(String),
    Debug(String),
    Plan(String),
    /// `@agent task`.
    Delegated {
        agent: String,
        message: UserMessage,
    },
    /// No model is needed.
    Answered(String),
}

impl Intent {
    pub(crate) fn of(
        request: &Request,
        agents: &Agents,
        skills: &Catalog,
        memory: &Memory,
        io: &TurnIo,
    ) -> Result<Self, Halt> {
        let (name, rest) = match &request.action {
            Action::Debug(bug) if bug.is_empty() => {
                return Err(Halt::failed(
                    "Describe the bug after /debug: what to run, what should happen, and what does.",
                ));
            }
            Action::Plan(task) if task.is_empty() => {
                return Err(Halt::failed("Say after /plan what should be planned."));
            }
            Action::Debug(bug) => return Ok(Self::Debug(bug.clone())),
            Action::Plan(task) => return Ok(Self::Plan(task.clone())),
            Action::Delegate { agent, task } => {
                let message = UserMessage { text: task.clone(), ..request.message.clone() };
                return Ok(Self::Delegated { agent: agent.clone(), message });
            }
            Action::Named { name, words } => (name.as_str(), words.as_str()),
            _ => return Self::addressed(&request.message, agents),
        };
        let loaded = || format!("The skill {name} is already loaded.");
        Ok(match rest {
            _ if name == slash::INIT && skills.find(name).is_none() => {
                Self::Reworded(format!("{}\n{rest}", include_str!("prompt/init.txt")))
            }
            _ if slash::is_built_in(name) => {
                io.events.warn(format!("/{name} takes no words, so the message goes to the model as it is."));
                Self::Plain
            }
            _ if skills.find(name).is_none() => {
                let names: Vec<String> = slash_commands(skills).into_iter().map(|command| command.name).collect();
                let unknown = format!("There is no command or skill /{name}. There are: /{}.", names.join(", /"));
                if rest.is_empty() {
                    return Err(Halt::failed(unknown));
                }
                // It may be a sentence that starts with a folder, such as /tmp.
                io.events.warn(format!("{unknown} The message goes to the model as it is."));
                Self::Plain
            }
            "" if memory.skills.contains_key(name) => Self::Answered(loaded()),
            _ => {
                if memory.skills.contains_key(name) {
                    io.events.emit(EventKind::Notice { level: Level::Info, message: loaded() });
                }
                Self::Skill { name: name.to_owned(), rest: rest.to_owned() }
            }
        })
    }

    pub(crate) fn addressed(message: &UserMessage, agents: &Agents) -> Result<Self, Halt> {
        let first = mentions::find(&message.text, &message.picked).into_iter().next().unwrap_or_default();
        let task = message.text.trim().strip_prefix('@').and_then(|text| text.strip_prefix(first));
        match (subagent_in(first, &message.picked, agents), task.map(str::trim)) {
            (Some(agent), Some("")) => Err(Halt::failed(format!("Say after @{agent} what it should do."))),
            (Some(agent), Some(task)) => Ok(Self::Delegated {
                agent: agent.to_owned(),
                message: UserMessage { text: task.to_owned(), ..message.clone() },
            }),
            // Otherwise the current agent would do the task, perhaps with more rights than the user meant to give.
            (None, Some(_)) if agents.primary(first).is_ok() && !message.picked.iter().any(|path| path == first) => {
                Err(Halt::failed(format!(
                    "{first} is a primary agent. Choose it with --agent, Tab or the picker. \
                     For a file, write @./{first}."
                )))
            }
            _ => Ok(Self::Plain),
        }
    }
}

/// A file of the same name is meant only if it was picked from a menu.
pub(crate) fn subagent_in<'a>(mention: &str, picked: &[String], agents: &'a Agents) -> Option<&'a str> {
    let mut names = mentions::readings(mention).take_while(|name| picked.iter().all(|path| path != name));
    names.find_map(|name| agents.subagent(name).ok()).map(|agent| agent.name.as_str())
}

/// The turn that `/retry` goes on with.
pub(crate) fn unanswered(state: &State, agents: &Agents) -> Result<(TurnId, Intent), Halt> {
    let Some([Record::User { turn, text, images, .. }, later @ ..]) = unanswered_records(state) else {
        return Err(Halt::failed("There is nothing to retry. Send a message."));
    };
    let has_report = later.iter().any(|record| matches!(record, Record::Result { status: Status::Done, .. }));
    let intent = match slash::action_in(text) {
        Action::Plan(task) if state.agent() == PLAN => Intent::Plan(task),
        // A task for a subagent must not fall to the primary agent, which may have more rights.
        Action::Ask if !has_report => {
            for record in later {
                if let Record::Subagent { name, .. } = record
                    && text.trim_start().starts_with(&format!("@{name}"))
                {
                    agents.subagent(name).map_err(Halt::failed)?;
                }
            }
            let message = UserMessage { text: text.clone(), images: images.clone(), ..UserMessage::default() };
            Intent::addressed(&message, agents).unwrap_or(Intent::Plain)
        }
        _ => Intent::Plain,
    };
    Ok((turn.clone(), intent))
}

/// What a retry stands for, if the last message was for a goal that never began.
pub(crate) fn goal_to_start_again(request: &Request, state: &State) -> Option<Request> {
    let records = (request.action == Action::Retry).then(|| unanswered_records(state))??;
    let [Record::User { text, .. }, later @ ..] = records else { return None };
    let again = Request::parse(UserMessage { text: text.clone(), ..UserMessage::default() });
    let has_begun = later.iter().any(|record| matches!(record, Record::Board(_)));
    (!has_begun && matches!(again.action, Action::Tester(_) | Action::Developer(_))).then_some(again)
}

/// Those of the last turn from its message on, unless it has had its answer.
fn unanswered_records(state: &State) -> Option<&[Record]> {
    let start = state.records().iter().rposition(|record| matches!(record, Record::User { .. }))?;
    let records = &state.records()[start..];
    let end = records.iter().rfind(|record| matches!(record, Record::TurnEnded { .. }));
    (!matches!(end, Some(Record::TurnEnded { end: TurnEnd::Answered, .. }))).then_some(records)
}

/// The plan whose review was broken off, if that is where the conversation stands.
pub(crate) fn plan_under_review(state: &State) -> Option<String> {
    match state.records().iter().rfind(|record| matches!(record, Record::Reply { .. }))? {
        Record::Reply { text, calls: 0, stopped: false, .. } if state.memory.ends_with_reply() => Some(text.clone()),
        _ => None,
    }
}
