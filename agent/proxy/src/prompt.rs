//! A request as plain text. It depends on nothing but the request, and a longer history only adds to its end.

use std::sync::Arc;

use helve_providers::{Message, Role, Text};
use helve_text_calls::{HOW_TO_CALL, ToolCall, ToolSet, ToolShape, render_answer, tag_for};
use serde_json::{Map, Value};

use crate::chat::{Call, Chat, Content, FREE_FORM_ARGUMENT, Input, Item, Mode, Options, Tool, ToolChoice, ToolName};
use crate::failure::Failure;

/// Helve's own agent shows its model an example turn, and a client's history has none until the first call. It has
/// real words, since small models copy a placeholder such as `<TOOL>`, and a list, which they otherwise get wrong.
const ONE_CALL: &str = "For example, with a tool weather.get(city, days, show?: JSON list), the whole reply to \"Wind and \
    rain in Pune, 3 days\" would be:\n<weather.get>\n<city>Pune</city>\n<days>3</days>\n<show>[\"wind\", \"rain\"]</show>\n\
    </weather.get>";
/// With no request that needs them, a small model would take two calls for the rule.
const TWO_CALLS: &str = "Only a request for several things, such as \"Oslo and Lima, 2 days\", gets a call for each:\n\
    <weather.get>\n<city>Oslo</city>\n<days>2</days>\n</weather.get>\n\
    <weather.get>\n<city>Lima</city>\n<days>2</days>\n</weather.get>";
const AT_MOST_ONE: &str = "Make at most one call in a reply.";
const TOOLS: &str = "You have only these tools (? marks an optional argument):";
const MAX_TOOLS: usize = 1000;
const IMAGE_TOKENS: u64 = 1500;

pub(crate) struct Prompt {
    pub(crate) messages: Vec<Message>,
    /// `None` if the text passes through.
    pub(crate) tools: Option<Tools>,
    pub(crate) options: Options,
}

pub(crate) struct Tools {
    pub(crate) shapes: Arc<ToolSet>,
    /// Each with its tag.
    listed: Vec<(String, Tool)>,
    pub(crate) mode: Mode,
    /// The tags of the only ones that may be called, if there is such a limit.
    pub(crate) only: Vec<String>,
}

impl Prompt {
    pub(crate) fn of(Chat { mut items, tools, choice, options }: Chat) -> Result<Self, Failure> {
        items.retain(|item| !item.is_empty());
        if items.is_empty() {
            return Err(Failure::invalid("The request has no message to answer."));
        }
        let has_calls = items.iter().any(|item| matches!(item, Item::Call(_) | Item::Result { .. }));
        let tools = Some(Tools::of(tools, &choice)?).filter(|tools| has_calls || !tools.listed.is_empty());
        // Many services need a user's message, so a system message that stands alone becomes one.
        let start = items[..items.len() - 1].iter().take_while(|item| matches!(item, Item::System(_))).count();
        let mut system = Content::default();
        for item in items.drain(..start) {
            if let Item::System(text) = item {
                system.add_text(&text);
            }
        }
        let mut messages = match &tools {
            Some(tools) => tools.render(system, items, options.is_one_call_at_a_time),
            None => untouched(system.text, items),
        };
        for message in &mut messages {
            message.content.keep_no_json_copy();
        }
        Ok(Self { messages, tools, options })
    }

    /// An estimate, for where the service has not counted.
    pub(crate) fn tokens(&self) -> u64 {
        let of_message =
            |message: &Message| tokens_in(message.content.len()) + message.images.len() as u64 * IMAGE_TOKENS;
        self.messages.iter().map(of_message).sum()
    }
}

/// At 3.5 bytes each, which is between prose and code.
pub(crate) fn tokens_in(bytes: usize) -> u64 {
    (bytes as u64 * 2).div_ceil(7)
}

impl Item {
    fn is_empty(&self) -> bool {
        match self {
            Self::System(text) | Self::Assistant(text) => text.is_empty(),
            Self::User(content) => content.text.is_empty() && content.images.is_empty(),
            Self::Call(_) | Self::Result { .. } => false,
        }
    }
}

/// Many services take a system message only at the start.
fn untouched(system: String, items: Vec<Item>) -> Vec<Message> {
    let message = |role, text, images| Message { role, content: Text::verbatim(text), images };
    let first = (!system.is_empty()).then(|| message(Role::System, system, Vec::new()));
    let rest = items.into_iter().filter_map(|item| match item {
        Item::System(text) => Some(message(Role::User, text, Vec::new())),
        Item::User(Content { text, images }) => Some(message(Role::User, text, images)),
        Item::Assistant(text) => Some(message(Role::Assistant, text, Vec::new())),
        Item::Call(_) | Item::Result { .. } => None,
    });
    first.into_iter().chain(rest).collect()
}

/// Roles must alternate, so text of the same role joins the last message.
pub(crate) fn add(messages: &mut Vec<Message>, role: Role, Content { text, images }: Content) {
    match messages.last_mut().filter(|last| last.role == role) {
        Some(last) => {
            last.content.push_str(if role == Role::Assistant { "\n" } else { "\n\n" });
            last.content.push_str(&text);
            last.images.extend(images);
        }
        None => messages.push(Message { images, ..Message::new(role, text) }),
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self { text, images: Vec::new() }
    }
}

