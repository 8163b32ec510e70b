//! Helve's environment as others may see it, and `${…}` in their settings.

use std::env;
use std::ffi::OsStr;

/// A shorter value, such as `1` or `none`, is no secret and may well be another variable's too.
const MIN_SECRET_BYTES: usize = 8;

/// Whether a variable is one of the `withheld`, or has the value of one.
pub(crate) fn is_withheld(name: &OsStr, value: &OsStr, withheld: &[String]) -> bool {
    let has_its_value = |secret| value.len() >= MIN_SECRET_BYTES && env::var_os(secret).is_some_and(|own| own == value);
    withheld.iter().any(|secret| name == secret.as_str() || has_its_value(secret))
}

pub fn variable_unless_withheld(name: &str, withheld: &[String]) -> Option<String> {
    env::var(name).ok().filter(|value| !is_withheld(name.as_ref(), value.as_ref(), withheld))
}

/// Replaces each `${NAME}`.
pub fn expand<E>(text: &str, value_of: impl Fn(&str) -> Result<String, E>) -> Result<String, E> {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, (name, after))) =
        rest.split_once("${").and_then(|(before, open)| Some((before, open.split_once('}')?)))
    {
        expanded.extend([before, &value_of(name)?]);
        rest = after;
    }
    Ok(expanded + rest)
}
