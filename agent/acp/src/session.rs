//! The task that stands between one conversation and the editor.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use agent_client_protocol::v1::schema::StopReason;
use anyhow::{Result, anyhow};
use futures::future::BoxFuture;
use helve_conversation::{Command, Conversation, EventKind, Journal, TurnEnd, UserMessage};
use helve_gate::{Decision, JobHandle, Proposal};
use helve_host::{AgentEnvironment, Host};
use tokio::sync::{mpsc, oneshot};
use tokio::task::{AbortHandle, JoinHandle, JoinSet};

/// How one kind of editor is shown a conversation.
pub(crate) trait View: Send + 'static {
    /// The editor now knows of the session.
    fn introduce(&mut self, _host: &Host) {}
    /// The conversation has changed the agent by itself.
    fn show_options(&mut self, _environment: &Arc<AgentEnvironment>) {}
    fn replay(&mut self, events: Vec<EventKind>);
    fn show(&mut self, event: EventKind);
    /// Dropping the future withdraws the question.
    fn ask(&mut self, proposal: Arc<Proposal>) -> BoxFuture<'static, Decision>;
    /// The answer to the prompt whose turn has failed.
    fn failure(&self, message: &str) -> Result<StopReason>;
}

type Reply = oneshot::Sender<Result<StopReason>>;

enum Order {
    Prompt(UserMessage, Reply),
    Cancel,
    Introduce(Box<Host>),
}

pub(crate) struct Session {
    pub(crate) environment: Arc<AgentEnvironment>,
    orders: mpsc::UnboundedSender<Order>,
    task: JoinHandle<()>,
}

impl Session {
    pub(crate) fn start(environment: AgentEnvironment, journal: Journal, view: Box<dyn View>) -> Self {
        let (environment, (orders, inbox)) = (Arc::new(environment), mpsc::unbounded_channel());
        let relay = Relay {
            conversation: Conversation::start(Arc::clone(&environment) as _, journal),
            environment: Arc::clone(&environment),
            view,
            running: None,
            waiting: VecDeque::new(),
            answers: JoinSet::new(),
            questions: HashMap::new(),
        };
        Self { environment, orders, task: tokio::spawn(relay.run(inbox)) }
    }

    /// It waits its turn behind earlier ones.
    pub(crate) fn prompt(&self, message: UserMessage) -> impl Future<Output = Result<StopReason>> + use<> {
        let (reply, ended) = oneshot::channel();
        let _ = self.orders.send(Order::Prompt(message, reply));
        async {
            ended.await.unwrap_or_else(|_| Err(anyhow!("The agent failed through a bug in Helve. Please report it.")))
        }
    }

    pub(crate) fn cancel(&self) {
        let _ = self.orders.send(Order::Cancel);
    }

    pub(crate) fn introduce(&self) {
        let _ = self.orders.send(Order::Introduce(Box::new(self.environment.host().clone())));
    }

    pub(crate) async fn close(self) {
        drop(self.orders);
        let _ = self.task.await;
    }
}

struct Relay {
    conversation: Conversation,
    environment: Arc<AgentEnvironment>,
    view: Box<dyn View>,
    running: Option<Reply>,
    /// Kept here and not in the conversation, so that each turn's end belongs to a known prompt.
    waiting: VecDeque<(UserMessage, Reply)>,
    answers: JoinSet<Command>,
    questions: HashMap<JobHandle, AbortHandle>,
}

impl Relay {
    async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Order>) {
        loop {
            tokio::select! {
                order = inbox.recv() => match order {
                    Some(Order::Prompt(message, reply)) => self.waiting.push_back((message, reply)),
                    Some(Order::Cancel) => self.cancel(),
                    Some(Order::Introduce(host)) => self.view.introduce(&host),
                    None => break,
                },
                event = self.conversation.next_event() => match event {
                    Some(event) => self.follow(event.kind),
                    None => return,
                },
                Some(Ok(answer)) = self.answers.join_next() => self.conversation.send(answer),
            }
            if self.running.is_none()
                && let Some((message, reply)) = self.waiting.pop_front()
            {
                self.running = Some(reply);
                self.conversation.send(Command::Send(message));
            }
        }
        self.cancel();
        self.answers.abort_all();
        self.conversation.close().await;
        self.running.map(|reply| reply.send(Ok(StopReason::Cancelled)));
    }

    fn cancel(&mut self) {
        self.conversation.send(Command::Stop);
        self.waiting.drain(..).for_each(|(_, reply)| drop(reply.send(Ok(StopReason::Cancelled))));
    }

    fn follow(&mut self, event: EventKind) {
        match event {
            EventKind::ApprovalRequested { proposal } => {
                let (job, decision) = (proposal.job.clone(), self.view.ask(proposal));
                self.questions.insert(job.clone(), self.answers.spawn(async { Command::Decide(job, decision.await) }));
            }
            EventKind::ApprovalClosed { job } => self.questions.remove(&job).iter().for_each(AbortHandle::abort),
            EventKind::TurnEnded { end, ref message, .. } => {
                let reason = match end {
                    TurnEnd::Answered | TurnEnd::BadReplies | TurnEnd::RepeatedCall | TurnEnd::Blocked => {
                        Ok(StopReason::EndTurn)
                    }
                    TurnEnd::Interrupted => Ok(StopReason::Cancelled),
                    TurnEnd::StepLimit => Ok(StopReason::MaxTurnRequests),
                    TurnEnd::TokenBudget | TurnEnd::ContextLimit => Ok(StopReason::MaxTokens),
                    TurnEnd::Failed | TurnEnd::KeyRefused => self.view.failure(message),
                };
                self.view.show(event);
                self.running.take().map(|reply| reply.send(reason));
            }
            EventKind::AgentChanged { .. } => {
                self.view.show_options(&self.environment);
                self.view.show(event);
            }
            event => self.view.show(event),
        }
    }
}
