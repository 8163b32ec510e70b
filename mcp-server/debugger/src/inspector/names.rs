//! What a compiler has made of a program's names.
//!
//! Many maps list no names, so they are found by reading both texts at each mapping.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::expression::is_name_character;

use super::position::{Mapping, Position};

const KEYWORDS: &str = "async await class const declare enum export for from function if import interface let namespace \
    new return super this type typeof var void yield";

/// One use of a name.
struct Use {
    at: Position,
    /// In the source, counted from 1.
    line: usize,
    original: String,
}

#[derive(Default)]
pub(super) struct Names {
    /// By the name in the generated code, in order.
    uses: HashMap<String, Vec<Use>>,
    /// An imported or exported name, and the expression that it has become, such as `prices_1.RATE`.
    members: HashMap<String, String>,
    /// Both names of each variable that was renamed.
    renamed: HashSet<String>,
    /// Every word of the sources.
    words: HashSet<String>,
}

struct Lines(Vec<Vec<u16>>);

impl Lines {
    fn new(text: &str) -> Self {
        Self(text.split('\n').map(|line| line.encode_utf16().collect()).collect())
    }

    /// The variable whose name starts here, and the field that follows it, if one does.
    fn variable_at(&self, (line, column): Position) -> Option<(String, Option<String>)> {
        let (before, from) = self.0.get(line as usize)?.split_at_checked(column as usize)?;
        let characters =
            |units: &'_ [u16]| char::decode_utf16(units.iter().copied()).map_while(Result::ok).collect::<Vec<_>>();
        let is_inside = match characters(&before[before.len().saturating_sub(2)..])[..] {
            ['.', '.'] | [] => false,
            [.., last] => last == '.' || is_name_character(last),
        };
        let mut rest = char::decode_utf16(from.iter().copied()).map_while(Result::ok).peekable();
        let name: String = std::iter::from_fn(|| rest.next_if(|next| is_name_character(*next))).collect();
        let field = rest.next_if_eq(&'.').map(|_| rest.take_while(|next| is_name_character(*next)).collect());
        let is_name =
            name.starts_with(|first: char| !first.is_numeric()) && !KEYWORDS.split(' ').any(|word| word == name);
        (is_name && !is_inside).then_some((name, field))
    }
}

impl Names {
    pub(super) fn new(code: &str, sources: &[String], mappings: &[Mapping]) -> Self {
        let words = sources.iter().flat_map(|text| text.split(|character| !is_name_character(character)));
        let mut names = Self { words: words.map(str::to_owned).collect(), ..Self::default() };
        let (code, sources): (_, Vec<_>) = (Lines::new(code), sources.iter().map(|text| Lines::new(text)).collect());
        let pair = |mapping: &Mapping| {
            let place @ (source, at) = mapping.original?;
            Some((
                place,
                mapping.generated,
                sources.get(source)?.variable_at(at)?,
                code.variable_at(mapping.generated)?,
            ))
        };
        let pairs: Vec<_> = mappings.iter().filter_map(pair).collect();
        // If a name is kept, any other at its place is a temporary or a helper.
        let is_kept = |original: &String, (name, field): &(String, Option<String>)| {
            name == original || field.as_ref() == Some(original)
        };
        let kept: HashSet<_> = pairs
            .iter()
            .filter(|(_, _, (original, _), generated)| is_kept(original, generated))
            .map(|pair| pair.0)
            .collect();
        let mut seen = HashSet::new();
        for (place @ (_, (line, _)), at, (original, own_field), (name, field)) in pairs {
            // An import may have another name than its export.
            let is_member =
                |field: &String| *field == original || (own_field.as_ref() != Some(field) && !kept.contains(&place));
            match field {
                Some(field) if name != original && is_member(&field) => {
                    names.members.entry(original).or_insert_with(|| format!("{name}.{field}"));
                }
                // Some compilers repeat the last place at the start of each line.
                _ if name == original || (!kept.contains(&place) && seen.insert(place)) => {
                    if name != original {
                        names.renamed.extend([name.clone(), original.clone()]);
                    }
                    names.uses.entry(name).or_default().push(Use { at, line: line as usize + 1, original });
                }
                _ => {}
            }
        }
        names
    }

    /// Whether `name` may not mean in the generated code what it means in the source.
    pub(super) fn is_changed(&self, name: &str) -> bool {
        self.renamed.contains(name) || self.members.contains_key(name)
    }

    pub(super) fn member(&self, original: &str) -> Option<&String> {
        self.members.get(original)
    }

    /// The source's name for a variable of a scope. `None` for one that the compiler has added.
    pub(super) fn original<'a>(&'a self, name: &'a str, scope: &Range<Position>) -> Option<&'a str> {
        let first = self.uses.get(name).and_then(|uses| uses.iter().find(|one| scope.contains(&one.at)));
        first.map(|one| one.original.as_str()).or_else(|| self.words.contains(name).then_some(name))
    }

    pub(super) fn is_used_on(&self, name: &str, line: usize) -> bool {
        self.uses.get(name).is_some_and(|uses| uses.iter().any(|one| one.line == line))
    }

    /// The source's name for the function whose parameters start at `at`.
    pub(super) fn function<'a>(&'a self, name: &'a str, at: Position) -> &'a str {
        let is_its_head =
            |one: &&Use| one.at.0 == at.0 && one.at <= at && (at.1 - one.at.1) as usize <= name.len() + 10;
        self.uses.get(name).and_then(|uses| uses.iter().rfind(is_its_head)).map_or(name, |one| &one.original)
    }
}

/// The variables that an expression of Helve's own writing names. Its texts have no quotes inside them.
pub(super) fn variables_in(expression: &str) -> HashSet<&str> {
    let paths = expression
        .split('"')
        .step_by(2)
        .flat_map(|code| code.split(|c| !(is_name_character(c) || c == '.' || c == '#')));
    paths.filter_map(|path| path.split('.').next()).filter(|name| !name.is_empty()).collect()
}
