/// `text` with its fenced and inline code overwritten by spaces. Every offset stays where it was.
pub(super) fn blank_code(text: &str) -> String {
    let mut prose = String::with_capacity(text.len());
    let mut fence: Option<&str> = None;
    for line in text.split_inclusive('\n') {
        let trimmed = line.trim();
        let marks = ['`', '~'].map(|mark| &trimmed[..trimmed.len() - trimmed.trim_start_matches(mark).len()]);
        let marks = marks.into_iter().find(|marks| marks.len() >= 3);
        match (fence, marks) {
            (Some(opener), _) => fence = fence.filter(|_| marks != Some(trimmed) || !trimmed.starts_with(opener)),
            (None, Some(marks)) if !trimmed[marks.len()..].contains('`') => fence = Some(marks),
            (None, _) => {
                blank_spans(line, &mut prose);
                continue;
            }
        }
        prose.extend(std::iter::repeat_n(' ', line.len()));
    }
    prose
}

/// A run of backticks opens a span only if an equal run closes it.
fn blank_spans(mut line: &str, prose: &mut String) {
    while let Some(start) = line.find('`') {
        let (before, rest) = line.split_at(start);
        let ticks = rest.len() - rest.trim_start_matches('`').len();
        let inside = &rest[ticks..];
        let is_whole_run = |at: usize| !inside[..at].ends_with('`') && !inside[at + ticks..].starts_with('`');
        let closer = inside.match_indices(&rest[..ticks]).map(|(at, _)| at).find(|&at| is_whole_run(at));
        let length = closer.map_or(ticks, |at| at + 2 * ticks);
        prose.push_str(before);
        prose.extend(std::iter::repeat_n(' ', length));
        line = &rest[length..];
    }
    prose.push_str(line);
}
