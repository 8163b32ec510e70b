//! One run of a program under a debugger.

mod follow;
mod stops;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use helve_gate::{Call, ToolError};
use helve_process::Clipped;
use helve_syntax::Function;
use helve_workspace::Workspace;
use parking_lot::Mutex;
use tokio::sync::{Notify, OnceCell, watch};

use crate::backend::{Backend, Origin, Process};
use crate::breakpoints::Breakpoints;
use crate::expression::Syntax;
use crate::frame::{Frame, ParsedFiles};
use crate::link::{ENDED, Link, LinkError, ask};
use crate::protocol::{Disconnect, Motion, Pause, Resume, SetExceptionBreakpoints, StoppedEvent, Threads, Variable};

const OUTPUT_BYTES: usize = 1500;
const MAX_STEPS_IN_LINE: u32 = 8;
const DISCONNECT_TIME: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) enum State {
    Running,
    Stopped(Arc<Stop>),
    /// With the exit status, if the debugger tells it.
    Ended(Option<i64>),
}

pub(crate) struct Stop {
    pub(crate) event: StoppedEvent,
    pub(crate) frames: Vec<Frame>,
    /// Why a breakpoint's condition could not be evaluated.
    pub(crate) condition_error: Option<String>,
    pub(crate) was_reported: AtomicBool,
    /// Kept, so that every report of this stop marks the same changes.
    pub(crate) locals: OnceCell<String>,
}

impl Stop {
    /// Whether a step has ended here, with nothing else coming first.
    pub(crate) fn is_step(&self) -> bool {
        self.event.reason == "step"
    }

    pub(crate) fn is_pause_outside_users_code(&self) -> bool {
        self.event.reason == "pause" && !self.frames.iter().any(|frame| frame.is_users)
    }

    /// The innermost frame of the user's own code, or else the innermost of all.
    pub(crate) fn focus(&self) -> Option<&Frame> {
        self.frames.iter().find(|frame| frame.is_users).or(self.frames.first())
    }
}

pub(crate) struct Session {
    pub(crate) name: String,
    pub(crate) origin: Origin,
    pub(crate) link: Arc<dyn Link>,
    pub(crate) breakpoints: Arc<Breakpoints>,
    /// The locals that each function had when it was last reported.
    pub(crate) last_locals: Mutex<HashMap<String, Vec<Variable>>>,
    pub(crate) last_thread: Mutex<Option<i64>>,
    /// What it stops on, if Helve has set that.
    pub(crate) exceptions: OnceLock<SetExceptionBreakpoints>,
    /// The chat that has started or joined it.
    pub(crate) chat: Option<Arc<str>>,
    /// What the sandbox forbids its program.
    pub(crate) limits: Option<String>,
    started: SystemTime,
    workspace: Workspace,
    parsed: Mutex<ParsedFiles>,
    state: watch::Sender<State>,
    initialized: Notify,
    is_stepping: AtomicBool,
    line_step: Mutex<Option<LineStep>>,
    output: Mutex<Clipped>,
    process: Mutex<Option<Process>>,
}

/// JavaScript steps by statement, so it can take several steps to leave a line.
struct LineStep {
    line: usize,
    depth: usize,
    steps_left: u32,
}

impl Session {
    pub(crate) fn follow(name: &str, backend: Backend, breakpoints: &Arc<Breakpoints>, call: &Call) -> Arc<Self> {
        let session = Arc::new(Self {
            name: name.to_owned(),
            origin: backend.origin,
            link: backend.link,
            breakpoints: Arc::clone(breakpoints),
            last_locals: Mutex::default(),
            last_thread: Mutex::default(),
            started: SystemTime::now(),
            exceptions: OnceLock::new(),
            chat: call.chat().cloned(),
            workspace: call.workspace().clone(),
            parsed: Mutex::default(),
            state: watch::Sender::new(State::Running),
            initialized: Notify::new(),
            is_stepping: false.into(),
            line_step: Mutex::default(),
            output: Clipped::keeping(OUTPUT_BYTES).into(),
            limits: backend.process.as_ref().and_then(|process| process.launcher.limits()),
            process: backend.process.into(),
        });
        tokio::spawn(Arc::clone(&session).handle_events(backend.events));
        session
    }

