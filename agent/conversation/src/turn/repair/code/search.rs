//! Follows names from a failure to the code behind it: first from file to file, and then from function to function.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use helve_gate::Gate;
use helve_syntax::{Item, ItemKind, is_code, items, words};
use helve_workspace::{ConfinedPath, walker};

use super::{Source, is_test, is_test_item};
use crate::mentions::files_named_in;
use crate::turn::rewriting::text_of;

const MAX_LISTED: usize = 20_000;
const MAX_READ: usize = 200;
const MAX_ITEMS: usize = 10;
/// In calls from the test.
const MAX_DISTANCE: usize = 5;
/// Such a file is imported by its folder's name.
const FOLDER_MODULES: [&str; 4] = ["__init__", "index", "lib", "mod"];
const CONSTRUCTORS: [&str; 3] = ["__init__", "constructor", "new"];

struct File {
    path: ConfinedPath,
    text: String,
    items: Vec<Item>,
    is_test: bool,
    /// The clues name it.
    is_named: bool,
}

/// The files, and the names of the items in them that matter. The nearest come first, up to `room` bytes of items.
pub(super) fn sources(gate: &Gate, clues: &str, room: usize) -> (Vec<Source>, Vec<String>) {
    let files = related_files(gate, clues);
    let named = |is_test: bool| files.iter().filter(move |file| file.is_named && file.is_test == is_test);
    let tests: String = named(true).map(|file| file.text.as_str()).collect();
    let defined: String = named(false).flat_map(|file| &file.items).flat_map(|item| [&item.name, " "]).collect();
    let mut reached = [clues, &tests, &defined].into_iter().map(|start| reach(&files, start, room));
    let reached = reached.find(|found| !found.is_empty()).unwrap_or_default();
    let mut seen = HashSet::new();
    let holders = reached.iter().map(|(file, _)| file).filter(|file| seen.insert(file.path.absolute()));
    let sources =
        holders.map(|file| Source { path: file.path.clone(), original: file.text.clone(), text: file.text.clone() });
    (sources.collect(), reached.iter().map(|(_, item)| item.name.clone()).collect())
}

/// The files that `clues` name, then those whose names are words in these, and so on.
fn related_files(gate: &Gate, clues: &str) -> Vec<File> {
    let workspace = gate.workspace();
    let Some(root) = workspace.confined_roots().next() else { return Vec::new() };
    let mut walk = walker(&root.absolute());
    walk.sort_by_file_name(Ord::cmp)
        .filter_entry(|entry| !is_installed(entry.path()) && helve_workspace::can_enter(entry));
    let listed = walk.build().flatten().take(MAX_LISTED).map(|entry| entry.path().to_owned());
    let mut unread: Vec<PathBuf> = listed.filter(|path| is_code(path)).collect();
    let named: Vec<PathBuf> = files_named_in(clues, workspace).map(|file| file.absolute()).collect();
    let mut queue: VecDeque<PathBuf> = unread.extract_if(.., |path| named.is_empty() || named.contains(path)).collect();
    let mut files = Vec::new();
    while let Some(absolute) = queue.pop_front().filter(|_| files.len() < MAX_READ) {
        let Some((text, path)) = root.found(&absolute).and_then(|path| Some((text_of(&path, gate)?, path))) else {
            continue;
        };
        let mentioned: HashSet<&str> = words(&text).collect();
        // In Go and Java, the files of one folder need no import.
        let shares_package = |other: &Path| {
            other.parent() == absolute.parent() && other.extension().is_some_and(|kind| kind == "go" || kind == "java")
        };
        let is_used =
            |other: &Path| words(module_name(other)).all(|word| mentioned.contains(word)) || shares_package(other);
        queue.extend(unread.extract_if(.., |other| is_used(other)));
        let items = items(path.relative(), &text);
        files.push(File { is_test: is_test(path.relative()), is_named: named.contains(&absolute), path, text, items });
    }
    files
}

fn is_installed(path: &Path) -> bool {
    path.ends_with("node_modules") || path.ends_with("site-packages")
}

fn module_name(path: &Path) -> &str {
    let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    let folder = path.parent().and_then(|folder| folder.file_name()?.to_str());
    folder.filter(|_| FOLDER_MODULES.contains(&stem)).unwrap_or(stem)
}

/// The items that `start` names, then those that these name, and so on, nearest first. A test leads on, but is not
/// returned.
fn reach<'f>(files: &'f [File], start: &'f str, mut room: usize) -> Vec<(&'f File, &'f Item)> {
    let all: Vec<(&File, &Item)> =
        files.iter().flat_map(|file| file.items.iter().map(move |item| (file, item))).collect();
    let mut unseen: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, (_, item)) in all.iter().enumerate().filter(|(_, (_, item))| item.kind != ItemKind::Import) {
        let class = item.owner.as_deref().filter(|_| CONSTRUCTORS.contains(&item.name.as_str()));
        unseen.entry(class.unwrap_or(&item.name)).or_default().push(index);
    }
    let is_for_tests = |(file, item): (&File, &Item)| file.is_test || is_test_item(item);
    let mut queue = BinaryHeap::new();
    let mut reached = Vec::new();
    let mut next = Some((0, start));
    while let Some((distance, text)) = next.take().filter(|_| reached.len() < MAX_ITEMS) {
        for namesakes in words(text).filter_map(|word| unseen.remove(word)) {
            for &index in &namesakes {
                // `x.get()` may well be no method of this project's, and the more there are, the less it tells.
                let doubt = usize::from(all[index].1.owner.is_some()) + 2 * (namesakes.len() - 1);
                let step = if is_for_tests(all[index]) { 0 } else { 1 + doubt };
                queue.push(Reverse((distance + step, all[index].1.bytes.len(), index)));
            }
        }
        while let Some(Reverse((distance, _, index))) = queue.pop().filter(|Reverse(entry)| entry.0 <= MAX_DISTANCE) {
            let (file, item) = all[index];
            if !is_for_tests((file, item)) {
                let Some(rest) = room.checked_sub(item.bytes.end - item.lead) else { continue };
                room = rest;
                reached.push((file, item));
            }
            let code = item.docstring.as_ref().map_or(item.bytes.start, |docstring| docstring.end)..item.bytes.end;
            next = Some((distance, &file.text[code]));
            break;
        }
    }
    reached
}
