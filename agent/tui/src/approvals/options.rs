//! The answers that a card offers, each with the key that gives it.

use helve_gate::{Detail, Offer, Proposal};

use crate::text::{Lines, Margin, Spans, span};
use crate::theme::{ACCENT, PLAIN, QUIET, SELECTED};

/// Each key is also a line that `Decision::of_typed` or the card understands.
pub(super) fn of(proposal: &Proposal) -> Vec<(String, String)> {
    let options = match (&proposal.detail, &proposal.offer) {
        (Detail::Question { choices }, _) => {
            return (1..).map(|number: u32| number.to_string()).zip(choices.clone()).collect();
        }
        (Detail::Secret, _) => Vec::new(),
        (Detail::Plan { .. }, _) => vec![("y", "Approve".into()), ("e", "Edit".into()), ("n", "Set aside".into())],
        (_, None) => vec![("y", "Yes".into()), ("n", "No".into())],
        (_, Some(Offer { short_scope, can_edit, .. })) => {
            let mut options = vec![
                ("y", "Yes, once".to_owned()),
                ("c", format!("Yes, {short_scope}")),
                ("a", "Always here".to_owned()),
                ("n", "No".to_owned()),
            ];
            options.extend(can_edit.then(|| ("e", "Edit rule".to_owned())));
            options
        }
    };
    options.into_iter().map(|(key, label)| (key.to_owned(), label)).collect()
}

/// `rule` is the user's own, if they have edited the offered one.
pub(super) fn lines(proposal: &Proposal, rule: Option<&str>, selected: Option<usize>, width: usize) -> Lines {
    let option = |(index, (key, label)): (usize, (String, String))| {
        let mark = if selected == Some(index) { SELECTED } else { PLAIN };
        (span(key, ACCENT.bold().patch(mark)), label, mark)
    };
    let options = of(proposal).into_iter().enumerate().map(option);
    if let Detail::Question { .. } | Detail::Secret = proposal.detail {
        let row = |(key, label, mark)| {
            Margin { first: vec![key, span(". ", ACCENT)], rest: vec![span("   ", PLAIN)] }
                .wrap(&[span(label, mark)], width)
        };
        return options.flat_map(row).collect();
    }
    let mut lines = Lines::new();
    if let Some(offer) = &proposal.offer {
        let shown = offer.in_words(rule, "");
        let parts = [span("c, a: ", QUIET), span(shown, PLAIN.bold()), span(format!("  {}", offer.meaning), QUIET)];
        lines.extend(Margin::default().wrap(&parts, width));
    }
    // A line breaks only between options, as their own spaces are non-breaking.
    let row: Spans = options
        .flat_map(|(key, label, mark)| {
            [key, span(format!(" {label}").replace(' ', "\u{a0}"), mark), span("   ", PLAIN)]
        })
        .collect();
    let mut row = Margin::default().wrap(&row[..row.len().saturating_sub(1)], width);
    for span in row.iter_mut().flat_map(|line| &mut line.spans) {
        span.content = span.content.replace('\u{a0}', " ").into();
    }
    [lines, row].concat()
}
