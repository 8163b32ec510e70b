//! Decides which stops to report, and resumes after the others.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::sync::OnceCell;

use super::{LineStep, Session, State, Stop};
use crate::frame::Frame;
use crate::link::{LinkError, ask};
use crate::protocol::{Motion, Resume, StackTrace, StoppedEvent, Threads};
use crate::values::{Reader, UNDECLARED, join_lines};

const MAX_FRAMES: usize = 200;
const MAX_THREADS: usize = 256;
/// Python raises these to exit or to skip a test.
const NOT_FAULTS: [&str; 3] = ["SystemExit", "Skipped", "XFailed"];

enum Verdict {
    Resume,
    Stop(Option<String>),
}

impl Session {
    pub(super) async fn on_stop(&self, mut event: StoppedEvent) {
        // With several threads, one stop comes as several events. debugpy marks a pause as it does the extra ones.
        let is_extra = event.preserve_focus_hint && event.reason != "pause";
        if is_extra || !matches!(self.state(), State::Running) {
            return;
        }
        // To LLDB, a pause is a signal like any other.
        if event.description == "signal SIGSTOP" {
            event.reason = "pause".into();
        }
        let mut frames = self.frames_of(event.thread_id).await;
        if event.reason == "pause"
            && !frames.iter().any(|frame| frame.is_users)
            && let Some(found) = self.thread_in_users_code().await
        {
            (event.thread_id, frames) = found;
        }
        let thread_id = event.thread_id;
        let resume = |motion| Resume { motion, thread_id };
        let is_unfinished = |line_step: &LineStep| {
            event.reason == "step"
                && line_step.steps_left > 0
                && line_step.depth == frames.len()
                && frames[0].line == line_step.line
        };
        let unfinished = self.line_step.lock().take().filter(is_unfinished);
        if let Some(line_step) = unfinished {
            *self.line_step.lock() = Some(LineStep { steps_left: line_step.steps_left - 1, ..line_step });
            if ask(&*self.link, resume(Motion::StepOver)).await.is_ok() {
                return;
            }
        }
        let mut verdict = match frames.first() {
            _ if NOT_FAULTS.contains(&crate::python::exception_name(&event.text)) => Verdict::Resume,
            Some(top) if event.reason != "exception" => self.judge(top, event.reason == "breakpoint").await,
            _ => Verdict::Stop(None),
        };
        if matches!(verdict, Verdict::Resume) {
            for (thread, stack) in self.others_at(frames.first(), event.thread_id).await {
                verdict = self.judge(&stack[0], true).await;
                if !matches!(verdict, Verdict::Resume) {
                    event.thread_id = thread;
                    frames = stack;
                    break;
                }
            }
        }
        let condition_error = match verdict {
            // Resuming would lose the step.
            Verdict::Resume if self.is_stepping.load(Ordering::Relaxed) => None,
            Verdict::Resume => match ask(&*self.link, resume(Motion::Continue)).await {
                Err(LinkError::Refused(_)) => None,
                _ => return,
            },
            Verdict::Stop(condition_error) => condition_error,
        };
        let stop = Stop { event, frames, condition_error, was_reported: false.into(), locals: OnceCell::new() };
        self.change_state(|state| matches!(state, State::Running), State::Stopped(Arc::new(stop)));
    }

    async fn frames_of(&self, thread_id: i64) -> Vec<Frame> {
        let request = StackTrace { thread_id, start_frame: 0, levels: MAX_FRAMES };
        let frames = ask(&*self.link, request).await.unwrap_or_default().stack_frames;
        let named = self.breakpoints.files();
        let parsed = &mut self.parsed.lock();
        let describe = |frame| {
            let mut frame = Frame::new(frame, &self.workspace, &named, parsed);
            // The text may not be the one that runs.
            if !frame.undeclared.is_empty() && self.predates(&frame.file) {
                frame.undeclared.clear();
            }
            frame
        };
        frames.into_iter().take(MAX_FRAMES).map(describe).collect()
    }

