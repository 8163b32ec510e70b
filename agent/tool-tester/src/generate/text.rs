//! Strings for a schema's `pattern` or `format`.

use std::sync::LazyLock;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use regex::Regex;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};
use serde_json::{Map, Value};

const TRIES: u32 = 200;
const DATE: &str = "202[0-9]-0[1-9]-(0[1-9]|1[0-9]|2[0-8])";
const TIME: &str = "[01][0-9]:[0-5][0-9]:[0-5][0-9]Z";
/// Its first character makes it no program's or host's name.
const WORD: &str = "[0-9][a-z]{5}";

/// Hosts and addresses are ones that are reserved for examples, so that no call reaches anybody.
fn pattern_of(format: &str) -> Option<String> {
    Some(match format {
        "base64" | "byte" => "([A-Za-z0-9]{4}){1,3}".to_owned(),
        "date" => DATE.to_owned(),
        "date-time" => format!("{DATE}T{TIME}"),
        "duration" => "P[1-9]DT[1-9]H".to_owned(),
        "email" | "idn-email" => r"[a-z]{5}@example\.invalid".to_owned(),
        "hostname" | "idn-hostname" => r"[a-z]{5}\.example\.invalid".to_owned(),
        "ipv4" => r"192\.0\.2\.[1-9][0-9]".to_owned(),
        "ipv6" => "2001:db8::[1-9a-f]{2}".to_owned(),
        "json-pointer" => "/[a-z]{5}".to_owned(),
        "time" => TIME.to_owned(),
        "uri" | "url" | "iri" | "uri-reference" | "iri-reference" => r"https://example\.invalid/[a-z]{5}".to_owned(),
        "uuid" | "uuid4" => "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}".to_owned(),
        _ => return None,
    })
}

/// A string that the schema allows, if one can be found. `length` is for one that has no shape to keep.
pub(super) fn text(schema: &Value, length: usize, seed: u64) -> Option<String> {
    let wanted = ["maxLength", "minLength", "pattern"].into_iter();
    let wanted: Map<_, _> = wanted.filter_map(|key| Some((key.to_owned(), schema.get(key)?.clone()))).collect();
    let validator = jsonschema::validator_for(&wanted.into()).ok();
    let is_valid = |text: &String| validator.as_ref().is_none_or(|own| own.is_valid(&text.as_str().into()));
    let patterns = [schema["format"].as_str().and_then(pattern_of), schema["pattern"].as_str().map(str::to_owned)];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut sample = |pattern: &str, repeats: usize| {
        let generator = rand_regex::Regex::with_hir(readable(pattern)?, repeats.try_into().ok()?).ok()?;
        (generator.capacity() < 1 << 20).then(|| (0..TRIES).map(|_| random.sample(&generator)).find(is_valid))?
    };
    let shaped =
        patterns.iter().flatten().find_map(|own| [4, 2 * length].into_iter().find_map(|most| sample(own, most)));
    shaped.or_else(|| sample(WORD, 0))
}

/// Without assertions, which no generator can follow, so the result must be checked.
fn readable(pattern: &str) -> Option<Hir> {
    static LOOK_AROUND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\(\?<?[=!](?:\\.|\[(?:\\.|[^\]])*\]|\([^()]*\)|[^()])*\)").expect("a valid pattern")
    });
    regex_syntax::parse(&LOOK_AROUND.replace_all(pattern, "")).ok().map(plain)
}

/// Keeps to printable ASCII where it can, since languages differ on what else `\d` and `\w` match.
fn plain(hir: Hir) -> Hir {
    match hir.into_kind() {
        HirKind::Empty | HirKind::Look(_) => Hir::empty(),
        HirKind::Literal(literal) => Hir::literal(literal.0),
        HirKind::Class(Class::Unicode(all)) => {
            let mut ascii = ClassUnicode::new([ClassUnicodeRange::new('!', '~')]);
            ascii.intersect(&all);
            let space = ClassUnicode::new([ClassUnicodeRange::new(' ', ' ')]);
            let has_space = all.iter().any(|range| (range.start()..=range.end()).contains(&' '));
            Hir::class(Class::Unicode(if !ascii.ranges().is_empty() {
                ascii
            } else if has_space {
                space
            } else {
                all
            }))
        }
        HirKind::Class(bytes) => Hir::class(bytes),
        HirKind::Repetition(inner) => Hir::repetition(Repetition { sub: plain(*inner.sub).into(), ..inner }),
        HirKind::Capture(inner) => plain(*inner.sub),
        HirKind::Concat(parts) => Hir::concat(parts.into_iter().map(plain).collect()),
        HirKind::Alternation(parts) => Hir::alternation(parts.into_iter().map(plain).collect()),
    }
}

#[test]
fn a_text_matches_its_pattern_format_and_length() {
    use serde_json::json;
    let formats = ["date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uri", "uuid"];
    let others = [
        json!({ "pattern": r"^[A-Z]{3}-\d+$" }),
        json!({ "pattern": r"^\w+\s\w+$", "minLength": 20 }),
        json!({ "pattern": r"^(?=.*\d)(?!\.)[a-z0-9.]{8,}$" }),
        json!({ "pattern": r"^[a-z]+@shop\.test$", "format": "email" }),
        json!({ "pattern": r"\.csv$", "maxLength": 9 }),
    ];
    for schema in formats.map(|format| json!({ "format": format })).into_iter().chain(others) {
        let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
        for seed in 0..10 {
            let length = schema["minLength"].as_u64().map_or(6, |least| least.try_into().unwrap());
            assert!(validator.is_valid(&text(&schema, length, seed).unwrap().into()), "{schema}");
        }
    }
}
