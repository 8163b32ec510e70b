//! Small projects in which the bug is some calls away from the test, and the request does not say where.

use std::collections::BTreeMap;

use super::Bug;

/// Each has the failing command, a check that the agent never sees, and then each file after a line `-- PATH`.
const PROJECTS: [&str; 6] = [
    include_str!("../../repositories/library.txt"),
    include_str!("../../repositories/league.txt"),
    include_str!("../../repositories/stock.txt"),
    include_str!("../../repositories/pages.txt"),
    include_str!("../../repositories/settings.txt"),
    include_str!("../../repositories/cache.txt"),
];

pub(super) fn all() -> Vec<Bug> {
    (1..).zip(PROJECTS).map(|(number, project)| read(number, project)).collect()
}

fn read(number: u64, project: &str) -> Bug {
    let mut parts = project.trim_end().split("\n-- ");
    let (command, hidden_check) = parts.next().and_then(|head| head.split_once('\n')).unwrap_or_default();
    let files = parts
        .map(|part| part.split_once('\n').map_or((part, String::new()), |(path, text)| (path, format!("{text}\n"))));
    let files: BTreeMap<String, String> = files.map(|(path, text)| (path.to_owned(), text)).collect();
    Bug {
        set: "repositories",
        number,
        sources: files.keys().filter(|path| !path.contains("test")).cloned().collect(),
        files,
        place: None,
        command: command.to_owned(),
        hidden_check: Some(hidden_check.to_owned()),
    }
}
