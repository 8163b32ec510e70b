//! Chooses what to take out of the model's context, in three stages. Nothing here asks a model or records anything.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use helve_gate::Hints;
use helve_providers::ContextSize;
use helve_text_calls::{render_answer, result_text};
use helve_wording::{clip, ends};

use crate::items::{CallInfo, Item, ItemKind, latest_step};
use crate::memory::Memory;
use crate::window::{limit_of, summary_chars};

/// A reply whose calls are longer than this carries file text.
const LONG_CALLS_BYTES: usize = 600;
const KEPT_PROSE_CHARS: usize = 300;
/// A line that saves less than this is not worth the loss.
const LEAST_SAVING: u64 = 40;
/// Even a result that is cut must be able to say what went wrong.
const LEAST_RESULT_CHARS: usize = 300;
const LEAST_SUMMARY_CHARS: u64 = 200;
/// What stays is sent again uncached, so even a large window is cut down to this.
const MAX_TARGET_TOKENS: u64 = 24_000;

/// Sizes of all items together, in characters.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    /// What to aim for.
    pub(crate) target: u64,
    /// Above this the window would soon be full again, so a summary is worth its cost.
    pub(crate) crowded: u64,
    /// The most that can be sent.
    pub(crate) limit: u64,
    pub(crate) summary: u64,
    /// The user's messages of earlier turns stay word for word while all that stays is within this.
    pub(crate) staying: u64,
}

