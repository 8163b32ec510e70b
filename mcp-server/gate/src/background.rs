//! Commands that run on after their call, such as servers and watchers. They end with Helve.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use helve_process::Log;
use parking_lot::Mutex;
use regex::Regex;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::command_changes::BackgroundWatch;
use crate::execution::{Execution, Finished};
use crate::{CommandChanges, CommandReport, Period, ToolError};

const MAX_RUNNING: usize = 16;
/// The oldest of those that have ended are forgotten.
const MAX_KEPT: usize = 64;
/// A start waits for the first output, and then until there is a pause in it.
const FIRST_OUTPUT_TIME: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(700);
const LONGEST_START: Duration = Duration::from_secs(5);

/// One process's. Cheap to clone.
#[derive(Clone, Default)]
pub struct BackgroundCommands(watch::Sender<Vec<Arc<BackgroundCommand>>>);

/// What the user is shown of one that is running.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunningCommand {
    pub id: u32,
    pub command: String,
    pub is_sandboxed: bool,
}

pub struct BackgroundCommand {
    pub about: RunningCommand,
    /// Its `localhost` is not this machine's.
    pub is_offline: bool,
    log: Arc<Mutex<Log>>,
    changes: Mutex<BackgroundWatch>,
    /// Until a wait has matched.
    first_output: Mutex<String>,
    stop: CancellationToken,
    /// It also notifies of output.
    end: watch::Sender<Option<Arc<io::Result<Finished>>>>,
}

/// Records a command's last changes when it is dropped, which it is even if Helve ends first.
struct LastChanges(Arc<BackgroundCommand>);

impl Drop for LastChanges {
    fn drop(&mut self) {
        self.0.changes.lock().end();
    }
}

impl BackgroundCommands {
    /// Those that have ended too, oldest first.
    pub fn all(&self) -> Vec<Arc<BackgroundCommand>> {
        self.0.borrow().clone()
    }

    pub fn running(&self) -> Vec<RunningCommand> {
        self.0.borrow().iter().filter(|command| command.is_running()).map(|command| command.about.clone()).collect()
    }

    /// Calls `show` after each start and end, and at once if any is running.
    pub async fn follow(self, show: impl Fn(Vec<RunningCommand>)) {
        let mut changes = self.0.subscribe();
        if !self.running().is_empty() {
            changes.mark_changed();
        }
        while changes.changed().await.is_ok() {
            show(self.running());
        }
    }

    pub fn find(&self, id: u32) -> Result<Arc<BackgroundCommand>, ToolError> {
        let unknown =
            || ToolError::Failed(format!("There is no background command {id}.\nLeave out `id` to list them."));
        self.all().into_iter().find(|command| command.about.id == id).ok_or_else(unknown)
    }

    /// Makes what they have changed so far undoable, and returns what is new for the account of the turn of `next`.
    pub async fn record_changes(&self, next: Period) -> CommandChanges {
        self.enter_period(next, true).await
    }

    /// Like [`Self::record_changes`], but within one period it takes a snapshot only if `force_snapshot`.
    pub(crate) async fn enter_period(&self, next: Period, force_snapshot: bool) -> CommandChanges {
        let mut changes = CommandChanges::default();
        for command in self.all() {
            let next = next.clone();
            changes.extend(
                spawn_blocking(move || command.changes.lock().enter_period(&next, force_snapshot))
                    .await
                    .unwrap_or_default(),
            );
        }
        changes
    }

    pub(crate) fn check_room(&self) -> Result<(), ToolError> {
        let full =
            || ToolError::Failed(format!("{MAX_RUNNING} commands run in the background already. Stop one first."));
        (self.running().len() < MAX_RUNNING).then_some(()).ok_or_else(full)
    }

    pub(crate) fn add(
        &self,
        command: &str,
        is_sandboxed: bool,
        execution: Execution,
        changes: BackgroundWatch,
    ) -> Arc<BackgroundCommand> {
        let id = self.0.borrow().last().map_or(1, |last| last.about.id + 1);
        let added = Arc::new(BackgroundCommand {
            about: RunningCommand { id, command: command.to_owned(), is_sandboxed },
            is_offline: execution.is_offline(),
            log: execution.log(),
            changes: changes.into(),
            first_output: Mutex::default(),
            stop: CancellationToken::new(),
            end: watch::Sender::new(None),
        });
        self.0.send_modify(|list| {
            let surplus = (list.len() + 1).saturating_sub(MAX_KEPT);
            list.extract_if(.., |command| !command.is_running()).take(surplus).for_each(drop);
            list.push(Arc::clone(&added));
        });
        let (list, command) = (self.0.clone(), Arc::clone(&added));
        // The task owns the command, which therefore ends when the runtime does.
        tokio::spawn(async move {
            let last_changes = LastChanges(Arc::clone(&command));
            let finished = execution.run(&command.stop, |_| command.end.send_modify(|_| {})).await;
            let _ = spawn_blocking(|| drop(last_changes)).await;
            command.end.send_replace(Some(Arc::new(finished)));
            list.send_modify(|_| {});
        });
        added
    }
}

impl BackgroundCommand {
    pub fn is_running(&self) -> bool {
        self.end.borrow().is_none()
    }

    /// It ends soon after. The future waits for that.
    pub fn stop(&self) -> impl Future<Output = ()> + use<> {
        self.stop.cancel();
        let mut end = self.end.subscribe();
        async move { drop(end.wait_for(Option::is_some).await) }
    }

    pub(crate) async fn wait_for_start(&self) {
        let mut changes = self.end.subscribe();
        let settling = async {
            let mut patience = FIRST_OUTPUT_TIME;
            while self.is_running() && timeout(patience, changes.changed()).await.is_ok() {
                patience = PAUSE;
            }
        };
        let _ = timeout(LONGEST_START, settling).await;
        *self.first_output.lock() = self.log.lock().unread();
    }

    /// Returns whether `pattern` matches new output. If not, the command has ended. Until one has matched, a wait
    /// also looks at the output of the start, which may well have had the line already.
    pub async fn wait_for(&self, pattern: Option<&Regex>) -> bool {
        let mut changes = self.end.subscribe();
        let first_output = self.first_output.lock().clone();
        loop {
            let is_running = self.is_running();
            let output = first_output.clone() + &self.log.lock().unread();
            let has_matched = pattern.is_some_and(|pattern| !output.is_empty() && pattern.is_match(&output));
            if has_matched {
                self.first_output.lock().clear();
            }
            if has_matched || !is_running || changes.changed().await.is_err() {
                return has_matched;
            }
        }
    }

    fn finished(&self) -> Option<Arc<io::Result<Finished>>> {
        self.end.borrow().clone()
    }

    /// How it stands, with the output since the last report in at most `room` bytes.
    pub fn report(&self, room: usize) -> Result<CommandReport, ToolError> {
        let finished = self.finished();
        let finished = finished.as_deref().map(Result::as_ref).transpose().map_err(ToolError::not_started)?;
        let output = self.log.lock().take(room);
        Ok(CommandReport {
            background_id: Some(self.about.id),
            output,
            was_sandboxed: self.about.is_sandboxed,
            is_offline: self.is_offline,
            ..finished.map(Finished::report).unwrap_or_default()
        })
    }
}