    pub(crate) fn state(&self) -> State {
        self.state.borrow().clone()
    }

    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.state(), State::Ended(_))
    }

    /// Whether the program may be running other lines than `file` has now.
    pub(crate) fn predates(&self, file: &std::path::Path) -> bool {
        file.metadata()
            .and_then(|found| found.modified())
            .is_ok_and(|saved| (self.started..SystemTime::now()).contains(&saved))
    }

    /// What the source says of the functions around a frame's line, innermost first.
    pub(crate) fn functions_at(&self, frame: &Frame) -> Vec<Function> {
        let parsed = self.parsed.lock();
        let declarations = parsed.get(&frame.file).and_then(Option::as_ref).filter(|_| !self.predates(&frame.file));
        declarations.map(|found| found.functions_at(frame.line, frame.column)).unwrap_or_default()
    }

    /// What the program has printed since this was last asked.
    pub(crate) fn take_output(&self) -> String {
        std::mem::replace(&mut *self.output.lock(), Clipped::keeping(OUTPUT_BYTES)).into_text()
    }

    pub(crate) fn stop(&self) -> Result<Arc<Stop>, ToolError> {
        let problem = match self.state() {
            State::Stopped(stop) => return Ok(stop),
            State::Running => {
                "The program is running.\nUse pause_execution, or wait for a stop with continue_execution."
            }
            State::Ended(_) => "The program has ended.\nAdd a breakpoint, and use restart_debug_session.",
        };
        Err(ToolError::Failed(problem.to_owned()))
    }

    pub(crate) async fn until_initialized(&self) {
        self.initialized.notified().await;
    }

    pub(crate) async fn until_not_running(&self) {
        let _ = self.state.subscribe().wait_for(|state| !matches!(state, State::Running)).await;
    }

    pub(crate) async fn until_ended(&self) {
        let _ = self.state.subscribe().wait_for(|state| matches!(state, State::Ended(_))).await;
    }

    /// The request is sent only once, however long the answer takes.
    pub(crate) async fn resume(&self, stop: Arc<Stop>, motion: Motion) -> Result<(), LinkError> {
        let is_that_stop = |state: &State| matches!(state, State::Stopped(current) if Arc::ptr_eq(current, &stop));
        if !self.change_state(is_that_stop, State::Running) {
            return Ok(());
        }
        self.is_stepping.store(motion != Motion::Continue, Ordering::Relaxed);
        let top =
            stop.frames.first().filter(|top| motion == Motion::StepOver && Syntax::of(&top.file) == Syntax::JavaScript);
        *self.line_step.lock() =
            top.map(|top| LineStep { line: top.line, depth: stop.frames.len(), steps_left: MAX_STEPS_IN_LINE });
        match ask(&*self.link, Resume { motion, thread_id: stop.event.thread_id }).await {
            // A short program may end before its debugger has answered.
            Err(LinkError::Refused(message)) if message == ENDED => Ok(()),
            Err(refusal @ LinkError::Refused(_))
                if self.change_state(|state| matches!(state, State::Running), State::Stopped(stop)) =>
            {
                Err(refusal)
            }
            _ => Ok(()),
        }
    }

    pub(crate) async fn pause(&self) -> Result<(), LinkError> {
        self.is_stepping.store(true, Ordering::Relaxed);
        let thread_id = ask(&*self.link, Threads {}).await?.threads.first().map_or(1, |thread| thread.id);
        ask(&*self.link, Pause { thread_id }).await
    }

    /// Ends the program, or only disconnects if the user started it.
    pub(crate) async fn end(&self) {
        if !self.has_ended() {
            self.disconnect(Some(self.origin != Origin::Joined)).await;
        }
        self.abandon(None);
    }

    async fn disconnect(&self, terminate_debuggee: Option<bool>) {
        let _ = tokio::time::timeout(DISCONNECT_TIME, ask(&*self.link, Disconnect { terminate_debuggee })).await;
    }

    pub(crate) fn abandon(&self, status: Option<i64>) {
        self.process.lock().take();
        self.change_state(|state| !matches!(state, State::Ended(_)), State::Ended(status));
    }

    fn change_state(&self, is_expected: impl Fn(&State) -> bool, next: State) -> bool {
        self.state.send_if_modified(|state| is_expected(state).then(|| *state = next).is_some())
    }
}
