//! Random work by a chat, an MCP client in another process and the person, against a model of what undo must do: the
//! bytes come back, or the file is left as it is and named.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use helve_evals::{Reply, ScriptedModel};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::mcp::{Client, serve};
use crate::support::{ALLOW_ALL, Project, call_of};

const FILES: [&str; 4] = ["f0", "f1", "f2", "sub/f3"];

type Files = BTreeMap<&'static str, Option<String>>;

struct Write {
    turn: usize,
    file: &'static str,
    before: Option<String>,
    after: Option<String>,
}

/// What has really happened, found by looking at the folder after each step.
struct Model {
    root: PathBuf,
    files: Files,
    /// Oldest first, without those that are undone.
    writes: Vec<Write>,
    turns: usize,
}

impl Model {
    fn new_turn(&mut self) -> usize {
        self.turns += 1;
        self.turns
    }

    /// With no `turn`, the changes are the person's.
    fn look(&mut self, turn: Option<usize>) {
        for (file, after) in read(&self.root) {
            let before = self.files.insert(file, after.clone()).unwrap();
            self.writes.extend(turn.filter(|_| before != after).map(|turn| Write { turn, file, before, after }));
        }
    }

    #[track_caller]
    fn check_undo(&mut self, turns: &[usize], said: &str) {
        let is_undone = |write: &Write| turns.contains(&write.turn);
        let mut expected = self.files.clone();
        for file in self.writes.iter().filter(|write| is_undone(write)).map(|write| write.file).collect::<BTreeSet<_>>()
        {
            let first = self.writes.iter().position(|write| is_undone(write) && write.file == file).unwrap();
            let original = self.writes[first].before.clone();
            let own = self.writes.iter().rev().filter(|write| is_undone(write) && write.file == file);
            let reached =
                own.fold(&self.files[file], |held, write| if *held == write.after { &write.before } else { held });
            if self.files[file] == original {
                continue;
            }
            if *reached == original {
                expected.insert(file, original);
                // The later writes of others have gone with it.
                let mut indices = 0..;
                self.writes.retain(|write| indices.next() < Some(first) || write.file != file);
            } else {
                assert!(said.contains(&format!("Kept {file},")), "{file} is not named in: {said}");
            }
        }
        self.writes.retain(|write| !is_undone(write));
        self.look(None);
        assert_eq!(self.files, expected, "{said}");
    }
}

fn read(root: &Path) -> Files {
    FILES.into_iter().map(|file| (file, fs::read_to_string(root.join(file)).ok())).collect()
}

/// Some fail, as a move of a file that is not there does.
fn any_call(dice: &mut fastrand::Rng) -> (&'static str, Value) {
    let [file, other] = [(); 2].map(|()| FILES[dice.usize(..FILES.len())]);
    let text = format!("text {}\n", dice.u64(..));
    match dice.u8(..6) {
        0 => ("write_file", json!({ "path": file, "content": text })),
        1 => ("edit_file", json!({ "path": file, "old_text": "text ", "new_text": format!("text {}", dice.u32(..)) })),
        2 => ("move_file", json!({ "path": file, "new_path": other })),
        3 => ("delete_file", json!({ "path": file })),
        4 => ("run_command", json!({ "command": format!("printf '{text}' > {file}") })),
        _ => ("run_command", json!({ "command": format!("mv {file} {other}") })),
    }
}

fn play(seed: u64) {
    let mut dice = fastrand::Rng::with_seed(seed);
    let project = Project::new(&[("f0", "text 0\n"), ("f1", "text 1\n"), ("sub/kept", "")]);
    let root = project.path("");
    let model = Arc::new(Mutex::new(Model { files: read(&root), root, writes: Vec::new(), turns: 0 }));
    let (_server, url) = serve(project.command(&["mcp", "--no-auth"]).args(ALLOW_ALL));
    let clients_call = |dice: &mut fastrand::Rng| {
        let ((tool, arguments), url, model) = (any_call(dice), url.clone(), Arc::clone(&model));
        move || {
            // A blocking client cannot run on the scripted service's own thread.
            std::thread::spawn(move || Client::stateless(&url).call(tool, &arguments)).join().unwrap();
            let mut model = model.lock();
            let turn = model.new_turn();
            model.look(Some(turn));
        }
    };
    project.run(&ScriptedModel::start(["Hello."]), &[]).exits(0);
    let mut messages = vec![0];
    for _ in 0..25 {
        let number = dice.usize(..messages.len()) + 1;
        match dice.u8(..9) {
            0..3 => {
                let turn = model.lock().new_turn();
                let [first, second] = [(); 2].map(|()| any_call(&mut dice)).map(|(tool, input)| call_of(tool, &input));
                let (between, shared) = (clients_call(&mut dice), Arc::clone(&model));
                let second = Reply::text(second).on_request(move || {
                    shared.lock().look(Some(turn));
                    between();
                });
                let service = ScriptedModel::start([first.into(), second, "Done.".into()]);
                project.run(&service, &["--continue", ALLOW_ALL[0], ALLOW_ALL[1]]).exits(0);
                model.lock().look(Some(turn));
                messages.push(turn);
            }
            3 => clients_call(&mut dice)(),
            4 => {
                project.write(FILES[dice.usize(..FILES.len())], format!("text mine {}\n", dice.u64(..)));
                model.lock().look(None);
            }
            5 | 6 => {
                let latest = model.lock().writes.last().map(|write| write.turn);
                model.lock().check_undo(latest.as_slice(), &project.helve(&["undo", "--keep"]).exits(0).stdout);
            }
            7 if number > 1 => {
                let said = project.helve(&["run", "-c", &format!("/rewind {number} --keep")]).exits(0).stdout;
                model.lock().check_undo(&messages.split_off(number - 1), &said);
            }
            _ => {
                let said = project.helve(&["run", "-c", &format!("/undo {number} --keep")]).exits(0).stdout;
                model.lock().check_undo(&messages[number - 1..number], &said);
            }
        }
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_bytes_come_back_or_the_file_is_left_and_named_using_bubblewrap() {
    (1..=4).for_each(play);
}
