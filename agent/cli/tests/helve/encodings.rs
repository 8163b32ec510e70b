//! Files that are not UTF-8.

use encoding_rs::{Encoding, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::{Project, WRITES};

fn saved_as(encoding: &'static Encoding, text: &str) -> Project {
    let project = Project::new(&[]);
    project.write("a", encoding.encode(text).0);
    project
}

fn bytes(project: &Project, path: &str) -> Vec<u8> {
    std::fs::read(project.path(path)).unwrap()
}

#[test]
fn a_read_says_that_it_guesses_and_can_be_corrected() {
    let project = saved_as(WINDOWS_1252, &"Widget,£7.99\n".repeat(30));
    project.call("read_file", &json!({ "path": "a" }), &[]).exits(0).prints("which is a guess").prints("`encoding`");
    let named = json!({ "path": "a", "encoding": "windows-1252" });
    project.call("read_file", &named, &[]).exits(0).prints("£7.99").never_says("guess");
    project.call("read_file", &json!({ "path": "a", "encoding": "ansi" }), &[]).exits(1).prints("WHATWG label");
}

#[test]
fn on_a_guess_a_new_character_needs_the_encodings_name() {
    let text = "// 在庫の数\nint count = 1;\n";
    let project = saved_as(SHIFT_JIS, text);
    let mut edit = json!({ "path": "a", "old_text": "= 1;", "new_text": "= 1; // 価格" });
    project.call("edit_file", &edit, WRITES).exits(1).prints("only a guess").prints("`encoding`");
    project.call("write_file", &json!({ "path": "a", "content": "価格" }), WRITES).exits(1).prints("only a guess");
    assert_eq!(bytes(&project, "a"), *SHIFT_JIS.encode(text).0);

    edit["encoding"] = "shift_jis".into();
    project.call("edit_file", &edit, WRITES).exits(0);
    project.call("edit_file", &json!({ "path": "a", "old_text": "count", "new_text": "n" }), WRITES).exits(0);
    assert_eq!(bytes(&project, "a"), *SHIFT_JIS.encode("// 在庫の数\nint n = 1; // 価格\n").0);
    project.call("write_file", &json!({ "path": "new", "content": "£", "encoding": "latin1" }), WRITES).exits(0);
    assert_eq!(bytes(&project, "new"), [0xA3]);
}

#[test]
fn legacy_text_is_found_and_read_however_late_in_a_file_it_comes() {
    let text = "INSERT INTO t VALUES (1);\n".repeat(50_000) + "-- Возвращает количество товаров на складе\n";
    let project = saved_as(WINDOWS_1251, &text);
    project.call("read_file", &json!({ "path": "a", "start_line": 50_001 }), &[]).prints("количество").prints("guess");
    for pattern in ["товаров", r"^-- \w{10} ", "-- .+ .. ......$"] {
        project.call("search", &json!({ "pattern": pattern }), &[]).prints("a:50001:-- Возвращает");
    }
}

#[test]
fn the_prompt_leaves_the_argument_out() {
    let model = ScriptedModel::start(["Hello."]);
    Project::new(&[]).run(&model, &[]).exits(0);
    assert!(!model.requests()[0].system_message().contains("encoding"));
}
