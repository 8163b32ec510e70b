use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// Quick work shows no spinner at all.
const DELAY: Duration = Duration::from_millis(300);

/// One line on stderr that says what is being waited for.
#[derive(Default)]
pub(super) struct Spinner {
    activity: Option<(String, Instant)>,
    /// Dropping it erases the line.
    bar: Option<ProgressBar>,
}

impl Spinner {
    pub(super) fn start(&mut self, label: &str) {
        if self.activity.as_ref().is_none_or(|(current, _)| current != label) {
            self.activity = Some((label.to_owned(), Instant::now()));
        }
    }

    pub(super) fn stop(&mut self) {
        *self = Self::default();
    }

    pub(super) fn is_due(&self) -> bool {
        self.activity.as_ref().is_some_and(|(_, since)| self.bar.is_some() || since.elapsed() >= DELAY)
    }

    pub(super) fn draw(&mut self) {
        let Some((label, since)) = &self.activity else { return };
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner:.dim} {wide_msg:.dim}").expect("the template is valid");
            ProgressBar::new_spinner().with_style(style.tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ "))
        });
        bar.set_message(format!("{}… {} s", helve_gate::printable(label), since.elapsed().as_secs()));
        bar.tick();
    }

    pub(super) fn erase(&mut self) {
        self.bar = None;
    }
}
