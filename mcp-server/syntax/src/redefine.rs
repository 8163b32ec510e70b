//! Puts the functions and values of a piece of code in place of those of the same names in a file.

use std::ops::Range;
use std::path::Path;

use crate::items::{Item, ItemKind, end_of_preamble, items};

/// The class that a lone method is put in, to be parsed.
const WRAPPER: &str = "_";

/// `None` if nothing would change. An item is replaced only if `may_change`, and if its name leaves no doubt. It keeps
/// its comments and its docstring. Of the rest of `code`, only imports and what the new items use are added.
pub fn redefine(path: &Path, text: &str, code: &str, may_change: impl Fn(&Item) -> bool) -> Option<String> {
    let existing = items(path, text);
    let (code, offered) = read_piece(path, code);
    let mut replaced: Vec<(&Item, String)> = Vec::new();
    for new in &offered {
        if let Some(old) = counterpart(new, &existing).filter(|old| may_change(old)) {
            replaced.retain(|(earlier, _)| earlier.bytes != old.bytes);
            replaced.push((old, replacement((text, old), (&code, new))));
        }
    }
    replaced.retain(|(old, new)| text[old.bytes.clone()] != *new);
    let (first, _) = replaced.first()?;

    let mut used: String = replaced.iter().flat_map(|(_, new)| [new, "\n"]).collect();
    let mut unknown: Vec<&Item> =
        offered.iter().filter(|new| existing.iter().all(|old| old.name != new.name)).collect();
    let mut helpers = Vec::new();
    while let Some(index) = unknown.iter().position(|new| words(&used).any(|word| word == new.name)) {
        let helper = unknown.remove(index);
        used.extend([&code[helper.bytes.clone()], "\n"]);
        helpers.push(helper);
    }
    let is_new_import =
        |new: &&Item| new.kind == ItemKind::Import && !has_import(text, &existing, code[new.bytes.clone()].trim());
    helpers.extend(offered.iter().filter(is_new_import));
    helpers.sort_by_key(|helper| helper.bytes.start);

    let preamble = end_of_preamble(path, text);
    let additions = helpers.into_iter().map(|helper| {
        if helper.owner.is_some() && first.owner.is_some() {
            let indent = indent_at(text, first.bytes.start);
            (first.bytes.end..first.bytes.end, format!("\n\n{indent}{}", indented(&code, helper.bytes.clone(), indent)))
        } else {
            let gap = if helper.kind == ItemKind::Function { "\n" } else { "" };
            (preamble..preamble, format!("{gap}{}\n{gap}", indented(&code, helper.bytes.clone(), "").trim_end()))
        }
    });
    let mut edits: Vec<_> =
        additions.chain(replaced.iter().map(|(old, new)| (old.bytes.clone(), new.clone()))).collect();
    edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    let mut text = text.to_owned();
    for (bytes, new) in edits.into_iter().rev() {
        text.replace_range(bytes, &new);
    }
    Some(text)
}

/// The names and numbers in `text`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !(character.is_alphanumeric() || "_$".contains(character)))
        .filter(|word| !word.is_empty())
}

/// The whole items of a piece of code, with the text that their ranges are in.
fn read_piece(path: &Path, code: &str) -> (String, Vec<Item>) {
    let whole_in = |code: &str| items(path, code).into_iter().filter(|item| !item.has_error).collect::<Vec<_>>();
    let found = whole_in(code);
    if !found.is_empty() {
        return (code.to_owned(), found);
    }
    // In JavaScript, a method means nothing outside a class.
    let wrapped = format!("class {WRAPPER} {{\n{code}\n}}");
    let found = whole_in(&wrapped);
    (wrapped, found)
}

fn has_import(text: &str, existing: &[Item], wanted: &str) -> bool {
    let is_same = |line: &str| {
        let rest = line.trim_start().strip_prefix(wanted).map(str::trim_end);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([',', ';']) || rest.starts_with(" #"))
    };
    // Go and JavaScript refuse a name that is imported twice, and can import several at once.
    let is_part_of = |old: &Item| words(wanted).all(|word| words(&text[old.bytes.clone()]).any(|own| own == word));
    let mut imports = existing.iter().filter(|old| old.kind == ItemKind::Import);
    text.lines().any(is_same) || (wanted.contains(['"', '\'', '\n']) && imports.any(is_part_of))
}

fn counterpart<'a>(new: &Item, existing: &'a [Item]) -> Option<&'a Item> {
    let mut namesakes: Vec<&Item> =
        existing.iter().filter(|old| old.kind != ItemKind::Import && old.name == new.name).collect();
    if namesakes.len() > 1 {
        namesakes.retain(|old| old.owner == new.owner);
    } else if new.owner.as_deref().is_some_and(|owner| owner != WRAPPER) {
        // Such as the `__init__` of a new class.
        namesakes.retain(|old| old.owner.is_none() || old.owner == new.owner);
    }
    // A value of a function's name is an example of its use, or an export.
    let [only] = namesakes[..] else { return None };
    (only.kind == new.kind).then_some(only)
}

fn replacement((text, old): (&str, &Item), (code, new): (&str, &Item)) -> String {
    let indent = indent_at(text, old.bytes.start);
    let piece = |bytes: Range<usize>| indented(code, bytes, indent);
    let mut whole = piece(new.bytes.clone());
    if let Some((docstring, body)) = old.docstring.clone().zip(new.body.clone()) {
        let head = piece(new.bytes.start..body.start);
        let rest = match &new.docstring {
            Some(own) => whole[piece(new.bytes.start..own.end).len()..].to_owned(),
            None => format!("\n{}{}", indent_at(&head, head.len()), &whole[head.len()..]),
        };
        if head.trim_end_matches([' ', '\t']).ends_with('\n') {
            whole = format!("{head}{}{rest}", &text[docstring]);
        }
    }
    whole
}

