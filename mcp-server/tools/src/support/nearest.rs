//! Finds the part of a file that a failed edit most likely meant. It is only ever shown, never edited.

use helve_wording::clip;

/// These bound the work on any file, at the cost of judging a long passage by its start.
const COMPARED_LINES: usize = 8;
const COMPARED_CHARS: usize = 200;
const MAX_COMPARISONS: usize = 200_000;
const SHOWN_LINES: usize = 40;
const MIN_SIMILARITY: f64 = 0.35;

pub(crate) struct Nearest {
    /// Counted from 1.
    pub(crate) line: usize,
    pub(crate) text: String,
    pub(crate) differs_only_in_spacing: bool,
}

pub(crate) fn nearest(text: &str, wanted: &str) -> Option<Nearest> {
    let lines: Vec<&str> = text.lines().take(MAX_COMPARISONS).collect();
    let wanted_lines: Vec<&str> = wanted.trim_matches('\n').lines().collect();
    let compared = wanted_lines.len().min(COMPARED_LINES).min(MAX_COMPARISONS / lines.len().max(1));
    let probes: Vec<&str> = wanted_lines[..compared].iter().map(|line| head(line)).collect();

    let mut best = None;
    let mut best_score = probes.iter().map(|_| MIN_SIMILARITY).sum();
    for start in 0..lines.len() {
        let score: f64 = probes.iter().zip(&lines[start..]).map(|(probe, line)| similarity(probe, head(line))).sum();
        if score > best_score {
            (best, best_score) = (Some(start), score);
        }
    }
    let start = best?;
    let passage = &lines[start..lines.len().min(start + wanted_lines.len())];
    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    Some(Nearest {
        line: start + 1,
        text: passage.iter().take(SHOWN_LINES).map(|line| clip(line, 400)).collect::<Vec<_>>().join("\n"),
        differs_only_in_spacing: squeeze(&passage.concat()).contains(&squeeze(wanted)),
    })
}

fn head(line: &str) -> &str {
    let line = line.trim();
    &line[..line.floor_char_boundary(COMPARED_CHARS)]
}

/// A passage may start or end in mid-line, so a line that holds the probe is as good as an equal one.
fn similarity(probe: &str, line: &str) -> f64 {
    if !probe.is_empty() && line.contains(probe) { 1.0 } else { strsim::sorensen_dice(probe, line) }
}
