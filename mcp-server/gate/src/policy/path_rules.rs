use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use helve_workspace::platform::with_slashes;
use helve_workspace::real_path;
use schemars::JsonSchema;
use serde::Deserialize;

use super::place::{Place, starts_with};

/// A glob. One with no slash matches at any depth, and one that matches a folder covers all in it.
/// One that starts with `/` or `~/` may also be an absolute path.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct PathRule {
    /// As a relative path and as an absolute one.
    exact_case: [GlobMatcher; 2],
    /// Also as where the absolute one leads, if its last name is a link. A rule that allows must not follow that.
    any_case: [GlobMatcher; 3],
    /// The part of an absolute rule before any wildcard.
    base: Option<PathBuf>,
    reaches: [Reach; 3],
}

/// Where the matches of a glob can lie.
#[derive(Clone, Debug)]
struct Reach {
    /// The part before any wildcard.
    start: PathBuf,
    /// How many names a match has at most.
    depth: usize,
}

impl Reach {
    fn of(glob: &str) -> Self {
        let names = Path::new(glob).iter();
        let start = names.clone().take_while(|name| !name.to_string_lossy().contains(['*', '?', '[', '{', '\\']));
        Self { start: start.collect(), depth: if glob.contains("**") { usize::MAX } else { names.count() } }
    }

    fn goes_below(&self, folder: &Path) -> bool {
        folder.iter().count() < self.depth && (starts_with(folder, &self.start) || starts_with(&self.start, folder))
    }
}

impl TryFrom<String> for PathRule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let pattern = match text.trim().trim_end_matches('/') {
            "." => "**",
            pattern => pattern,
        };
        if let Some(problem) = why_it_never_matches(pattern) {
            return Err(problem.to_owned());
        }
        let home = std::env::home_dir().map(|home| real_path(&home)).unwrap_or_default();
        let [absolute, linked] = match pattern.strip_prefix("~/") {
            Some(below) => through_links(&home, below),
            None if Path::new(pattern).has_root() => through_links(Path::new(""), pattern),
            None => Default::default(),
        };
        let relative = match pattern.strip_prefix("./").or_else(|| pattern.strip_prefix('/')) {
            Some(anchored) => anchored.to_owned(),
            None if pattern.contains('/') => pattern.to_owned(),
            None => format!("**/{pattern}"),
        };
        let compile = |glob: &str, ignores_case| {
            let built = GlobBuilder::new(glob).literal_separator(true).case_insensitive(ignores_case).build();
            built.map(|glob| glob.compile_matcher()).map_err(|error| error.kind().to_string())
        };
        let base = match pattern.strip_prefix("~/") {
            Some(below) => Some(home.join(Reach::of(below).start)),
            // `/lib` is far more likely to mean the workspace's than the system's.
            None => Some(Reach::of(pattern).start).filter(|base| base.has_root() && base.iter().count() > 2),
        };
        let base = base.map(|base| {
            base.parent().zip(base.file_name()).map_or(base.clone(), |(above, name)| real_path(above).join(name))
        });
        Ok(Self {
            exact_case: [compile(&relative, false)?, compile(&absolute, false)?],
            any_case: [compile(&relative, true)?, compile(&absolute, true)?, compile(&linked, true)?],
            base,
            reaches: [&relative, &absolute, &linked].map(|glob| Reach::of(glob)),
        })
    }
}

impl PathRule {
    /// Where to look for what it names outside the workspace.
    pub(crate) fn base(&self) -> Option<&Path> {
        self.base.as_deref()
    }

    /// Whether it may name something inside a folder that it does not cover as a whole.
    pub(crate) fn may_cover_below(&self, folder: Place<'_>) -> bool {
        self.reaches
            .iter()
            .zip([folder.relative, folder.absolute, folder.absolute])
            .any(|(reach, folder)| reach.goes_below(folder))
    }

    /// For a rule that allows.
    pub fn covers(&self, place: Place<'_>) -> bool {
        matches(&self.exact_case, place)
    }

