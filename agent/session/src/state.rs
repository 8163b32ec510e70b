//! A session's queue, and which viewer is told what. Nothing here waits or does I/O.

use std::collections::VecDeque;
use std::sync::Arc;

use helve_conversation::{Action, Event, EventKind, Request, TurnEnd, UserMessage};
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use crate::protocol::{Draft, Finished, Queue, Queued, RequestId, Update};
use crate::transcript::Transcript;

const MAX_LABEL_CHARS: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ViewerId(u64);

/// What becomes of a waiting request when a turn ends without an answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AfterFailure {
    Run,
    HandBack,
}

pub(crate) struct State {
    pub(crate) transcript: Transcript,
    /// To the task that runs requests. `None` once the session is closing.
    runner: Option<UnboundedSender<(Request, CancellationToken)>>,
    viewers: Vec<(ViewerId, UnboundedSender<Update>)>,
    running: Option<Running>,
    waiting: VecDeque<Submitted>,
    /// The last request, if it failed before the conversation took it.
    pub(crate) unkept: Option<Request>,
    last_id: u64,
}

struct Submitted {
    id: RequestId,
    request: Request,
    viewer: ViewerId,
    after_failure: AfterFailure,
}

struct Running {
    submitted: Submitted,
    stop: CancellationToken,
    is_kept: bool,
    /// The messages that have joined its turn, and so end with it.
    joined: Vec<(RequestId, ViewerId)>,
}

impl State {
    pub(crate) fn new(transcript: Transcript, runner: UnboundedSender<(Request, CancellationToken)>) -> Self {
        Self {
            transcript,
            runner: Some(runner),
            viewers: Vec::new(),
            running: None,
            waiting: VecDeque::new(),
            unkept: None,
            last_id: 0,
        }
    }

    pub(crate) fn add_viewer(&mut self, updates: UnboundedSender<Update>) -> ViewerId {
        let id = ViewerId(self.next_id());
        self.viewers.push((id, updates));
        id
    }

    pub(crate) fn disconnect_viewers(&mut self) {
        self.viewers.clear();
    }

    pub(crate) fn queue(&self) -> Queue {
        let describe = |Submitted { id, request, .. }: &Submitted| Queued {
            id: *id,
            label: label_of(request),
            draft: draft_of(request),
        };
        let starting = self.running.as_ref().filter(|running| !running.is_kept);
        Queue {
            starting: starting.and_then(|running| draft_of(&running.submitted.request)),
            waiting: self.waiting.iter().map(describe).collect(),
        }
    }

    pub(crate) fn enqueue(&mut self, request: Request, viewer: ViewerId, after_failure: AfterFailure) -> RequestId {
        let id = RequestId(self.next_id());
        let is_retry = request.action == Action::Retry && self.running.is_none();
        let request = self.unkept.take_if(|unkept| is_retry && unkept.action.is_for_model()).unwrap_or(request);
        self.waiting.push_back(Submitted { id, request, viewer, after_failure });
        self.advance();
        id
    }

    /// Only the first that waits can join, so that requests keep their order.
    pub(crate) fn take_message(&mut self, can_join: &dyn Fn(&UserMessage) -> bool) -> Option<UserMessage> {
        let running = self.running.as_mut().filter(|running| !running.stop.is_cancelled())?;
        let Submitted { id, request, viewer, .. } =
            self.waiting.pop_front_if(|next| next.request.action == Action::Ask && can_join(&next.request.message))?;
        running.joined.push((id, viewer));
        self.broadcast(&Update::Queue(self.queue()));
        Some(request.message)
    }

    /// What did not fit is then tried again.
    pub(crate) fn compact(&mut self, viewer: ViewerId) {
        let is_stuck = self.running.is_none() && self.transcript.last_end() == Some(TurnEnd::ContextLimit);
        let retry = is_stuck.then(|| self.request_to_retry());
        for request in std::iter::once(Action::Compact(String::new()).into()).chain(retry) {
            self.enqueue(request, viewer, AfterFailure::HandBack);
        }
    }

    pub(crate) fn request_to_retry(&mut self) -> Request {
        self.unkept.take().unwrap_or_else(|| Action::Retry.into())
    }

    /// The message goes to `receiver`, whoever sent it.
    pub(crate) fn unqueue(&mut self, id: RequestId, receiver: ViewerId) {
        self.hand_back(|submitted| submitted.id == id, Some(receiver));
    }

    pub(crate) fn stop(&mut self) {
        self.hand_back(|_| true, None);
        if let Some(running) = &self.running {
            running.stop.cancel();
        }
    }

