//! Text that looks the same and is not, such as a no-break space for a space. It is only ever pointed out.

use std::sync::LazyLock;

use helve_workspace::ConfinedPath;
use regex::Regex;

const MAX_NAMED: usize = 5;

/// The path that exists, and whose names differ from those of `missing` only in case or in look-alike characters.
pub(crate) fn path_like(missing: &ConfinedPath) -> Option<ConfinedPath> {
    let root = missing.found(missing.root())?;
    missing.relative().iter().try_fold(root, |folder, name| {
        let name = name.to_string_lossy();
        let wanted = appearance(&name.to_lowercase());
        let alike = folder.list().ok()?.into_iter().filter(|entry| appearance(&entry.name.to_lowercase()) == wanted);
        folder.found(&folder.absolute().join(alike.max_by_key(|entry| entry.name == name)?.name))
    })
}

/// A sentence on the characters by which `given` only looks like a part of `real`.
pub(crate) fn difference(real: &str, given: &str) -> Option<String> {
    if !appearance(real).contains(&appearance(given)) {
        return None;
    }
    match [only_in(real, given), only_in(given, real)].map(|characters| characters.join(", ")) {
        [there, here] if there.is_empty() && here.is_empty() => None,
        [there, here] if here.is_empty() => Some(format!("It has {there}, which yours lacks.")),
        [there, here] if there.is_empty() => Some(format!("Yours has {here}, which it lacks.")),
        [there, here] => Some(format!("It has {there} where yours has {here}.")),
    }
}

/// Of the characters that could pass for another, or for none.
fn only_in(text: &str, other: &str) -> Vec<String> {
    let mut seen = Vec::new();
    for character in text.chars().filter(|character| !character.is_ascii()) {
        let alone = character.to_string();
        let is_deceptive = appearance(&alone) != alone || MARK.is_match(&alone);
        if seen.len() < MAX_NAMED && is_deceptive && !seen.contains(&character) && !other.contains(character) {
            seen.push(character);
        }
    }
    let name = |character: char| {
        let kind = match character {
            '\u{a0}' | '\u{202f}' => "a no-break space".to_owned(),
            _ if character.is_whitespace() => "a kind of space".to_owned(),
            _ if INVISIBLE.is_match(&character.to_string()) => "invisible".to_owned(),
            _ => character.to_string(),
        };
        format!("U+{:04X} ({kind})", u32::from(character))
    };
    seen.into_iter().map(name).collect()
}

static INVISIBLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\p{Default_Ignorable_Code_Point}").expect("a valid pattern"));
static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\p{Mark}").expect("a valid pattern"));

fn appearance(text: &str) -> String {
    let visible = INVISIBLE.replace_all(text, "").replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ");
    unicode_security::skeleton(&visible.replace('—', "-")).collect()
}
