//! Plays the conversation's part, and checks what viewers get.

use std::sync::Arc;

use helve_conversation::{Account, Action, ChangeKind, ChangedFile, Event, EventKind, Request, Restore, TurnEnd};
use helve_gate::{Arguments, Status, ToolKind};
use helve_workspace::TurnId;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_util::sync::CancellationToken;

use crate::entry::{Change, Content, Entry};
use crate::protocol::{Draft, RequestId, Update};
use crate::state::{AfterFailure, State};
use crate::transcript::Transcript;
use crate::viewers::ViewerId;

struct Chat {
    state: State,
    requests: UnboundedReceiver<(Request, CancellationToken)>,
    /// It has been there from the start.
    first: Screen,
}

/// A viewer that keeps its own copy of the transcript.
struct Screen {
    id: ViewerId,
    updates: UnboundedReceiver<Update>,
    entries: Vec<Entry>,
    returned: Vec<String>,
}

impl Chat {
    fn new() -> Self {
        let (runner, requests) = unbounded_channel();
        let mut state = State::new(Transcript::default(), runner);
        Self { first: Screen::join(&mut state), state, requests }
    }

    fn send(&mut self, request: impl Into<Request>) -> RequestId {
        self.state.enqueue(request.into(), self.first.id, AfterFailure::HandBack)
    }

    /// Takes the next request, emits its `Message` event and then `events`.
    fn run(&mut self, events: impl IntoIterator<Item = EventKind>) -> (Request, CancellationToken) {
        let (request, stop) = self.requests.try_recv().expect("no request has started");
        self.emit([EventKind::Message { text: request.message.text.clone() }]);
        self.emit(events);
        (request, stop)
    }

    fn emit(&mut self, events: impl IntoIterator<Item = EventKind>) {
        for kind in events {
            self.state.add_event(&Arc::new(Event { conversation: "id".into(), agent: "build".into(), kind }));
        }
    }

    /// The same for a viewer that followed the changes and for one that joins now.
    #[track_caller]
    fn shows(&mut self, expected: &[&str]) {
        assert_eq!(self.first.rows(), expected, "from the changes");
        assert_eq!(Screen::join(&mut self.state).rows(), expected, "from the snapshot");
    }
}

impl Screen {
    fn join(state: &mut State) -> Self {
        let (sender, updates) = unbounded_channel();
        Self {
            id: state.viewers.add("a desk", sender),
            updates,
            entries: state.transcript.entries().to_vec(),
            returned: Vec::new(),
        }
    }

    fn catch_up(&mut self) {
        while let Ok(update) = self.updates.try_recv() {
            match update {
                Update::Transcript(Change::Put { entry }) => {
                    match self.entries.iter_mut().find(|own| own.id == entry.id) {
                        Some(own) => *own = entry,
                        None => self.entries.push(entry),
                    }
                }
                Update::Transcript(Change::Append { id, text }) => {
                    let entry = self.entries.iter_mut().find(|entry| entry.id == id).unwrap();
                    entry.content.streamed_text().unwrap().push_str(&text);
                }
                Update::Transcript(Change::Remove { ids }) => self.entries.retain(|entry| !ids.contains(&entry.id)),
                Update::Returned(drafts) => self.returned.extend(drafts.into_iter().map(|draft| draft.text)),
                _ => {}
            }
        }
    }

    fn returned(&mut self) -> &[String] {
        self.catch_up();
        &self.returned
    }

    fn rows(&mut self) -> Vec<String> {
        self.catch_up();
        let row = |entry: &Entry| {
            let indent = if entry.parent.is_some() { "  " } else { "" };
            describe(&entry.content).map(|text| format!("{} {indent}{text}", entry.turn))
        };
        self.entries.iter().filter_map(row).collect()
    }
}

