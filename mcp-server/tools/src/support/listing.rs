//! Fits a list of results into its room, and says where the rest are.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use helve_wording::count;

pub(crate) const MAX_ENTRIES: usize = 2000;
/// The part of the room that is kept for notes on what was skipped.
const NOTE_BYTES: usize = 200;
const MAX_PLACES: usize = 12;
const MAX_PLACES_BYTES: usize = 1200;

/// How many of `rows` to show. `is_all` says that they are all there is.
///
/// A list that must be cut gets half of the room, since the caller will most likely ask again more narrowly.
pub(crate) fn fitting<'a>(rows: impl ExactSizeIterator<Item = &'a str>, is_all: bool, room: Option<usize>) -> usize {
    let Some(room) = room else { return rows.len() };
    let room = room.saturating_sub(NOTE_BYTES);
    let mut size = 0;
    let mut within_half = 0;
    let total = rows.len();
    for row in rows {
        size += row.len() + 1;
        within_half += usize::from(size <= room / 2);
    }
    if is_all && size <= room { total } else { within_half }
}

/// The first of `paths`, and a note on any others.
pub(crate) fn paths(mut paths: Vec<String>, room: Option<usize>) -> Vec<String> {
    let shown = fitting(paths.iter().take(MAX_ENTRIES).map(String::as_str), paths.len() <= MAX_ENTRIES, room);
    let rest = paths.split_off(shown);
    if !rest.is_empty() {
        let places: Vec<_> = rest.iter().map(|path| (path.as_str(), 1)).collect();
        paths.push(format!(
            "[{} not shown, in {}. Give a narrower `path` or `glob`.]",
            count(rest.len(), "more path", "more paths"),
            largest(folders(&places), room)
        ));
    }
    paths
}

/// Sums up paths with their numbers of matches: the files with the most and, if there are many files, their folders.
pub(crate) fn whereabouts(files: &[(&str, usize)], room: Option<usize>) -> String {
    if files.len() <= MAX_PLACES {
        return largest(files.to_vec(), room);
    }
    let room = room.map(|room| room / 2);
    format!("{}. By folder: {}", largest(files.to_vec(), room), largest(folders(files), room))
}

/// Adds up by folder, as deep as gives few enough to list.
fn folders<'a>(files: &[(&'a str, usize)]) -> Vec<(&'a str, usize)> {
    let at_depth = |depth: usize| {
        let mut sums = BTreeMap::new();
        for (path, number) in files {
            let end = path.trim_end_matches('/').match_indices('/').take(depth).last();
            *sums.entry(end.map_or("./", |(slash, _)| &path[..=slash])).or_default() += number;
        }
        sums.into_iter().collect::<Vec<_>>()
    };
    let deepest = files.iter().map(|(path, _)| path.matches('/').count()).max().unwrap_or_default();
    let mut chosen = at_depth(1);
    for deeper in (2..=deepest).map(at_depth) {
        // One folder that holds everything tells nothing.
        if deeper.len() > MAX_PLACES && chosen.len() > 1 {
            break;
        }
        chosen = deeper;
    }
    chosen
}

/// As in "a.rs (12), b.rs (3), 5 others".
fn largest(mut places: Vec<(&str, usize)>, room: Option<usize>) -> String {
    places.sort_by_key(|(_, number)| Reverse(*number));
    let room = room.map_or(MAX_PLACES_BYTES, |room| MAX_PLACES_BYTES.min(room / 3));
    let mut size = 0;
    let named = places.iter().take(MAX_PLACES).map(|(place, number)| format!("{place} ({number})"));
    let mut named: Vec<String> = named
        .take_while(|place| {
            let is_first = size == 0;
            size += place.len() + 2;
            is_first || size <= room
        })
        .collect();
    if places.len() > named.len() {
        named.push(count(places.len() - named.len(), "other", "others"));
    }
    named.join(", ")
}