/// The text at `bytes`, with its later lines moved as if its first had `indent`.
fn indented(text: &str, bytes: Range<usize>, indent: &str) -> String {
    let own = indent_at(text, bytes.start);
    let mut lines = text[bytes].split('\n');
    let first = lines.next().unwrap_or_default().to_owned();
    let moved = |line: &str| match line.strip_prefix(own) {
        Some(rest) if !line.is_empty() => format!("\n{indent}{rest}"),
        _ => format!("\n{line}"),
    };
    first + &lines.map(moved).collect::<String>()
}

fn indent_at(text: &str, at: usize) -> &str {
    let line = &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..at];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(path: &str, text: &str, code: &str, expected: Option<&str>) {
        assert_eq!(redefine(Path::new(path), text, code, |_| true).as_deref(), expected);
    }

    #[test]
    fn a_function_is_replaced_by_its_name_in_each_language() {
        for (path, before, function, after) in [
            ("a.py", "@cached\n", "def f(a):\n    return 1", "\n\nprint(f(1))\n"),
            ("a.js", "// One.\nexport ", "const f = (a) => 1;", "\nlet b;\n"),
            ("a.js", "", "exports.f = function () { return 1; };", "\n"),
            ("a.ts", "export ", "function f(a: number) {\n  return 1;\n}", "\n"),
            ("a.rs", "/// One.\n#[inline]\n", "pub fn f() -> u8 {\n    1\n}", "\nfn g() {}\n"),
            ("a.go", "package a\n\n", "func (c Cart) F() int {\n\treturn 1\n}", "\n"),
            ("A.java", "class A {\n", "int f() { return 1; }", "\n}\n"),
            ("a.c", "#include <a.h>\n", "char *f(void) {\n  return 1;\n}", "\n"),
            ("a.py", "", "LIMIT = 1", "\n"),
        ] {
            let new = function.replace('1', "2");
            check(path, &format!("{before}{function}{after}"), &new, Some(&format!("{before}{new}{after}")));
            check(path, &format!("{before}{function}{after}"), function, None);
        }
    }

    #[test]
    fn a_method_keeps_its_place_its_docstring_and_the_rest_of_its_class() {
        let class = |body: &str| {
            format!("class A:\n    def f(self):\n        \"\"\"One.\"\"\"\n{body}\n\n    def g(self):\n        pass\n")
        };
        let new = class("        a = 2\n\n        return a");
        for code in [
            "def f(self):\n    a = 2\n\n    return a\n",
            "    def f(self):\n        '''Other.'''\n        a = 2\n\n        return a\n",
            "class A:\n    def f(self):\n        a = 2\n\n        return a\n",
        ] {
            check("a.py", &class("        return 1"), code, Some(&new));
        }
        check(
            "a.js",
            "class A {\n  f() {\n    a;\n  }\n}\n",
            "f() {\n  b;\n}",
            Some("class A {\n  f() {\n    b;\n  }\n}\n"),
        );
    }

    #[test]
    fn imports_and_helpers_come_along_and_examples_do_not() {
        check(
            "a.py",
            "'''Sums.'''\nimport os\ndef f():\n    return 1\n",
            "import os\nimport math\nN = 2\ndef g():\n    return N\ndef f():\n    return g()\nresult = f()\nprint(result)\n",
            Some("'''Sums.'''\nimport os\nimport math\nN = 2\n\ndef g():\n    return N\n\ndef f():\n    return g()\n"),
        );
    }

    #[test]
    fn nothing_is_guessed() {
        let twice = "class A:\n    def f(self): 1\nclass B:\n    def f(self): 1\n";
        check("a.py", twice, "def f(self): 2", None);
        check("a.py", twice, "class B:\n    def f(self): 2", Some(&format!("{}2\n", &twice[..twice.len() - 2])));
        check("a.py", "class A:\n    def __init__(self): 1\n", "class B:\n    def __init__(self): 2", None);
        check("a.js", "function f() {}\n", "function f() { if (", None);
        check("a.js", "function f() {}\n", "const f = require('./a.js');", None);
    }

    #[test]
    fn an_import_is_added_exactly_if_it_is_missing() {
        let python = |imports: &str, value| format!("{imports}def f():\n    return {value}\n");
        let both = python("import requests\nimport re\n", 2);
        check("a.py", &python("import requests\n", 1), &python("import re\n", 2), Some(&both));
        for (path, own, wanted, function) in [
            ("a.go", "package a\nimport (\n\"fmt\"\n\"os\"\n)", "import \"fmt\"", "func f() int { return 1 }"),
            ("a.js", "import { a, b } from 'x';", "import { a } from 'x';", "function f() { return 1; }"),
        ] {
            let new = function.replace('1', "2");
            check(
                path,
                &format!("{own}\n{function}\n"),
                &format!("{wanted}\n{new}\n"),
                Some(&format!("{own}\n{new}\n")),
            );
        }
    }

    #[test]
    fn a_name_at_the_end_of_a_helper_comes_along() {
        let code = "def g(): return LIMIT\ndef h(): return 1\nLIMIT = 3\ndef f(): return g() + h()\n";
        assert!(redefine(Path::new("a.py"), "def f(): return 0\n", code, |_| true).unwrap().contains("LIMIT = 3"));
    }
}