fn describe(content: &Content) -> Option<String> {
    let dots = |is_streaming: &bool| if *is_streaming { "…" } else { "" };
    Some(match content {
        Content::Reasoning { text, .. } | Content::Reply { text, .. } if text.is_empty() => return None,
        Content::Message { text, .. } => format!("> {text}"),
        Content::Reasoning { text, is_streaming } => format!("({text}{})", dots(is_streaming)),
        Content::Reply { text, is_streaming } => format!("{text}{}", dots(is_streaming)),
        Content::Call(call) => format!("{}: {}", call.tool, call.end.as_ref().map_or(&call.output, |end| &end.summary)),
        Content::Notice(notice) => notice.text.clone(),
        Content::Goal { board } => board.title.clone(),
        Content::Ending(ending) => {
            let mut words = vec!["end".to_owned()];
            words.extend(ending.outcome.iter().chain(&ending.notes).map(|note| note.text.clone()));
            words.extend(ending.changed.iter().map(|file| format!("{} +{}", file.path, file.added)));
            words.extend(ending.can_retry.then(|| "retry".to_owned()));
            words.extend(ending.is_undone.then(|| "undone".to_owned()));
            words.join(", ")
        }
    })
}

fn typed(text: &str) -> Request {
    Draft { text: text.to_owned(), ..Draft::default() }.into()
}

fn kept(number: usize) -> EventKind {
    EventKind::MessageKept { number, turn: TurnId::fresh() }
}

fn text(text: &str) -> EventKind {
    EventKind::Text { text: text.to_owned() }
}

fn call(number: u64, tool: &str) -> EventKind {
    EventKind::CallStarted {
        call: number,
        tool: tool.to_owned(),
        kind: ToolKind::Other,
        verb: tool.to_owned(),
        subject: String::new(),
        arguments: Arguments::new(),
    }
}

fn ended(end: TurnEnd, message: &str) -> EventKind {
    EventKind::TurnEnded { end, message: message.to_owned(), account: Account::default(), tokens: 10, context: None }
}

/// The turn has added a line to `a.txt`.
fn ended_with_change(end: TurnEnd, message: &str) -> EventKind {
    let file = ChangedFile { path: "a.txt".to_owned(), kind: ChangeKind::Changed, added: 1, removed: 0 };
    let account = Account { changed: vec![file], ..Account::default() };
    EventKind::TurnEnded { end, message: message.to_owned(), account, tokens: 10, context: None }
}

#[test]
fn text_streams_and_can_turn_out_to_be_reasoning() {
    let mut chat = Chat::new();
    chat.send(typed("Hi"));
    chat.run([kept(1), text("H"), text("m.")]);
    chat.shows(&["1 > Hi", "1 Hm.…"]);
    chat.emit([EventKind::TextRetracted, text(" Hello")]);
    chat.shows(&["1 > Hi", "1 (Hm.…)", "1  Hello…"]);
    chat.emit([EventKind::ReplyEnded { text: "Hello".to_owned(), is_final: true }, ended(TurnEnd::Answered, "Hello")]);
    chat.shows(&["1 > Hi", "1 (Hm.)", "1 Hello", "1 end"]);
    assert_eq!(chat.state.transcript.status().activity, None);
}

#[test]
fn a_subagents_entries_are_inside_its_call_and_a_stop_ends_them_all() {
    let inside = |event| EventKind::Subagent { call: 1, name: "explore".into(), event: Box::new(event) };
    let output = EventKind::CallOutput { call: 1, text: "tick".to_owned() };
    let mut chat = Chat::new();
    chat.send(typed("Look"));
    chat.run([kept(1), call(1, "outer")]);
    chat.emit([EventKind::Message { text: "Task".to_owned() }, call(1, "inner"), output].map(inside));
    chat.shows(&["1 > Look", "1 outer: ", "1   > Task", "1   inner: tick"]);
    chat.emit([ended(TurnEnd::Interrupted, "Interrupted.")]);
    chat.shows(&["1 > Look", "1 outer: Stopped.", "1   > Task", "1   inner: Stopped.", "1 end, Stopped., retry"]);
}

