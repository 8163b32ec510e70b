//! A call's `glob`, as people and models mean it.

use std::path::Path;
use std::sync::LazyLock;

use helve_gate::ToolError;
use helve_workspace::{ConfinedPath, real_path};
use ignore::overrides::{Override, OverrideBuilder};
use regex::{Captures, Regex};

#[derive(Default)]
pub(super) struct Globs(Vec<Override>);

impl Globs {
    /// A glob with a slash may be meant from the searched folder or from the root, so both are tried.
    pub(super) fn new(glob: &str, start: &ConfinedPath) -> Result<Self, ToolError> {
        let absolute = start.absolute();
        let root = start.root();
        let globs = [root, &absolute].map(|base| OverrideBuilder::new(base).add(from_root(glob, root))?.build());
        globs.into_iter().collect::<Result<_, _>>().map(Self).map_err(|error| {
            ToolError::Failed(format!(
                "The pattern of files is wrong: {error}.\nWrite `glob` like *.rs or src/**/*.ts."
            ))
        })
    }

    pub(super) fn exclude(&self, path: &Path, is_folder: bool) -> bool {
        let excludes = |glob: &Override| glob.matched(path, is_folder).is_ignore();
        match self.0.first() {
            Some(glob) if glob.num_whitelists() > 0 => self.0.iter().all(excludes),
            _ => self.0.iter().any(excludes),
        }
    }

    pub(super) fn select_folder(&self, path: &Path) -> bool {
        self.0.iter().any(|glob| glob.matched(path, true).is_whitelist())
    }
}

/// The folder below `start` that `glob` spells out before its first wildcard.
pub(super) fn folder_named(glob: &str, start: &ConfinedPath) -> Option<ConfinedPath> {
    let absolute = start.absolute();
    let root = start.root();
    let (folder, _) = from_root(glob, root).split(['*', '?', '[', '{', '!']).next()?.rsplit_once('/')?;
    let candidates = [&absolute, root].map(|base| base.join(folder.trim_start_matches('/')));
    start.found(
        candidates.iter().find(|path| path.starts_with(&absolute) && path.is_dir() && real_path(path) == **path)?,
    )
}

/// Web frameworks name routes like `[locale]`. Brackets that stand so in one of `names` are no class of characters.
pub(super) fn with_literal_brackets(glob: &str, names: &[String]) -> String {
    static BRACKETS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\?\[+[^\]]*\]+").expect("a valid pattern"));
    let escape = |found: &Captures<'_>| match &found[0] {
        part if names.iter().any(|name| name.contains(part)) => part.replace('[', r"\[").replace(']', r"\]"),
        class => class.to_owned(),
    };
    BRACKETS.replace_all(glob, escape).into_owned()
}

fn from_root<'a>(glob: &'a str, root: &Path) -> &'a str {
    let prefixes = [".", &root.to_string_lossy()];
    prefixes.iter().find_map(|prefix| glob.strip_prefix(prefix).filter(|rest| rest.starts_with('/'))).unwrap_or(glob)
}
