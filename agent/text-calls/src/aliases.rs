//! What other agents call the same arguments. Only a name with one meaning is here: `timeout` is not, as
//! it is in milliseconds in some agents and in seconds in others.

const ARGUMENTS: &[(&str, &[&str])] = &[
    ("path", &["file", "file_path", "file_name", "target_file", "absolute_path", "old_path", "source"]),
    ("path", &["dir", "dir_path", "directory", "folder"]),
    ("new_path", &["destination"]),
    ("content", &["contents", "text", "file_text", "file_content"]),
    ("old_text", &["old", "old_string", "old_str", "old_content", "old_code", "old_name", "old_value", "find"]),
    ("new_text", &["new", "new_string", "new_str", "new_content", "new_code", "new_name", "new_value", "replacement"]),
    ("pattern", &["regex", "query"]),
    // A tool's own `pattern` comes first.
    ("glob", &["include", "file_pattern", "glob_pattern", "pattern"]),
    ("context", &["context_lines"]),
    ("files_only", &["files_with_matches"]),
    ("ignore_case", &["case_insensitive"]),
    ("command", &["cmd"]),
    ("name", &["skill", "skill_name"]),
    ("choices", &["options"]),
];

/// Whether a tag of this name is far more likely to be an argument of a call than other markup.
pub(crate) fn is_typical_argument(written: &str) -> bool {
    let names = ["path", "file", "file_path", "pattern", "glob", "query", "command", "cmd", "url", "prompt", "todos"];
    is_any_of(written, names.into_iter())
}

pub(crate) fn is_argument(written: &str, name: &str) -> bool {
    let aliases = ARGUMENTS.iter().filter(|(meant, _)| *meant == name).flat_map(|(_, aliases)| *aliases);
    is_any_of(written, aliases.copied().chain([name]))
}

pub(crate) fn is_any_of<'a>(written: &str, mut names: impl Iterator<Item = &'a str>) -> bool {
    names.any(|name| letters(name).eq(letters(written)))
}

/// `readFile`, `ReadFile`, `read.file` and `read-file` are all `read_file`.
fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(|byte| !b"_-.".contains(byte)).map(|byte| byte.to_ascii_lowercase())
}
