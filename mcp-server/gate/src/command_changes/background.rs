//! A background command's changes. They are recorded piece by piece, each piece with the turn that was the latest.

use std::sync::Arc;
use std::time::Duration;

use helve_process::Trace;
use helve_workspace::TurnId;
use parking_lot::Mutex;

use super::{Share, Watch};
use crate::{CommandChanges, Observer};

/// The report of a change may be this far behind the change.
const REPORT_TIME: Duration = Duration::from_millis(25);

/// It decides which turn a background command's changes are undone with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Period {
    During(TurnId),
    /// The person is at work again, so only what is surely the command's counts.
    After(TurnId),
    /// Files are being restored, and nothing is recorded.
    Undoing,
}

impl Period {
    fn turn(&self) -> Option<&TurnId> {
        match self {
            Self::During(turn) | Self::After(turn) => Some(turn),
            Self::Undoing => None,
        }
    }
}

pub(crate) struct BackgroundWatch {
    /// `None` once there is nothing more to record.
    watch: Option<Watch>,
    trace: Arc<Mutex<Trace>>,
    period: Period,
    /// What is recorded, but not yet in the turn's account.
    unreported: CommandChanges,
    observer: Option<Arc<dyn Observer>>,
}

impl BackgroundWatch {
    pub(crate) fn new(
        watch: Option<Watch>,
        trace: Arc<Mutex<Trace>>,
        turn: TurnId,
        observer: Option<Arc<dyn Observer>>,
    ) -> Self {
        Self { watch, trace, period: Period::During(turn), unreported: CommandChanges::default(), observer }
    }

    /// Records the period so far, and returns what belongs in the account of the turn of `next`. Within one period it
    /// takes a snapshot only if `force_snapshot`. It blocks.
    pub(crate) fn enter_period(&mut self, next: &Period, force_snapshot: bool) -> CommandChanges {
        if force_snapshot || self.period != *next {
            self.watch = self.record();
        }
        let is_same_turn = matches!(&self.period, Period::During(turn) if Some(turn) == next.turn());
        self.period = next.clone();
        Some(std::mem::take(&mut self.unreported)).filter(|_| is_same_turn).unwrap_or_default()
    }

    /// The command has ended. It blocks.
    pub(crate) fn end(&mut self) {
        self.record();
    }

    /// Returns a watch that begins just where this one ends, unless none can work in this workspace.
    fn record(&mut self) -> Option<Watch> {
        let watch = self.watch.take()?;
        let next = Watch::begin(watch.watcher.clone());
        if let Some(turn) = self.period.turn() {
            std::thread::sleep(REPORT_TIME);
            let share = Share {
                is_only_certain: matches!(self.period, Period::After(_)),
                recorded: watch.watcher.undo.results_of(turn).unwrap_or_default(),
            };
            let trace = self.trace.lock().since(watch.began);
            let (changes, gap) = watch.end_at(&next.before, &share, &trace, turn);
            self.unreported.extend(changes);
            self.observer.iter().zip(gap).for_each(|(observer, gap)| observer.notice(&gap));
        }
        next.before.is_ok().then_some(next)
    }
}
