//! Models write "rest of file unchanged" in place of text, and the file then loses that text.

use std::collections::HashSet;

/// Longer lines are real text.
const MAX_LINE_BYTES: usize = 160;
const COMMENT_OPENERS: [&str; 11] = ["//", "#", "/*", "{/*", "<!--", "--", ";", "%", "*", "(", "["];
const ELLIPSES: [&str; 2] = ["...", "…"];
/// Words for the part that is left out.
const PARTS: [&str; 8] = ["rest", "remaining", "remainder", "existing", "previous", "original", "other", "everything"];
/// Words for what it is a part of.
const WHOLES: [&str; 12] = [
    "file",
    "code",
    "content",
    "contents",
    "class",
    "function",
    "functions",
    "methods",
    "imports",
    "implementation",
    "lines",
    "else",
];
/// Words that say it was left out.
const FATES: [&str; 7] = ["unchanged", "same", "omitted", "here", "remains", "truncated", "elided"];

/// A warning, if `diff` adds a line that seems to stand for text that was left out.
pub(crate) fn warning(diff: &str) -> Option<String> {
    let marked = |mark| diff.lines().skip(2).filter_map(move |line| line.strip_prefix(mark)).map(str::trim);
    let moved: HashSet<&str> = marked('-').filter(|line| is_placeholder(line)).collect();
    let line = marked('+').find(|line| is_placeholder(line) && !moved.contains(line))?;
    Some(format!("The line `{line}` looks like a placeholder for text that was left out. It is written as it is."))
}

fn is_placeholder(line: &str) -> bool {
    let is_set_apart = COMMENT_OPENERS.iter().chain(&ELLIPSES).any(|opener| line.starts_with(opener));
    if line.len() > MAX_LINE_BYTES {
        return false;
    }
    let lower = line.to_lowercase();
    if !is_set_apart {
        return lower.starts_with("rest of") && lower.contains("unchanged");
    }
    let words: Vec<&str> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let has = |list: &[&str]| words.iter().any(|word| list.contains(word));
    let trails_off = ELLIPSES.iter().any(|dots| line.contains(dots));
    let is_only_a_name = words.len() <= 4 && words.starts_with(&["rest", "of"]);
    let signs = [has(&PARTS) && has(&WHOLES), has(&FATES), trails_off || is_only_a_name];
    let is_short = words.len() <= 10;
    (is_short && signs.into_iter().filter(|&sign| sign).count() >= 2)
        || ["for brevity", "same as before"].iter().any(|phrase| lower.contains(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn adding(line: &str) -> Option<String> {
        warning(&format!("--- a\n+++ a\n@@ -1 +1 @@\n-old\n+    {line}\n"))
    }

    #[test]
    fn placeholders_are_noticed() {
        for line in [
            "// ... rest of file unchanged ...",
            "# rest of the code",
            "/* ... existing code ... */",
            "<!-- Rest of the content remains the same -->",
            "... (unchanged)",
            "[other methods omitted]",
            "-- tests left out for brevity",
            "# Your existing imports here",
            "Rest of file unchanged",
        ] {
            assert!(adding(line).is_some_and(|warning| warning.contains(line)), "{line}");
        }
    }

    #[test]
    fn ordinary_lines_are_not() {
        for line in [
            "...",
            "const { first, ...rest } = code;",
            "// The rest of the file is parsed lazily.",
            "# Returns the input unchanged.",
            "// Loading...",
            "* Other functions call this one.",
        ] {
            assert_eq!(adding(line), None, "{line}");
        }
    }

    #[test]
    fn a_line_that_only_moved_is_not() {
        assert_eq!(warning("--- a\n+++ a\n@@ -1 +1 @@\n-// rest of file\n+  // rest of file\n"), None);
    }
}
