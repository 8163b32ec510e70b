//! A background command's changes. They are recorded piece by piece, each piece with the turn that was the latest.

use std::sync::Arc;

use helve_process::Trace;
use helve_workspace::TurnId;
use parking_lot::Mutex;

use super::{Share, Watch};
use crate::{CommandChanges, Observer};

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
    /// looks only if it `is_due`. It blocks.
    pub(crate) fn go_on(&mut self, next: &Period, is_due: bool) -> CommandChanges {
        if is_due || self.period != *next {
            self.watch = self.record().and_then(|watch| Watch::begin(watch.context));
        }
        let is_same_turn = matches!(&self.period, Period::During(turn) if Some(turn) == next.turn());
        self.period = next.clone();
        Some(std::mem::take(&mut self.unreported)).filter(|_| is_same_turn).unwrap_or_default()
    }

    /// The command has ended. It blocks.
    pub(crate) fn end(&mut self) {
        self.record();
    }

    /// Returns the watch, unless it cannot work in this workspace.
    fn record(&mut self) -> Option<Watch> {
        let watch = self.watch.take()?;
        let Some(turn) = self.period.turn() else { return Some(watch) };
        let share = Share {
            is_only_certain: matches!(self.period, Period::After(_)),
            recorded: watch.context.undo.as_ref()?.results_of(turn).unwrap_or_default(),
        };
        let trace = self.trace.lock().since(watch.began);
        let (changes, gap) = watch.end_with(&share, &trace, turn);
        self.unreported.extend(changes);
        self.observer.iter().zip(gap).for_each(|(observer, gap)| observer.notice(&gap));
        watch.before.is_ok().then_some(watch)
    }
}
