use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde::Deserialize;

use super::place::Place;

/// A glob. One with no slash matches at any depth, and one that matches a folder covers all in it.
/// One that starts with `/` or `~/` may also be an absolute path.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct PathRule {
    exact_case: [GlobMatcher; 2],
    any_case: [GlobMatcher; 2],
    /// The part of an absolute rule before any wildcard.
    base: Option<PathBuf>,
}

impl TryFrom<String> for PathRule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.starts_with('!') || text.trim_matches(['/', ' ']).is_empty() {
            return Err("a rule must name a path, and cannot start with `!`".to_owned());
        }
        let pattern = text.trim_end_matches('/');
        let home = std::env::home_dir().map(|home| helve_workspace::real_path(&home)).unwrap_or_default();
        let absolute = match pattern.strip_prefix("~/") {
            Some(below) => format!("{}/{below}", globset::escape(&home.to_string_lossy())),
            None if pattern.starts_with('/') => pattern.to_owned(),
            None => String::new(),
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
        let both =
            |ignores_case| Ok::<_, String>([compile(&relative, ignores_case)?, compile(&absolute, ignores_case)?]);
        let literal = |path: &str| -> PathBuf {
            Path::new(path).iter().take_while(|name| !name.to_string_lossy().contains(['*', '?', '[', '{'])).collect()
        };
        let base = match pattern.strip_prefix("~/") {
            Some(below) => Some(home.join(literal(below))),
            // `/lib` is far more likely to mean the workspace's than the system's.
            None => Some(literal(&absolute)).filter(|base| base.iter().count() > 2),
        };
        Ok(Self { exact_case: both(false)?, any_case: both(true)?, base })
    }
}

impl PathRule {
    /// Where to look for what it names outside the workspace.
    pub(crate) fn base(&self) -> Option<&Path> {
        self.base.as_deref()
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

fn matches(globs: &[GlobMatcher; 2], place: Place<'_>) -> bool {
    let paths = globs.iter().zip([place.relative, place.absolute]);
    paths.into_iter().any(|(glob, path)| path.ancestors().any(|part| part.file_name().is_some() && glob.is_match(part)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_read_like_gitignore() {
        let place = Place { absolute: Path::new("/work/app/db/Seed.sql"), relative: Path::new("db/Seed.sql") };
        let rule = |text: &str| PathRule::try_from(text.to_owned()).unwrap();
        for text in ["*.sql", "db", "db/", "/db", "./db/*", "db/**", "**", "/work/app"] {
            assert!(rule(text).covers(place), "{text}");
        }
        for text in ["/*.sql", "d", "app", "db/seed.sql", "/work/ap"] {
            assert!(!rule(text).covers(place), "{text}");
        }
        assert!(rule("db/seed.sql").may_cover(place));
    }
}
