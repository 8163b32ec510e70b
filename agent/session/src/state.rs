//! A session's queue, and which viewer is told what. Nothing here waits or does I/O.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use helve_conversation::{Action, Event, EventKind, Request, TurnEnd, UserMessage};
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use crate::event_log::EventLog;
use crate::protocol::{Draft, Finished, Queue, Queued, RequestId, Update};
use crate::transcript::Transcript;
use crate::viewers::{ViewerId, Viewers};

const MAX_LABEL_CHARS: usize = 300;
/// A sender repeats only its latest messages.
const KEPT_FATES: usize = 1000;

/// What becomes of a waiting request when a turn ends without an answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AfterFailure {
    Run,
    HandBack,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Open,
    Taken,
    HandedBack,
}

pub(crate) struct State {
    pub(crate) transcript: Transcript,
    /// To the task that runs requests. `None` once the session is closing.
    runner: Option<UnboundedSender<(Request, CancellationToken)>>,
    pub(crate) viewers: Viewers,
    pub(crate) log: Option<EventLog>,
    pub(crate) last_used: Instant,
    running: Option<Running>,
    waiting: VecDeque<Submitted>,
    /// The last request, if it failed before the conversation took it.
    pub(crate) unkept: Option<Request>,
    /// By their senders' ids, what has become of the latest messages.
    fates: VecDeque<(String, Fate)>,
    last_id: u64,
}

