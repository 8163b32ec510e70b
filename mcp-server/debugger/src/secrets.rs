//! Hides obvious secrets in what a debuggee shows. It goes by names and well-known shapes, so it misses some.

use std::sync::LazyLock;

use regex::{Captures, Regex};

const MASK: &str = "[masked]";

/// Names that mark a secret. `pwd` is left out, since it is as often a folder.
const SECRET_WORDS: &str = "(?:passw(?:or)?d|passphrase|secret|credential|authorization|cookie|\
    (?:api|access|private|signing)[_-]?key)";
const NOTHING: [&str; 11] = ["None", "null", "nil", "undefined", "true", "false", "True", "False", "''", "\"\"", "[]"];

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i-u){SECRET_WORDS}")));

/// A quoted or bare value, after a secret's name or a vague one such as `token`.
static NAMED: LazyLock<Regex> =
    LazyLock::new(|| {
        pattern(&[
        r"(?i-u)(?<name>(?:", SECRET_WORDS, r#"\w*|(?<vague>token|key))(?:["']\]?|\\")?)"#,
        r"(?:(?<sign>\s*(?:=>|[=:])\s*(?:0x[0-9a-f]+ |b|Some\(|\[)?)",
        r#"(?u:(?<quoted>"(?:[^"\\\n]|\\.)+"?|'(?:[^'\\\n]|\\.)+'?))|(?<tight>=|: )(?u:(?<bare>[^\s"'&,;)=]+)))"#,
    ].concat())
    });

static SHAPED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        &[
            r"(?-u:\b)(?:(?:",
            &helve_process::TOKEN_STARTS.replace(' ', "|"),
            r")[A-Za-z0-9_-]{16,}",
            r"|(?:AKIA|ASIA)[A-Z0-9]{16}",
            r"|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_.-]{8,})",
            r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[A-Za-z0-9+/=\s]|\\[nr])*",
            r"|(?<before>Bearer )[A-Za-z0-9._~+/=-]{16,}|(?<user>://[^/\s:@]*:)[^/\s@]+(?<at>@)",
        ]
        .concat(),
    )
});

#[expect(clippy::unwrap_used, reason = "the patterns are constants, and are tested")]
fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

pub(crate) fn mask(text: &str) -> String {
    let named = NAMED.replace_all(text, |found: &Captures<'_>| {
        let value = found.name("quoted").or(found.name("bare")).map_or("", |value| value.as_str());
        // A parser's token or a map's key is no secret, so a vague name also needs a random-looking value.
        let looks_random =
            value.len() >= 20 && !value.contains(' ') && value.contains(|character: char| character.is_ascii_digit());
        let is_secret = found.name("vague").is_none() || looks_random;
        let name = &found["name"];
        let sign = found.name("sign").or(found.name("tight")).map_or("", |sign| sign.as_str());
        if is_secret && !is_harmless(value) { format!("{name}{sign}{MASK}") } else { found[0].to_owned() }
    });
    SHAPED.replace_all(&named, format!("${{before}}${{user}}{MASK}${{at}}")).into_owned()
}

pub(crate) fn is_secret_name(name: &str) -> bool {
    SECRET_NAME.is_match(name)
}

/// A count, a flag, a type in an annotation, or nothing at all.
fn is_harmless(value: &str) -> bool {
    NOTHING.contains(&value) || ["str", "string", "String", "&str"].contains(&value) || value.parse::<f64>().is_ok()
}

/// For a value that is shown apart from its name.
pub(crate) fn mask_value(name: &str, value: &str) -> String {
    if is_secret_name(name) && !is_harmless(value) {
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
        let harmless = "pwd = '/home/ann'\ntoken = 'LPAREN'\nkey = 'tea'\nmax_tokens = 5\npassword = ''\nsecret = 42\n\
            x = 'task-abcdefghijklmnopqrst'";
        harmless.lines().for_each(|line| assert_eq!(mask(line), line));
    }
}