#[test]
fn a_running_call_keeps_only_its_latest_output() {
    let mut chat = Chat::new();
    chat.send(typed("Run"));
    chat.run([call(1, "run"), EventKind::CallOutput { call: 1, text: "潮".repeat(10_000) + "last" }]);
    let row = chat.first.rows().remove(1);
    assert!(row.len() < 10_000 && row.ends_with("潮last"));
    chat.emit([EventKind::CallEnded {
        call: 1,
        status: Status::Done,
        summary: "exit 0".to_owned(),
        result: String::new(),
        was_asked: false,
        is_auto_approved: false,
        size: None,
        changes: Vec::new(),
    }]);
    chat.shows(&["1 > Run", "1 run: exit 0"]);
}

#[test]
fn a_retry_is_merged_into_its_turn_live_and_in_a_saved_chat() {
    let attempt = || [kept(1), text("Half"), ended_with_change(TurnEnd::Failed, "No service.")];
    let retry = || [text("Done"), ended_with_change(TurnEnd::Answered, "Done")];
    let merged = ["1 > Edit", "1 Half", "1 Done", "1 end, a.txt +2"];
    let mut chat = Chat::new();
    chat.send(typed("Edit"));
    chat.run(attempt());
    chat.shows(&["1 > Edit", "1 Half", "1 end, No service., a.txt +1, retry"]);
    chat.send(typed("/retry"));
    chat.run(retry());
    chat.shows(&merged);
    assert_eq!(chat.state.transcript.status().tokens, 20);

    let saved = [EventKind::Message { text: "Edit".to_owned() }].into_iter().chain(attempt()).chain(retry());
    let mut reopened = State::new(Transcript::of(&saved.collect::<Vec<_>>()), unbounded_channel().0);
    assert_eq!(Screen::join(&mut reopened).rows(), merged);
}

#[test]
fn a_retry_keeps_the_warning_that_some_changes_are_not_listed() {
    let mut failure = ended_with_change(TurnEnd::Failed, "No service.");
    if let EventKind::TurnEnded { account, .. } = &mut failure {
        (account.commands, account.more_changed) = (1, 7);
    }
    let mut chat = Chat::new();
    chat.send(typed("Edit"));
    chat.run([kept(1), failure]);
    chat.send(typed("/retry"));
    chat.run([ended(TurnEnd::Answered, "")]);
    let ending = chat.first.rows().pop().unwrap();
    assert!(ending.contains("…and 7 more., A program that Helve could not watch"), "{ending}");
}

#[test]
fn a_retry_after_a_command_goes_on_with_its_turn_and_lists_nothing_that_was_undone() {
    for (command, event, ending) in [
        (Action::Compact(String::new()), None, "2 end, a.txt +2"),
        (
            Action::Undo(Restore::of_message(1)),
            Some(EventKind::Undone { number: 1, kept: Vec::new() }),
            "2 end, a.txt +1",
        ),
    ] {
        let mut chat = Chat::new();
        chat.send(typed("Edit"));
        chat.run([kept(1), ended_with_change(TurnEnd::ContextLimit, "Full.")]);
        chat.send(command);
        chat.run(event.into_iter().chain([ended(TurnEnd::Answered, "Done.")]));
        chat.send(Action::Retry);
        chat.run([ended_with_change(TurnEnd::Answered, "")]);
        chat.shows(&["1 > Edit", "2 end, Done.", ending]);
        let last = &chat.first.entries[2].content;
        assert!(matches!(last, Content::Ending(ending) if ending.kept.is_some()));
    }
}

