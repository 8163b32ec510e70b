/// `text` with its fenced and inline code overwritten by spaces. Every offset stays where it was.
pub(super) fn blank_code(text: &str) -> String {
    let mut prose = String::with_capacity(text.len());
    let (mut fence, mut paragraph): (Option<&str>, _) = (None, 0..0);
    for line in text.split_inclusive('\n') {
        // A fence may open inside a block quote or a list item.
        let content =
            line.trim_start_matches(|mark: char| " \t>-*+.)".contains(mark) || mark.is_ascii_digit()).trim_end();
        let runs = ['`', '~'].map(|mark| &content[..content.len() - content.trim_start_matches(mark).len()]);
        let marks = runs.into_iter().find(|marks| marks.len() >= 3);
        match (fence, marks) {
            (Some(opener), _) => fence = fence.filter(|_| marks != Some(content) || !content.starts_with(opener)),
            (None, Some(marks)) if !content[marks.len()..].contains('`') => fence = Some(marks),
            (None, _) if line.trim().is_empty() => {}
            (None, _) => {
                paragraph.end += line.len();
                continue;
            }
        }
        blank_spans(&text[paragraph], &mut prose);
        prose.extend(std::iter::repeat_n(' ', line.len()));
        paragraph = prose.len()..prose.len();
    }
    blank_spans(&text[paragraph], &mut prose);
    prose
}

/// A run of backticks opens a span only if an equal run closes it.
fn blank_spans(mut paragraph: &str, prose: &mut String) {
    while let Some(start) = paragraph.find('`') {
        let (before, rest) = paragraph.split_at(start);
        let ticks = rest.len() - rest.trim_start_matches('`').len();
        let inside = &rest[ticks..];
        let is_whole_run = |at: usize| !inside[..at].ends_with('`') && !inside[at + ticks..].starts_with('`');
        let closer = inside.match_indices(&rest[..ticks]).map(|(at, _)| at).find(|&at| is_whole_run(at));
        let length = closer.map_or(ticks, |at| at + 2 * ticks);
        prose.push_str(before);
        prose.extend(std::iter::repeat_n(' ', length));
        paragraph = &rest[length..];
    }
    prose.push_str(paragraph);
}