impl Budget {
    /// `extra_chars` are to follow the items.
    pub(crate) fn of(memory: &Memory, extra_chars: u64, window: ContextSize) -> Self {
        let for_items = |chars: u64| chars.saturating_sub(memory.opening_chars() + extra_chars);
        Self {
            target: for_items(memory.share_of(window, 40)).min(memory.calibration.chars_for(MAX_TARGET_TOKENS)),
            crowded: for_items(memory.share_of(window, 70)),
            limit: for_items(memory.calibration.chars_for(limit_of(window.tokens))),
            summary: summary_chars(window),
            staying: for_items(memory.share_of(window, 60)).saturating_sub(summary_chars(window)),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Reduction {
    /// As they will be.
    items: Vec<Item>,
    budget: Budget,
    /// Where the user's request is. It and the user's later messages always stay.
    request: usize,
    /// Where the latest step starts. It is shortened only if all else fails.
    latest: usize,
    /// The new texts, by the item's index. An empty one removes its item.
    pub(crate) texts: BTreeMap<usize, Arc<str>>,
    /// The files that the model can no longer see in full, as its calls named them.
    pub(crate) unseen: BTreeSet<String>,
    /// The summary stands for one of the user's earlier messages too.
    pub(crate) has_dropped_words: bool,
    /// The tools among the results that do more than read.
    acting_tools: HashSet<String>,
}

impl Reduction {
    /// The first stage puts a line in place of old results, attachments and long calls: all that a later call has
    /// outdated, and then the oldest. With `is_between_turns`, every item counts as old.
    pub(crate) fn new(
        items: &[Item],
        budget: Budget,
        is_between_turns: bool,
        hints_of: impl Fn(&str) -> Hints,
    ) -> Self {
        let request = items.iter().rposition(|item| matches!(item.kind, ItemKind::User { starts_turn: true, .. }));
        let request = request.filter(|_| !is_between_turns).unwrap_or(items.len());
        let latest = latest_step(items).max(request);
        let tools = items.iter().filter_map(|item| Some(&item.call()?.tool));
        let mut reduction = Self {
            items: items.to_vec(),
            budget,
            request,
            latest,
            texts: BTreeMap::new(),
            unseen: BTreeSet::new(),
            has_dropped_words: false,
            acting_tools: tools.filter(|tool| !hints_of(tool).read_only).cloned().collect(),
        };

        let mut later_calls = HashSet::new();
        let mut later_changes = HashSet::new();
        for (index, item) in items.iter().enumerate().rev() {
            let ItemKind::Result(call) = &item.kind else { continue };
            let is_repeated = later_calls.contains(&call.label);
            if index < latest && (is_repeated || later_changes.contains(&call.subject)) {
                // After an identical call, the model still sees the file.
                reduction.shorten(index, !is_repeated);
            }
            if call.has_succeeded && !item.is_reduced {
                later_calls.insert(&call.label);
            }
            if call.has_succeeded && hints_of(&call.tool).changes_files() {
                later_changes.insert(&call.subject);
            }
        }
        reduction.shorten_until(0..latest, budget.target);
        reduction
    }

    /// The items that a summary should cover, and how long it may be. `None` if one would not help.
    pub(crate) fn summary_wanted(&self) -> Option<(usize, u64)> {
        let size = self.size();
        let mut bare = self.clone();
        bare.put_summary("");
        let is_worthwhile = size > self.budget.crowded && bare.size() + 2 * self.budget.summary <= size;
        let is_needed = size > self.budget.limit && bare.size() < size;
        let room = self.budget.limit.saturating_sub(bare.size()).max(LEAST_SUMMARY_CHARS);
        bare.budget.limit = bare.budget.limit.saturating_sub(LEAST_SUMMARY_CHARS);
        ((is_worthwhile || is_needed) && bare.make_fit()).then_some((self.latest, room.min(self.budget.summary)))
    }

    /// The second stage puts `summary` in place of all before the latest step, but for what was loaded and the user's
    /// words.
    pub(crate) fn put_summary(&mut self, summary: &str) {
        let must_stay = self.items.iter().enumerate().map(|(index, item)| match item.kind {
            _ if item.is_kept => item.size(),
            ItemKind::User { words, .. } if index >= self.request => words as u64,
            _ => 0,
        });
        let mut room_for_words = self.budget.staying.saturating_sub(must_stay.sum());
        let mut place = None;
        // The first request comes first, since later messages often only refer to it.
        for index in (0..self.latest.min(1)).chain((1..self.latest).rev()) {
            let item = &self.items[index];
            let stays = match item.kind {
                _ if item.is_kept || item.text.is_empty() => true,
                ItemKind::User { words, .. } => {
                    index >= self.request
                        || room_for_words.checked_sub(words as u64).map(|left| room_for_words = left).is_some()
                }
                _ => false,
            };
            if stays {
                self.shorten(index, true);
            } else {
                self.has_dropped_words |= matches!(item.kind, ItemKind::User { .. });
                // A result would be shortened again later, and the summary with it.
                place = place.max(Some((!matches!(item.kind, ItemKind::Result(_)), index)));
                self.unseen.extend(self.subjects(index));
                self.replace(index, "");
            }
        }
        if let Some((_, index)) = place {
            self.replace(index, summary);
        }
    }

    /// The last stage shortens the latest step, if it must. Returns whether the items now fit.
    pub(crate) fn make_fit(&mut self) -> bool {
        let limit = self.budget.limit;
        let is_result = |index: &usize| matches!(self.items[*index].kind, ItemKind::Result(_));
        let step = (self.latest..self.items.len()).filter(|index| !self.items[*index].is_kept);
        let (mut results, others): (Vec<usize>, Vec<usize>) = step.partition(is_result);
        self.shorten_until(others.into_iter(), limit);
        // From the shortest on, each gets an equal share of what is left.
        results.sort_by_key(|index| self.items[*index].chars);
        let of_results: u64 = results.iter().map(|index| self.items[*index].size()).sum();
        let mut room = limit.saturating_sub(self.size() - of_results);
        for (index, sharing) in results.iter().zip((1..=results.len() as u64).rev()) {
            if self.items[*index].size() > room / sharing {
                self.cut_middle(*index, room / sharing);
            }
            room = room.saturating_sub(self.items[*index].size());
        }
        // They may be too many even so. The first ones then stay.
        results.sort_unstable();
        self.shorten_until(results.into_iter().rev(), limit);
        // With no room at all, it is the new message that is too long.
        limit > 0 && self.size() <= limit
    }

    fn size(&self) -> u64 {
        self.items.iter().map(Item::size).sum()
    }

    fn shorten_until(&mut self, indices: impl Iterator<Item = usize>, wanted: u64) {
        let mut size = self.size();
        for index in indices {
            if size <= wanted {
                return;
            }
            size -= self.items[index].size();
            self.shorten(index, true);
            size += self.items[index].size();
        }
    }

    fn shorten(&mut self, index: usize, hides_files: bool) {
        let item = &self.items[index];
        let is_shorter = |line: &String| line.chars().count() as u64 + LEAST_SAVING <= item.chars;
        if let Some(line) = self.line_for(index).filter(|line| !item.is_kept && is_shorter(line)) {
            if hides_files {
                self.unseen.extend(self.subjects(index));
            }
            self.replace(index, &line);
        }
    }

    fn cut_middle(&mut self, index: usize, size: u64) {
        const NOTE: &str = "\n[Cut here to fit the context. Ask for less at a time.]\n";
        let Item { kind: ItemKind::Result(call), text, .. } = &self.items[index] else { return };
        let text = result_text(text);
        // Two more for the separator, and some for escaping a closing tag.
        let frame = render_answer(&call.label, NOTE).len() + 64;
        let kept = usize::try_from(size).unwrap_or(usize::MAX).saturating_sub(frame).max(LEAST_RESULT_CHARS);
        let (head, tail) = ends(text, kept);
        let cut =
            render_answer(&call.label, &if kept < text.len() { [head, NOTE, tail].concat() } else { text.into() });
        if (cut.chars().count() as u64) < self.items[index].chars {
            self.unseen.insert(call.subject.clone());
            self.replace(index, &cut);
        }
    }

    fn replace(&mut self, index: usize, text: &str) {
        let text = Arc::<str>::from(text);
        self.items[index].replace(&text);
        self.texts.insert(index, text);
    }

    /// Says what was there, and how to get it again. It is never inside a call, or models would copy it into files.
    fn line_for(&self, index: usize) -> Option<String> {
        let Item { kind, text, .. } = &self.items[index];
        match kind {
            ItemKind::Result(CallInfo { tool, label, summary, .. }) => {
                let acts = self.acting_tools.contains(tool);
                let advice = if acts { "repeat it only if that is harmless" } else { "call again to see it" };
                Some(format!("[{label}: {}. Removed to make room; {advice}.]", clip(summary, 60)))
            }
            ItemKind::Reply { prose } if text.len() > prose.len() + LONG_CALLS_BYTES => {
                let labels: Vec<&str> = self.results_of(index).map(|call| call.label.as_str()).collect();
                let calls = if labels.is_empty() { "a tool".to_owned() } else { labels.join(", ") };
                let prose = clip(prose, KEPT_PROSE_CHARS);
                let said = if prose.is_empty() { prose } else { format!("said \"{prose}\" and ") };
                Some(format!("[You {said}called {calls}. Its text was removed to make room; read the file to see it.]"))
            }
            ItemKind::User { words, attached, .. } if !attached.is_empty() => Some(format!(
                "{}\n\n[The attached {} was removed to make room; read it to see it.]",
                text.get(..*words)?,
                attached.join(", ")
            )),
            _ => None,
        }
    }

    /// The paths whose text this item may show.
    fn subjects(&self, index: usize) -> Vec<String> {
        match &self.items[index].kind {
            ItemKind::Result(call) => vec![call.subject.clone()],
            ItemKind::Reply { .. } => self.results_of(index).map(|call| call.subject.clone()).collect(),
            ItemKind::User { attached, .. } => attached.clone(),
            ItemKind::Note => Vec::new(),
        }
    }

    fn results_of(&self, reply: usize) -> impl Iterator<Item = &CallInfo> {
        let step = self.items[reply + 1..].iter().take_while(|item| !matches!(item.kind, ItemKind::Reply { .. }));
        step.filter_map(Item::call)
    }
}