    pub(crate) fn close(&mut self) {
        self.runner = None;
        self.stop();
    }

    pub(crate) fn add_event(&mut self, event: &Arc<Event>) {
        if let EventKind::Rewound { number } = event.kind
            && let Some((running, draft)) = self.running.as_ref().zip(self.transcript.draft_of(number))
        {
            self.tell(running.submitted.viewer, Update::Returned(vec![draft]));
        }
        self.transcript.add(&event.kind);
        self.broadcast_transcript();
        self.broadcast(&Update::Event(Arc::clone(event)));
        match (&event.kind, &mut self.running) {
            (EventKind::MessageKept { .. }, Some(running)) => {
                running.is_kept = true;
                self.broadcast(&Update::Queue(self.queue()));
            }
            (EventKind::TurnEnded { end, message, .. }, _) => self.finish(*end, message.clone()),
            _ => {}
        }
    }

    fn finish(&mut self, end: TurnEnd, message: String) {
        let Some(Running { submitted, stop, is_kept, joined }) = self.running.take() else { return };
        let has_failed = end != TurnEnd::Answered;
        // What was sent after a stop was not meant to follow this turn's answer.
        if has_failed && !stop.is_cancelled() {
            self.hand_back(|waiting| waiting.after_failure == AfterFailure::HandBack, None);
        }
        self.unkept = (has_failed && !is_kept).then_some(submitted.request);
        let is_returned = |Request { action, .. }: &&Request| {
            *action == Action::Ask || (end == TurnEnd::ContextLimit && action.is_for_model())
        };
        let unkept = self.unkept.as_ref().filter(is_returned).and_then(draft_of);
        let finished = Finished { id: submitted.id, end, message, unkept };
        self.tell(submitted.viewer, Update::Finished(finished.clone()));
        for (id, viewer) in joined {
            self.tell(viewer, Update::Finished(Finished { id, ..finished.clone() }));
        }
        self.advance();
    }

    /// Starts the next request if none is running.
    fn advance(&mut self) {
        if let (None, Some(runner)) = (&self.running, &self.runner)
            && let Some(submitted) = self.waiting.pop_front()
        {
            let stop = CancellationToken::new();
            // If the task has panicked, the viewers' streams have ended.
            let _ = runner.send((submitted.request.clone(), stop.clone()));
            self.transcript.expect(&submitted.request.action);
            self.running = Some(Running { submitted, stop, is_kept: false, joined: Vec::new() });
            self.broadcast_transcript();
        }
        self.broadcast(&Update::Queue(self.queue()));
    }

    /// Each message goes to `receiver`, or else to the viewer that sent it.
    fn hand_back(&mut self, is_wanted: impl Fn(&Submitted) -> bool, receiver: Option<ViewerId>) {
        let taken: VecDeque<_>;
        (taken, self.waiting) = self.waiting.drain(..).partition(is_wanted);
        for (viewer, _) in &self.viewers {
            let own = taken.iter().filter(|submitted| receiver.unwrap_or(submitted.viewer) == *viewer);
            let drafts: Vec<Draft> = own.filter_map(|submitted| draft_of(&submitted.request)).collect();
            if !drafts.is_empty() {
                self.tell(*viewer, Update::Returned(drafts));
            }
        }
        for Submitted { id, viewer, .. } in taken {
            let finished = Finished { id, end: TurnEnd::Interrupted, message: String::new(), unkept: None };
            self.tell(viewer, Update::Finished(finished));
        }
        self.broadcast(&Update::Queue(self.queue()));
    }

    fn broadcast_transcript(&mut self) {
        for update in self.transcript.take_updates() {
            self.broadcast(&update);
        }
    }

    fn broadcast(&mut self, update: &Update) {
        self.viewers.retain(|(_, updates)| updates.send(update.clone()).is_ok());
    }

    fn tell(&self, viewer: ViewerId, update: Update) {
        if let Some((_, updates)) = self.viewers.iter().find(|(id, _)| *id == viewer) {
            let _ = updates.send(update);
        }
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

fn draft_of(Request { message, .. }: &Request) -> Option<Draft> {
    (!message.text.is_empty()).then(|| Draft { text: message.text.clone(), picked: message.picked.clone() })
}

fn label_of(Request { message, action }: &Request) -> String {
    let label = match action {
        _ if !message.text.is_empty() => &message.text,
        Action::Undo(_) => "Undo",
        Action::Rewind(_) => "Rewind",
        Action::Compact(_) => "Compact",
        _ => "Retry",
    };
    format!("{label:.MAX_LABEL_CHARS$}")
}