    async fn thread_ids(&self) -> impl Iterator<Item = i64> {
        ask(&*self.link, Threads {}).await.unwrap_or_default().threads.into_iter().map(|thread| thread.id)
    }

    /// In a compiled program, several threads can reach a breakpoint in one stop.
    async fn others_at(&self, top: Option<&Frame>, thread: i64) -> Vec<(i64, Vec<Frame>)> {
        let Some(address) = top.and_then(|top| top.address.as_ref()) else { return Vec::new() };
        let mut found = Vec::new();
        for other in self.thread_ids().await.filter(|other| *other != thread).take(MAX_THREADS) {
            let frames = self.frames_of(other).await;
            if frames.first().is_some_and(|top| top.address.as_ref() == Some(address)) {
                found.push((other, frames));
            }
        }
        found
    }

    /// A pause lands on whichever thread was running, often one of the runtime's own.
    async fn thread_in_users_code(&self) -> Option<(i64, Vec<Frame>)> {
        for thread in self.thread_ids().await.take(MAX_THREADS) {
            let frames = self.frames_of(thread).await;
            if frames.iter().any(|frame| frame.is_users) {
                return Some((thread, frames));
            }
        }
        None
    }

    async fn judge(&self, top: &Frame, is_at_breakpoint: bool) -> Verdict {
        let reader = Reader::new(&*self.link, top);
        let watches = self.breakpoints.lock().trace.as_ref().map(|trace| trace.watches.clone());
        let here = self.breakpoints.lock().active().find(|point| point.is_at(&top.file, top.line)).cloned();
        let Some(mut point) = here else {
            // A trace runs past the person's own breakpoints, but not past a panic, which stops outside their code.
            let is_passed = watches.is_some() && is_at_breakpoint && top.is_users;
            return if is_passed { Verdict::Resume } else { Verdict::Stop(None) };
        };
        if let Some(watches) = watches {
            if self.breakpoints.lock().trace.as_mut().is_some_and(|trace| trace.is_repeat(top)) {
                return Verdict::Resume;
            }
            let mut values = Vec::new();
            for (_, path) in &watches {
                values.push(reader.read(path).await.map_or_else(|error| failure(&error), |variable| variable.value));
            }
            let is_full = self.breakpoints.lock().trace.as_mut().is_none_or(|trace| {
                trace.add(&values);
                trace.is_full()
            });
            return if is_full { Verdict::Stop(None) } else { Verdict::Resume };
        }

        let was_unchecked = std::mem::take(&mut point.run.is_unchecked);
        let holds = match &point.condition {
            Some((_, condition)) if point.is_evaluated_here() => reader.compare_values(condition).await,
            Some((_, condition)) if was_unchecked => reader.holds(condition).await,
            _ => Ok(true),
        };
        point.run.hits += u32::from(!matches!(holds, Ok(false)));
        point.run.was_reached = true;
        let is_early = point.hit_count.is_some_and(|count| point.run.hits < count);
        let verdict = match holds {
            Ok(holds) if !holds || is_early => Verdict::Resume,
            Ok(_) => Verdict::Stop(None),
            Err(error) => Verdict::Stop(Some(format!(
                "The condition of {point} cannot be judged here: {:.300}. Check its names, \
                 and add the breakpoint again.",
                join_lines(&error.to_string())
            ))),
        };
        point.run.has_stopped |= matches!(verdict, Verdict::Stop(_));
        if let Some(kept) = self.breakpoints.lock().own.iter_mut().find(|kept| kept.is_at(&top.file, top.line)) {
            kept.run = point.run;
        }
        if was_unchecked {
            let _ = self.breakpoints.send(&*self.link, &top.file).await;
        }
        verdict
    }
}

/// The error as a cell of a trace.
fn failure(error: &LinkError) -> String {
    let message = error.to_string();
    let kind = message.split([':', ' ']).find(|word| word.ends_with("Error"));
    let kind = message.ends_with(UNDECLARED).then_some(UNDECLARED).or(kind);
    format!("<{}>", kind.unwrap_or("unreadable"))
}
