//! Which environment variables child processes may see, and expanding `${…}` in their settings.

use std::env;
use std::ffi::OsStr;
use std::path::Path;

/// A shorter value, such as `1` or `none`, is no secret and may well be another variable's too.
pub const MIN_SECRET_BYTES: usize = 8;

/// Matched as whole words of a name.
const CREDENTIAL_WORDS: &str = "AUTH AUTHORIZATION BEARER COOKIE CRED CREDS DSN JWT KEY KEYS KUBECONFIG PASS PAT PSK PW \
    PWD SAS SECRETS SESSIONID WEBHOOK";
/// These may also end a longer word, as in `PGPASSWORD`.
const CREDENTIAL_ENDS: &str = "ACCESSKEY APIKEY CREDENTIAL CREDENTIALS PASSPHRASE PASSWD PASSWORD PRIVATEKEY SECRET \
    SECRETKEY TOKEN";
/// Git fails if one of its numbered settings is missing.
const HARMLESS_STARTS: [&str; 2] = ["GIT_CONFIG_KEY_", "PYTHON_KEYRING"];
/// Prefixes of well-known tokens.
pub const TOKEN_STARTS: &str = "AIza gho_ ghp_ ghr_ ghs_ ghu_ github_pat_ glpat- hf_ pypi- rk- rk_ sk- sk_ xoxa- xoxb- xoxp- \
    xoxr- xoxs-";
/// Those of AWS keys and of JSON web tokens, which other text may start with too.
const SHORT_TOKEN_STARTS: &str = "AKIA ASIA eyJ";
const MIN_TOKEN_BYTES: usize = 20;

/// The variables that hold credentials, judged by name or by value, except those that the user has `named`.
pub fn credential_variables(named: &[String]) -> Vec<String> {
    let variables = env::vars_os().map(|(name, value)| (name.display().to_string(), value.display().to_string()));
    let is_named = |value: &str| named.iter().any(|name| env::var_os(name).is_some_and(|own| own == value));
    variables.filter(|(name, value)| is_credential(name, value) && !is_named(value)).map(|(name, _)| name).collect()
}

/// Whether a variable's value is a credential, and long enough to be told from other text.
pub fn is_secret(name: &str, value: &str) -> bool {
    value.len() >= MIN_SECRET_BYTES && is_credential(name, value)
}

fn is_credential(name: &str, value: &str) -> bool {
    let name = name.to_uppercase();
    let is_word = |word: &str| {
        CREDENTIAL_WORDS.split(' ').any(|known| known == word)
            || CREDENTIAL_ENDS.split(' ').any(|end| word.ends_with(end))
    };
    let is_named_so = name.split(|c: char| !c.is_ascii_alphabetic()).any(is_word)
        && !HARMLESS_STARTS.iter().any(|start| name.starts_with(start))
        && !(Path::new(value).is_absolute() && Path::new(value).is_dir());
    let authorities = value.split("://").skip(1).filter_map(|rest| rest.split(['/', ' ']).next());
    let has_login = authorities
        .filter_map(|authority| authority.rsplit_once('@'))
        .any(|(login, _)| login.contains(':') || login.len() >= MIN_TOKEN_BYTES);
    let is_token = value.len() >= MIN_TOKEN_BYTES
        && TOKEN_STARTS.split(' ').chain(SHORT_TOKEN_STARTS.split(' ')).any(|start| value.starts_with(start));
    let lower = value.to_lowercase();
    is_named_so
        || has_login
        || is_token
        || ["private key-----", "password=", "accountkey=", "authorization:"].iter().any(|sign| lower.contains(sign))
}

/// Whether a variable is one of the `withheld`, or has the value of one.
pub(crate) fn is_withheld(name: &OsStr, value: &OsStr, withheld: &[String]) -> bool {
    let has_its_value = |secret| value.len() >= MIN_SECRET_BYTES && env::var_os(secret).is_some_and(|own| own == value);
    withheld.iter().any(|secret| name == secret.as_str() || has_its_value(secret))
}

pub fn variable_unless_withheld(name: &str, withheld: &[String]) -> Option<String> {
    env::var(name).ok().filter(|value| !is_withheld(name.as_ref(), value.as_ref(), withheld))
}

/// Replaces each `${NAME}`.
pub fn expand<E>(text: &str, mut value_of: impl FnMut(&str) -> Result<String, E>) -> Result<String, E> {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, (name, after))) =
        rest.split_once("${").and_then(|(before, open)| Some((before, open.split_once('}')?)))
    {
        expanded.extend([before, &value_of(name)?]);
        rest = after;
    }
    Ok(expanded + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_known_by_name_or_by_value() {
        let secret =
            "GITHUB_TOKEN AWS_SECRET_ACCESS_KEY PGPASSWORD MYSQL_PWD npm_config__authToken STRIPE_KEY2 SENTRY_DSN";
        assert_eq!(secret.split(' ').find(|name| !is_credential(name, "x")), None);
        let ordinary = "PWD OLDPWD GIT_AUTHOR_NAME TOKENIZERS_PARALLELISM MAX_TOKENS KEYBOARD GIT_CONFIG_KEY_0 PATH";
        assert_eq!(ordinary.split(' ').find(|name| is_credential(name, &env::temp_dir().to_string_lossy())), None);
        for value in ["postgres://app:hunter2@db/shop", "ghp_0123456789abcdefghij", "Server=db;Password=hunter2"] {
            assert!(is_credential("SETTING", value), "{value}");
        }
        for value in ["postgres://db:5432/shop", "ssh://git@host/a:b", "sk-SK"] {
            assert!(!is_credential("SETTING", value), "{value}");
        }
    }
}
