//! A file keeps its ACL and extended attributes through every change.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::support::{Project, WRITES};

/// The owner and user 1234 may read and write, and the group may not.
fn acl() -> Vec<u8> {
    let entries: [(u16, u16, u32); 5] = [(1, 6, !0), (2, 6, 1234), (4, 0, !0), (0x10, 6, !0), (0x20, 0, !0)];
    let entry = |(tag, rights, who): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &who.to_le_bytes()].concat()
    };
    2_u32.to_le_bytes().into_iter().chain(entries.into_iter().flat_map(entry)).collect()
}

fn attributes(project: &Project, path: &str) -> (u32, BTreeMap<std::ffi::OsString, Option<Vec<u8>>>) {
    let file = project.path(path);
    let extended = xattr::list(&file).unwrap().map(|name| (name.clone(), xattr::get(&file, name).unwrap()));
    (file.metadata().unwrap().mode(), extended.collect())
}

#[test]
fn they_survive_an_edit_a_move_and_the_undoing_of_a_deletion() {
    let project = Project::new(&[("a", "kiwi\n")]);
    xattr::set(project.path("a"), "system.posix_acl_access", &acl()).unwrap();
    xattr::set(project.path("a"), "user.label", b"mine").unwrap();
    let original = attributes(&project, "a");

    project.call("edit_file", &json!({ "path": "a", "old_text": "kiwi", "new_text": "plum" }), WRITES).exits(0);
    assert_eq!(attributes(&project, "a"), original);
    project.call("move_file", &json!({ "path": "a", "new_path": "b" }), WRITES).exits(0);
    assert_eq!(attributes(&project, "b"), original);
    project.call("delete_file", &json!({ "path": "b" }), WRITES).exits(0);
    project.helve(&["undo"]).exits(0);
    assert_eq!((attributes(&project, "b"), project.read("b").as_str()), (original, "plum\n"));
}

#[test]
fn a_file_does_not_gain_its_folders_default_acl() {
    let project = Project::new(&[("a", "kiwi\n")]);
    xattr::set(project.path(""), "system.posix_acl_default", &acl()).unwrap();
    let original = attributes(&project, "a");
    project.call("write_file", &json!({ "path": "a", "content": "plum\n" }), WRITES).exits(0);
    assert_eq!(attributes(&project, "a"), original);
}