#[test]
fn a_message_that_the_conversation_never_took_is_sent_again_by_a_retry() {
    let mut chat = Chat::new();
    chat.send(typed("Hi"));
    chat.run([ended(TurnEnd::Failed, "No model.")]);
    chat.send(typed("/permissions"));
    chat.run([ended(TurnEnd::Answered, "None.")]);
    let again = chat.state.request_to_retry();
    chat.send(again);
    let (request, _) = chat.run([kept(1), ended(TurnEnd::Failed, "No service.")]);
    assert_eq!(request.message.text, "Hi");
    assert_eq!(chat.state.request_to_retry().action, Action::Retry);
}

#[test]
fn an_undo_marks_its_turn_and_a_rewind_removes_turns_and_returns_the_message() {
    let mut chat = Chat::new();
    for (number, message) in [(1, "One"), (2, "Two")] {
        chat.send(typed(message));
        chat.run([kept(number), ended_with_change(TurnEnd::Answered, "")]);
    }
    chat.send(Action::Undo(Restore::of_message(1)));
    chat.run([EventKind::Undone { number: 1, kept: Vec::new() }, ended(TurnEnd::Failed, "Left b.txt.")]);
    chat.shows(&["1 > One", "1 end, a.txt +1, undone", "2 > Two", "2 end, a.txt +1", "3 end, Left b.txt."]);
    chat.send(Action::Rewind(Restore::of_message(2)));
    chat.run([EventKind::Rewound { number: 2 }, ended(TurnEnd::Answered, "Rewound.")]);
    chat.shows(&["1 > One", "1 end, a.txt +1, undone", "4 end, Rewound."]);
    assert_eq!(chat.first.returned(), ["Two"]);
}

#[test]
fn after_a_failure_messages_go_back_to_their_own_viewers_and_prompts_go_on() {
    let mut chat = Chat::new();
    let mut second = Screen::join(&mut chat.state);
    for message in ["One", "Two", "Three"] {
        chat.send(typed(message));
    }
    chat.state.enqueue(typed("Other"), second.id, AfterFailure::HandBack);
    chat.state.enqueue(typed("Prompt"), second.id, AfterFailure::Run);
    chat.run([kept(1), ended(TurnEnd::Answered, "")]);
    chat.run([kept(2), ended(TurnEnd::Failed, "No service.")]);
    assert_eq!(chat.first.returned(), ["Three"]);
    assert_eq!(second.returned(), ["Other"]);
    assert_eq!(chat.run([]).0.message.text, "Prompt");
}

#[test]
fn a_stop_returns_what_waits_and_what_is_sent_after_it_still_runs() {
    let mut chat = Chat::new();
    let mut second = Screen::join(&mut chat.state);
    let [_, _, third] = ["One", "Two", "Three"].map(|message| chat.send(typed(message)));
    let (_, stop) = chat.run([kept(1)]);
    chat.state.unqueue(third, second.id);
    chat.state.stop();
    assert!(stop.is_cancelled());
    chat.send(typed("Instead"));
    chat.emit([ended(TurnEnd::Interrupted, "Interrupted.")]);
    assert_eq!(chat.first.returned(), ["Two"]);
    assert_eq!(second.returned(), ["Three"]);
    assert_eq!(chat.run([]).0.message.text, "Instead");
}

#[test]
fn a_message_that_is_sent_again_runs_once_and_is_handed_back_to_a_sender_who_was_away() {
    let mut chat = Chat::new();
    let send_all = |chat: &mut Chat, phone: &Screen| {
        for text in ["One", "Two"] {
            chat.state.enqueue_once(format!("id of {text}"), typed(text), phone.id);
        }
    };
    for _ in 0..2 {
        let phone = Screen::join(&mut chat.state);
        send_all(&mut chat, &phone);
    }
    assert_eq!(chat.state.queue().waiting.len(), 1);
    chat.run([kept(1), ended(TurnEnd::Failed, "No service.")]);

    let mut phone = Screen::join(&mut chat.state);
    send_all(&mut chat, &phone);
    assert_eq!(phone.returned(), ["Two"]);
    assert!(chat.requests.is_empty() && chat.first.returned().is_empty());
}
