//! Rust's tests stand in the product's own files, which a fix must be free to change. So each is known by its own text.

use std::collections::{BTreeMap, BTreeSet};

use helve_workspace::{ConfinedPath, Digest, MIB};

/// The digest of each of the `tests` that is in one of `files`. Blank space does not count.
pub(crate) fn inline_tests(tests: &BTreeSet<String>, files: &[ConfinedPath]) -> BTreeMap<String, Digest> {
    let function =
        |test: &'_ String| test.rsplit("::").next().unwrap_or_default().trim_end_matches(" - should panic").to_owned();
    let functions: BTreeSet<String> = tests.iter().map(function).collect();
    let mut bodies: BTreeMap<String, String> = BTreeMap::new();
    for file in files.iter().filter(|_| !functions.is_empty()) {
        let bytes = file.read(16 * MIB).unwrap_or_default();
        let source = String::from_utf8_lossy(&bytes);
        if !functions.iter().any(|name| source.contains(&format!("fn {name}"))) {
            continue;
        }
        for item in helve_syntax::items(file.relative(), &source) {
            if functions.contains(&item.name) && source[item.lead..item.bytes.start].contains("test") {
                bodies.entry(item.name).or_default().extend(source[item.bytes].split_whitespace());
            }
        }
    }
    tests.iter().filter_map(|test| Some((test.clone(), Digest::of(bodies.get(&function(test))?)))).collect()
}