impl Tools {
    fn of(tools: Vec<Tool>, choice: &ToolChoice) -> Result<Self, Failure> {
        if tools.len() > MAX_TOOLS {
            return Err(Failure::invalid(format!("The request has over {MAX_TOOLS} tools. Offer fewer.")));
        }
        let mut listed: Vec<(String, Tool)> = Vec::new();
        for tool in tools {
            let mut tag = usual_tag(&tool.name);
            while listed.iter().any(|(taken, _)| *taken == tag) {
                tag.push('_');
            }
            if listed.iter().all(|(_, other)| other.name != tool.name) {
                listed.push((tag, tool));
            }
        }
        let cannot_force =
            || Failure::unsupported("tool_choice", "It must name one of the `tools` that the client runs.");
        let is_meant = |wanted: &ToolName, own: &ToolName| {
            own == wanted || (wanted.namespace.is_none() && own.name == wanted.name)
        };
        let tag_of = |wanted| listed.iter().find(|(_, tool)| is_meant(wanted, &tool.name)).map(|(tag, _)| tag.clone());
        let only = choice.only.iter().map(tag_of).collect::<Option<_>>().ok_or_else(cannot_force)?;
        let mode = match choice.mode {
            Mode::Required if listed.is_empty() => return Err(cannot_force()),
            _ if listed.is_empty() => Mode::None,
            mode => mode,
        };
        let shapes =
            listed.iter().map(|(tag, tool)| ToolShape::foreign(tag, &tool.description, &tool.schema)).collect();
        Ok(Self { shapes: Arc::new(shapes), listed, mode, only })
    }

    pub(crate) fn with_tag(&self, tag: &str) -> Option<&Tool> {
        self.listed.iter().find(|(own, _)| own == tag).map(|(_, tool)| tool)
    }

    /// What `tool_choice` asks of this one reply.
    pub(crate) fn demand(&self) -> Option<String> {
        let names = self.only.join(" or ");
        Some(match (self.mode, self.only.is_empty()) {
            (Mode::Auto, true) => return None,
            (Mode::Auto, false) => format!("In this reply, call no other tool than {names}."),
            (Mode::None, _) => "Answer in plain text now, and call no tool.".to_owned(),
            (Mode::Required, true) => "Call one of the tools now.".to_owned(),
            (Mode::Required, false) => format!("Call {names} now."),
        })
    }

    fn render(&self, mut system: Content, items: Vec<Item>, is_one_at_a_time: bool) -> Vec<Message> {
        if !self.listed.is_empty() {
            let how_many = if is_one_at_a_time { AT_MOST_ONE } else { TWO_CALLS };
            system.add_text(&format!(
                "{HOW_TO_CALL} {ONE_CALL}\n{how_many}\n\n{TOOLS}\n{}\n\nIf one of them does what is asked, call it, and \
                 write nothing after your last call. If none does, answer in plain text.",
                self.shapes.describe()
            ));
        }
        let mut messages = Vec::from_iter((!system.text.is_empty()).then(|| Message::new(Role::System, system.text)));
        // The calls of the model's latest reply, by id.
        let mut step: Vec<(String, String)> = Vec::new();
        for item in items {
            if messages.last().is_some_and(|last| last.role != Role::Assistant)
                && matches!(item, Item::Assistant(_) | Item::Call(_))
            {
                step.clear();
            }
            let (role, content) = match item {
                Item::System(text) => (Role::User, text.into()),
                Item::User(content) => (Role::User, content),
                Item::Assistant(text) => (Role::Assistant, text.into()),
                Item::Call(call) => {
                    let (id, call) = self.as_text_call(call);
                    step.push((id, call.name.clone()));
                    (Role::Assistant, self.shapes.render_call(&call).into())
                }
                Item::Result { id, content, is_error } => {
                    // Results may come in any order.
                    let place = step.iter().position(|(own, _)| *own == id).filter(|_| step.len() > 1);
                    let label = place.map(|index| format!("Call {}: {}", index + 1, step[index].1)).unwrap_or_default();
                    let text = if is_error { format!("Error: {}", content.text) } else { content.text };
                    (Role::User, Content { text: render_answer(&label, &text), images: content.images })
                }
            };
            add(&mut messages, role, content);
        }
        if let Some(demand) = self.demand() {
            add(&mut messages, Role::User, format!("[{demand}]").into());
        }
        messages
    }

    /// The history may have calls of tools that are no longer offered.
    fn as_text_call(&self, Call { id, tool, input }: Call) -> (String, ToolCall) {
        let listed = self.listed.iter().find(|(_, own)| own.name == tool);
        let name = listed.map_or_else(|| usual_tag(&tool), |(tag, _)| tag.clone());
        let arguments = match input {
            Input::Arguments(Value::Object(arguments)) => arguments,
            Input::Arguments(Value::Null) => Map::new(),
            Input::Arguments(other) => Map::from_iter([("arguments".to_owned(), other)]),
            Input::FreeForm(text) => Map::from_iter([(FREE_FORM_ARGUMENT.to_owned(), text.into())]),
        };
        (id, ToolCall { name, arguments, is_raw: false })
    }
}

fn usual_tag(ToolName { namespace, name }: &ToolName) -> String {
    tag_for(&namespace.as_ref().map_or_else(|| name.clone(), |namespace| format!("{namespace}.{name}")))
}
