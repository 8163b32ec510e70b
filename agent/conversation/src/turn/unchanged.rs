//! A command that is run again and succeeds, such as a test suite, mostly prints what the model can already see.

use std::time::Duration;

use helve_text_calls::result_text;
use similar::{DiffTag, TextDiff};

use crate::items::Item;

/// Kept on each side of what is left out, so that a summary line and the place of each difference stay in view.
const CONTEXT_LINES: usize = 3;
const LEAST_LEFT_OUT: usize = 20;
const DIFF_TIME: Duration = Duration::from_millis(100);

/// `text` without the long passages that a result of the call `label` has too, if that is still among `items`.
pub(super) fn leave_out(text: &str, label: &str, items: &[Item]) -> Option<String> {
    let same_call = items.iter().filter(|item| !item.is_reduced && item.call().is_some_and(|call| call.label == label));
    let earlier = same_call.max_by_key(|item| item.chars)?;
    Some(without_passages_of(result_text(&earlier.text), text))
}

fn without_passages_of(earlier: &str, text: &str) -> String {
    let [old, new] = [earlier, text].map(|text| text.split('\n').collect::<Vec<_>>());
    let mut lines = Vec::new();
    for operation in TextDiff::configure().timeout(DIFF_TIME).diff_slices(&old, &new).ops() {
        let passage = &new[operation.new_range()];
        let left_out = passage.len().saturating_sub(2 * CONTEXT_LINES);
        if operation.tag() == DiffTag::Equal && left_out >= LEAST_LEFT_OUT {
            lines.push(passage[..CONTEXT_LINES].join("\n"));
            lines.push(format!("[{left_out} lines are the same as in an earlier run of this command.]"));
            lines.push(passage[CONTEXT_LINES + left_out..].join("\n"));
        } else if !passage.is_empty() {
            lines.push(passage.join("\n"));
        }
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_place_of_each_difference_stays() {
        let lines =
            |numbers: &mut dyn Iterator<Item = u32>| numbers.map(|n| n.to_string()).collect::<Vec<_>>().join("\n");
        let earlier = lines(&mut (1..=60));
        let note = |count| format!("[{count} lines are the same as in an earlier run of this command.]");
        assert_eq!(
            without_passages_of(&earlier, &lines(&mut (1..=61).filter(|n| *n != 30))),
            format!("1\n2\n3\n{}\n27\n28\n29\n31\n32\n33\n{}\n58\n59\n60\n61", note(23), note(24))
        );
        assert_eq!(without_passages_of(&earlier, &lines(&mut (1..=25))), lines(&mut (1..=25)));
    }
}
