//! How a turn's account looks.

use helve_conversation::ChangedFile;
use helve_session::{Text, Tone};
use ratatui::style::Style;

use crate::text::{Spans, span};
use crate::theme::{BAD, CAUTION, GOOD, PLAIN, QUIET, STRONG};

pub(crate) fn rows(changed: &[ChangedFile], notes: &[Text], is_undone: impl Fn(&String) -> bool) -> Vec<Spans> {
    let file = |ChangedFile { path, kind, added, removed }: &ChangedFile| {
        let path = span(path, if is_undone(path) { QUIET.crossed_out() } else { PLAIN });
        let mut row = vec![span(kind.verb(), STRONG), span(" ", PLAIN), path];
        if added + removed > 0 {
            row.extend([span(format!("  +{added}"), GOOD), span(format!(" −{removed}"), BAD)]);
        }
        row
    };
    changed.iter().map(file).chain(notes.iter().map(|note| vec![span(&note.text, style_of(note.tone))])).collect()
}

pub(crate) fn style_of(tone: Tone) -> Style {
    match tone {
        Tone::Info => QUIET,
        Tone::Success => GOOD,
        Tone::Warning => CAUTION,
        Tone::Error => BAD,
    }
}
