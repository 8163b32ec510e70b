//! A small model picks badly from a list of skills, so beside a request it is shown only the likeliest.

use std::collections::BTreeSet;

use helve_tools::skills::{Catalog, Skill};

/// Shorter words are in every sentence.
const MIN_WORD_CHARS: usize = 4;
const MAX_REQUEST_WORDS: usize = 200;

/// Those that share the most words with `request`. None, if none shares any.
pub(super) fn shortlist<'a>(skills: &'a Catalog, request: &str) -> Vec<&'a Skill> {
    let asked: BTreeSet<String> = words(request).take(MAX_REQUEST_WORDS).collect();
    let shared = |skill: &Skill| {
        let own: BTreeSet<String> = words(&skill.name).chain(words(&skill.description)).collect();
        own.intersection(&asked).count()
    };
    let most = skills.for_model().map(shared).max().unwrap_or_default();
    skills.for_model().filter(|skill| most > 0 && shared(skill) == most).collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let long = text.split(|character: char| !character.is_alphanumeric()).filter(|word| word.len() >= MIN_WORD_CHARS);
    long.map(|word| word.to_lowercase().trim_end_matches('s').to_owned())
}
