//! Turns the code that a model writes in its prose into an exact edit, so that it has no old text to copy.

use helve_gate::{Gate, Place, Tool, Verdict, arguments_of};
use helve_syntax::{Item, redefine};
use helve_text_calls::ToolCall;
use helve_tools::EditFile;
use helve_workspace::{ConfinedPath, MIB, PlainText};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

/// A file's text as `edit_file` matches it. `None` unless it may be read with no question.
pub(super) fn text_of(path: &ConfinedPath, gate: &Gate) -> Option<String> {
    let place = Place { absolute: &path.absolute(), relative: path.relative() };
    let bytes = (gate.policy().reading(place) <= Verdict::Default).then(|| path.read(MIB).ok())??;
    Some(PlainText::new(&path.decode(&bytes, None).ok()?.text).as_str().to_owned())
}

/// What the code fences of `reply` make of a file. `None` if they redefine nothing in it that `may_change`.
pub(super) fn rewritten(
    path: &ConfinedPath,
    text: &str,
    reply: &str,
    may_change: impl Fn(&Item) -> bool,
) -> Option<String> {
    let mut new = text.to_owned();
    for code in fences(reply) {
        new = redefine(path.relative(), &new, &code, &may_change).unwrap_or(new);
    }
    (new != text).then_some(new)
}

pub(super) fn fences(reply: &str) -> Vec<String> {
    let mut fences: Vec<String> = Vec::new();
    let mut is_inside = false;
    for event in Parser::new(reply) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                fences.push(String::new());
                is_inside = true;
            }
            Event::End(TagEnd::CodeBlock) => is_inside = false,
            Event::Text(text) if is_inside => fences.last_mut().into_iter().for_each(|code| code.push_str(&text)),
            _ => {}
        }
    }
    fences
}

/// The edit of the fewest whole lines that turns `old` into `new`, and matches in only one place.
pub(super) fn edit_between(path: &ConfinedPath, old: &str, new: &str) -> ToolCall {
    let [old_lines, new_lines] = [old, new].map(|text| text.split('\n').collect::<Vec<_>>());
    let most = old_lines.len().min(new_lines.len()) - 1;
    let is_same = |(old, new): &(&&str, &&str)| old == new;
    let mut before = old_lines.iter().zip(&new_lines).take_while(is_same).count().min(most);
    let mut after = old_lines.iter().rev().zip(new_lines.iter().rev()).take_while(is_same).count().min(most - before);
    let [old_text, new_text] = loop {
        let texts = [&old_lines, &new_lines].map(|lines| lines[before..lines.len() - after].join("\n"));
        if before + after == 0 || (!texts[0].trim().is_empty() && old.find(&texts[0]) == old.rfind(&texts[0])) {
            break texts;
        }
        (before, after) = (before.saturating_sub(1), after.saturating_sub(1));
    };
    let arguments =
        arguments_of([("path", path.to_string().into()), ("old_text", old_text.into()), ("new_text", new_text.into())]);
    ToolCall { name: EditFile::NAME.to_owned(), arguments, is_raw: false }
}

#[cfg(test)]
mod tests {
    use helve_workspace::Workspace;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_edit_matches_once_and_gives_the_new_text(old in "[ab\n]{1,12}", new in "[ab\n]{0,12}") {
            let path = Workspace::open(&[std::env::temp_dir()]).unwrap().resolve("a").unwrap();
            let edit = edit_between(&path, &old, &new).arguments;
            let [from, to] = ["old_text", "new_text"].map(|name| edit[name].as_str().unwrap());
            prop_assert_eq!(old.find(from), old.rfind(from));
            prop_assert_eq!(old.replacen(from, to, 1), new);
        }
    }
}
