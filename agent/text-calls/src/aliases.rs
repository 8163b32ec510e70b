//! What other agents call the same tools and arguments. Only a name with one meaning is here: `timeout` is not, as
//! it is in milliseconds in some agents and in seconds in others.

const TOOLS: &[(&str, &[&str])] = &[
    ("read_file", &["read", "view", "view_file", "open_file", "read_text_file", "get_file", "cat"]),
    ("write_file", &["write", "write_to_file", "create_file", "save_file"]),
    ("edit_file", &["edit", "replace", "str_replace", "search_replace", "replace_in_file", "replace_string_in_file"]),
    ("list_files", &["ls", "list", "list_dir", "list_directory"]),
    ("search", &["grep", "grep_search", "search_files", "search_file_content"]),
    ("move_file", &["rename_file"]),
    ("delete_file", &["remove_file"]),
    ("run_command", &["bash", "shell", "execute_command", "exec_command", "run_shell_command", "run_terminal_cmd"]),
    ("load_skill", &["skill", "use_skill", "activate_skill"]),
    ("ask_user", &["ask_question", "ask_followup_question"]),
];

const ARGUMENTS: &[(&str, &[&str])] = &[
    ("path", &["file", "file_path", "file_name", "target_file", "absolute_path", "old_path", "source"]),
    ("path", &["dir", "dir_path", "directory", "folder"]),
    ("new_path", &["destination"]),
    ("content", &["contents", "text", "file_text", "file_content"]),
    ("old_text", &["old", "old_string", "old_str", "old_content", "old_code", "old_name", "old_value", "find"]),
    ("new_text", &["new", "new_string", "new_str", "new_content", "new_code", "new_name", "new_value", "replacement"]),
    ("pattern", &["regex", "query"]),
    ("glob", &["include", "file_pattern"]),
    ("command", &["cmd"]),
    ("name", &["skill", "skill_name"]),
    ("choices", &["options"]),
];

pub(crate) fn is_tool(written: &str, name: &str) -> bool {
    is_alias(TOOLS, written, name)
}

pub(crate) fn is_argument(written: &str, name: &str) -> bool {
    is_alias(ARGUMENTS, written, name)
}

fn is_alias(table: &[(&str, &[&str])], written: &str, name: &str) -> bool {
    let aliases = table.iter().filter(|(meant, _)| *meant == name).flat_map(|(_, aliases)| *aliases);
    aliases.chain([&name]).any(|alias| letters(alias).eq(letters(written)))
}

/// `readFile`, `ReadFile` and `read-file` are all `read_file`.
fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
}
