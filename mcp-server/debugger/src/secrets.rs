//! Hides obvious secrets in what a debuggee shows. It goes by names and well-known shapes, so it is a net with holes.

use std::sync::LazyLock;

use regex::{Captures, Regex};

const MASK: &str = "[masked]";

/// Names that say so themselves. `pwd` is as often a folder, and is left alone.
const TELLING: &str = "(?:passw(?:or)?d|passphrase|secret|credential|authorization|cookie|\
    (?:api|access|private|signing)[_-]?key)";
const NOTHING: [&str; 11] = ["None", "null", "nil", "undefined", "true", "false", "True", "False", "''", "\"\"", "[]"];

static TELLING_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i-u){TELLING}")));

/// A quoted or bare value, after a telling or a vague name.
static NAMED: LazyLock<Regex> =
    LazyLock::new(|| {
        pattern(&[
        r"(?i-u)(?<name>(?:", TELLING, r#"\w*|(?<vague>token|key))(?:["']\]?|\\")?)"#,
        r"(?:(?<sign>\s*(?:=>|[=:])\s*(?:0x[0-9a-f]+ |b|Some\(|\[)?)",
        r#"(?u:(?<quoted>"(?:[^"\\\n]|\\.)+"?|'(?:[^'\\\n]|\\.)+'?))|(?<tight>=|: )(?u:(?<bare>[^\s"'&,;)=]+)))"#,
    ].concat())
    });

static SHAPED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u:\b)(?:(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|hf_)[A-Za-z0-9_-]{16,}",
        r"|(?:AKIA|ASIA)[A-Z0-9]{16}",
        r"|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_.-]{8,})",
        r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[A-Za-z0-9+/=\s]|\\[nr])*",
        r"|(?<before>Bearer )[A-Za-z0-9._~+/=-]{16,}|(?<user>://[^/\s:@]*:)[^/\s@]+(?<at>@)",
    ))
});

#[expect(clippy::unwrap_used, reason = "the patterns are constants, and are tested")]
fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

pub(crate) fn mask(text: &str) -> String {
    let named = NAMED.replace_all(text, |found: &Captures<'_>| {
        let value = found.name("quoted").or(found.name("bare")).map_or("", |value| value.as_str());
        // A parser's token and a map's key are what is being debugged.
        let looks_random =
            value.len() >= 20 && !value.contains(' ') && value.contains(|character: char| character.is_ascii_digit());
        let is_secret = found.name("vague").is_none() || looks_random;
        let (name, sign) =
            (&found["name"], found.name("sign").or(found.name("tight")).map_or("", |sign| sign.as_str()));
        if is_secret && !is_harmless(value) { format!("{name}{sign}{MASK}") } else { found[0].to_owned() }
    });
    SHAPED.replace_all(&named, format!("${{before}}${{user}}{MASK}${{at}}")).into_owned()
}

pub(crate) fn is_telling(name: &str) -> bool {
    TELLING_NAME.is_match(name)
}

/// A count, a flag, a type in an annotation, or nothing at all.
fn is_harmless(value: &str) -> bool {
    NOTHING.contains(&value) || ["str", "string", "String", "&str"].contains(&value) || value.parse::<f64>().is_ok()
}

/// For a value that is shown apart from its name.
pub(crate) fn mask_value(name: &str, value: &str) -> String {
    if is_telling(name) && !is_harmless(value) {
        return MASK.to_owned();
    }
    let masked = mask(&format!("{name} = {value}"));
    masked.strip_prefix(&format!("{name} = ")).map_or_else(|| MASK.to_owned(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_by_name_or_by_shape() {
        for (text, masked) in [
            ("db_password = 'hunter 2'", "db_password = [masked]"),
            (r#"{'apiKey': "a\"b", 'port': 1}"#, "{'apiKey': [masked], 'port': 1}"),
            (r#"secret = 0x00007f "abc""#, "secret = 0x00007f [masked]"),
            ("{'SECRET_KEY_BASE': 'abc'}", "{'SECRET_KEY_BASE': [masked]}"),
            ("password: hunter2 ok", "password: [masked] ok"),
            ("GET /?user=a&password=abc&b=1", "GET /?user=a&password=[masked]&b=1"),
            ("token = 'f3a9c1d27e5b48f0a6d41c'", "token = [masked]"),
            ("x = 'postgres://ann:abc@db/main'", "x = 'postgres://ann:[masked]@db/main'"),
            ("x = ['sk-abcdefghijklmnopqrst']", "x = ['[masked]']"),
            (r"x = '-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END'", "x = '[masked]-----END'"),
        ] {
            assert_eq!(mask(text), masked);
        }
        assert_eq!(mask_value("env[\"DB_PASSWORD\"]", "'abc'"), MASK);
        assert_eq!(["[]uint8 [104,105]", "3"].map(|value| mask_value("passwords", value)), [MASK, "3"]);
    }

    #[test]
    fn harmless_values_stay() {
        let harmless = [
            "pwd = '/home/ann'",
            "token = 'LPAREN'",
            "key = 'tea'",
            "max_tokens = 5",
            "password = ''",
            "secret = 42",
            "x = 'task-abcdefghijklmnopqrst'",
        ];
        assert_eq!(harmless.map(mask), harmless);
    }
}