    /// For an `ask` or `deny` rule. It ignores letter case, as some file systems do.
    pub(super) fn may_cover(&self, place: Place<'_>) -> bool {
        matches(&self.any_case, place)
    }
}

/// Such a rule would guard nothing, and nobody would notice.
fn why_it_never_matches(pattern: &str) -> Option<&'static str> {
    let mut names = pattern.split('/');
    let first = names.next().unwrap_or_default();
    let is_variable = first
        .strip_prefix(['$', '%'])
        .is_some_and(|name| name.len() > 1 && name.chars().all(|c| c.is_ascii_uppercase() || "_%".contains(c)));
    if pattern.is_empty() || pattern.starts_with('!') {
        Some("a rule must name a path, and cannot start with `!`")
    } else if pattern
        .split('\\')
        .skip(1)
        .any(|after| after.starts_with(|c: char| c.is_alphanumeric() || "._".contains(c)))
    {
        Some("a rule has `/` between its names, on every system")
    } else if is_variable || pattern.contains("${") {
        Some("a rule has no variables. Start it with `./` for the workspace, or `~/` for your home folder")
    } else if first == ".." || names.any(|name| ["", ".", ".."].contains(&name)) {
        Some("a rule cannot have `..`, `/./` or `//`. Give the path from the workspace's top, or in full")
    } else {
        None
    }
}

/// The glob `rest` below `folder`. Paths are judged by where they really are, so links before its first wildcard are
/// followed: all but the last name, and then that too.
fn through_links(folder: &Path, rest: &str) -> [String; 2] {
    let start = Reach::of(rest).start;
    [start.parent().unwrap_or(&start), &start].map(|above| {
        let below = Path::new(rest).strip_prefix(above).unwrap_or(Path::new(rest));
        let real = globset::escape(with_slashes(&real_path(&folder.join(above))).trim_end_matches('/'));
        format!("{real}/{}", below.display()).trim_end_matches('/').to_owned()
    })
}

fn matches(globs: &[GlobMatcher], place: Place<'_>) -> bool {
    let paths = globs.iter().zip([place.relative, place.absolute, place.absolute]);
    paths.into_iter().any(|(glob, path)| path.ancestors().any(|part| part.file_name().is_some() && glob.is_match(part)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_read_like_gitignore() {
        let place = Place { absolute: Path::new("/work/app/db/Seed.sql"), relative: Path::new("db/Seed.sql") };
        let rule = |text: &str| PathRule::try_from(text.to_owned()).unwrap();
        for text in ["*.sql", "db", "db/", "/db", "./db/*", "db/**", "**", "/work/app", "db/ ", "./", "/**/db"] {
            assert!(rule(text).covers(place), "{text}");
        }
        for text in ["/*.sql", "d", "app", "db/seed.sql", "/work/ap"] {
            assert!(!rule(text).covers(place), "{text}");
        }
        assert!(rule("db/seed.sql").may_cover(place));
    }

    #[test]
    fn one_that_could_never_match_is_a_mistake() {
        for text in
            [r".\db", r"db\seed", "${workspaceFolder}/db", "$HOME/x", "%APPDATA%/x", "../app/db", "a//b", "a/./b"]
        {
            assert!(PathRule::try_from(text.to_owned()).is_err(), "{text}");
        }
        for text in ["$id.tsx", "routes/$ID", r"\[locale\]"] {
            assert!(PathRule::try_from(text.to_owned()).is_ok(), "{text}");
        }
    }

    #[test]
    fn a_folder_is_searched_only_for_a_rule_that_can_reach_into_it() {
        let folder = Place { absolute: Path::new("/work/app/node_modules"), relative: Path::new("node_modules") };
        for (text, can_reach) in [
            ("customers/", true),
            ("*/key", true),
            ("Node_Modules/a/b", true),
            ("/work/**/key", true),
            ("./customers/", false),
            ("./*.key", false),
            ("src/**/key", false),
        ] {
            assert_eq!(PathRule::try_from(text.to_owned()).unwrap().may_cover_below(folder), can_reach, "{text}");
        }
    }
}