struct Submitted {
    id: RequestId,
    /// The sender's own id for it.
    key: Option<String>,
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
            viewers: Viewers::default(),
            log: None,
            last_used: Instant::now(),
            running: None,
            waiting: VecDeque::new(),
            unkept: None,
            fates: VecDeque::new(),
            last_id: 0,
        }
    }

    pub(crate) fn remove_viewer(&mut self, viewer: ViewerId) {
        self.hand_back(|submitted| submitted.viewer == viewer, None);
        self.viewers.remove(viewer);
    }

    pub(crate) fn queue(&self) -> Queue {
        let light = |submitted: &Submitted| Some(Draft { images: Vec::new(), ..submitted.draft()? });
        let describe = |submitted: &Submitted| Queued {
            id: submitted.id,
            label: label_of(&submitted.request),
            draft: light(submitted),
        };
        let starting = self.running.as_ref().filter(|running| !running.is_kept);
        Queue {
            starting: starting.and_then(|running| light(&running.submitted)),
            waiting: self.waiting.iter().map(describe).collect(),
        }
    }

    pub(crate) fn enqueue(&mut self, request: Request, viewer: ViewerId, after_failure: AfterFailure) -> RequestId {
        self.submit(None, request, viewer, after_failure)
    }

    pub(crate) fn enqueue_once(&mut self, key: String, request: Request, viewer: ViewerId) {
        match self.fates.iter().find(|(known, _)| *known == key) {
            Some((_, Fate::Taken)) => self.viewers.tell(viewer, Update::Taken(key)),
            Some((_, Fate::HandedBack)) => {
                self.viewers.tell(viewer, Update::Returned(draft_of(&request, Some(key)).into_iter().collect()));
            }
            // The sender is back under a new id, and that is where the message must be returned.
            Some((_, Fate::Open)) => {
                let running = self.running.iter_mut().map(|running| &mut running.submitted);
                let own =
                    self.waiting.iter_mut().chain(running).filter(|submitted| submitted.key.as_ref() == Some(&key));
                own.for_each(|submitted| submitted.viewer = viewer);
            }
            None => {
                self.fates.truncate(KEPT_FATES - 1);
                self.fates.push_front((key.clone(), Fate::Open));
                self.submit(Some(key), request, viewer, AfterFailure::HandBack);
            }
        }
    }

    fn submit(
        &mut self,
        key: Option<String>,
        request: Request,
        viewer: ViewerId,
        after_failure: AfterFailure,
    ) -> RequestId {
        self.last_used = Instant::now();
        let id = RequestId(self.next_id());
        let is_retry = request.action == Action::Retry && self.running.is_none();
        let request = self.unkept.take_if(|unkept| is_retry && unkept.action.is_for_model()).unwrap_or(request);
        self.waiting.push_back(Submitted { id, key, request, viewer, after_failure });
        self.advance();
        id
    }

    /// Only the first that waits can join, so that requests keep their order.
    pub(crate) fn take_message(&mut self, can_join: &dyn Fn(&UserMessage) -> bool) -> Option<UserMessage> {
        let running = self.running.as_mut().filter(|running| !running.stop.is_cancelled())?;
        let Submitted { id, key, request, viewer, .. } =
            self.waiting.pop_front_if(|next| next.request.action == Action::Ask && can_join(&next.request.message))?;
        running.joined.push((id, viewer));
        self.settle(key, viewer, Fate::Taken);
        self.broadcast_queue();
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

    pub(crate) fn tell_of_decision(&mut self, report: &str, decider: ViewerId) {
        if self.viewers.are_several() {
            self.transcript.add_notice(report.to_owned());
            self.broadcast_transcript();
            for other in self.viewers.ids().filter(|id| *id != decider) {
                self.viewers.tell(other, Update::Decided(report.to_owned()));
            }
        }
    }

    pub(crate) fn add_event(&mut self, event: &Arc<Event>) {
        if let Some(log) = &mut self.log {
            log.add(&event.kind);
        }
        if let (EventKind::Message { text } | EventKind::Interjection { text }, Some(running)) =
            (&event.kind, &self.running)
        {
            let sender = running.joined.last().map_or(running.submitted.viewer, |(_, viewer)| *viewer);
            for other in self.viewers.ids().filter(|id| *id != sender) {
                self.viewers.tell(other, Update::Said(text.clone()));
            }
        }
        if let EventKind::Rewound { number } = event.kind
            && let Some((running, draft)) = self.running.as_ref().zip(self.transcript.draft_of(number))
        {
            self.viewers.tell(running.submitted.viewer, Update::Returned(vec![draft]));
        }
        self.transcript.add(&event.kind);
        self.broadcast_transcript();
        self.viewers.tell_all(&Update::Event(Arc::clone(event)));
        match (&event.kind, &mut self.running) {
            (EventKind::MessageKept { .. }, Some(running)) => {
                running.is_kept = true;
                let (key, sender) = (running.submitted.key.clone(), running.submitted.viewer);
                self.settle(key, sender, Fate::Taken);
                self.broadcast_queue();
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
        // A command that succeeds, such as /permissions, leaves an unsent message to be retried.
        let is_command = !is_kept && !submitted.request.action.is_for_model();
        let unsent = self.unkept.take().filter(|earlier| is_command && earlier.action.is_for_model());
        self.unkept = if has_failed && !is_kept { Some(submitted.request) } else { unsent };
        let is_returned = |Request { action, .. }: &&Request| {
            has_failed && (*action == Action::Ask || (end == TurnEnd::ContextLimit && action.is_for_model()))
        };
        let unkept =
            self.unkept.as_ref().filter(is_returned).and_then(|request| draft_of(request, submitted.key.clone()));
        let finished = Finished { id: submitted.id, end, message, unkept };
        let fate = if finished.for_message_box().is_some() { Fate::HandedBack } else { Fate::Taken };
        self.settle(submitted.key, submitted.viewer, fate);
        self.viewers.tell(submitted.viewer, Update::Finished(finished.clone()));
        for (id, viewer) in joined {
            self.viewers.tell(viewer, Update::Finished(Finished { id, ..finished.clone() }));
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
        self.broadcast_queue();
    }

    /// Each message goes to `receiver`, or else to the viewer that sent it.
    fn hand_back(&mut self, is_wanted: impl Fn(&Submitted) -> bool, receiver: Option<ViewerId>) {
        let taken: VecDeque<_>;
        (taken, self.waiting) = self.waiting.drain(..).partition(is_wanted);
        for viewer in self.viewers.ids() {
            let own = taken.iter().filter(|submitted| receiver.unwrap_or(submitted.viewer) == viewer);
            let drafts: Vec<Draft> = own.filter_map(Submitted::draft).collect();
            if !drafts.is_empty() {
                self.viewers.tell(viewer, Update::Returned(drafts));
            }
        }
        for Submitted { id, key, viewer, .. } in taken {
            let is_for_sender = receiver.is_none_or(|receiver| receiver == viewer);
            self.settle(key, viewer, if is_for_sender { Fate::HandedBack } else { Fate::Taken });
            let finished = Finished { id, end: TurnEnd::Interrupted, message: String::new(), unkept: None };
            self.viewers.tell(viewer, Update::Finished(finished));
        }
        self.broadcast_queue();
    }

    fn settle(&mut self, key: Option<String>, sender: ViewerId, fate: Fate) {
        let Some(key) = key else { return };
        let Some((_, own)) = self.fates.iter_mut().find(|(known, own)| *known == key && *own == Fate::Open) else {
            return;
        };
        *own = fate;
        if fate == Fate::Taken {
            self.viewers.tell(sender, Update::Taken(key));
        }
    }

    fn broadcast_queue(&mut self) {
        let queue = self.queue();
        self.viewers.tell_all(&Update::Queue(queue));
    }

    fn broadcast_transcript(&mut self) {
        for update in self.transcript.take_updates() {
            self.viewers.tell_all(&update);
        }
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

impl Submitted {
    fn draft(&self) -> Option<Draft> {
        draft_of(&self.request, self.key.clone())
    }
}

fn draft_of(Request { message, .. }: &Request, id: Option<String>) -> Option<Draft> {
    let UserMessage { text, picked, images, .. } = message.clone();
    (!text.is_empty()).then_some(Draft { text, picked, images, id })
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
