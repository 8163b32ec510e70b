//! Helve's own tokens and keys, which no model is shown wherever they turn up.

use std::fmt;
use std::sync::Arc;

use uuid::Uuid;

const PLACEHOLDER: &str = "[secret hidden by Helve]";
/// A generated token of any workspace is known by its form.
const TOKEN_PREFIX: &str = "helve_";
/// A whole token has 64, but it may have been cut.
const LEAST_HEX_DIGITS: usize = 16;

/// A new token, in the form that [`Tokens::hide`] knows.
pub fn fresh_token() -> String {
    format!("{TOKEN_PREFIX}{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}

#[derive(Clone, Default)]
pub struct Tokens(Arc<[String]>);

impl FromIterator<String> for Tokens {
    fn from_iter<I: IntoIterator<Item = String>>(tokens: I) -> Self {
        Self(tokens.into_iter().collect())
    }
}

impl fmt::Debug for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Tokens(…)")
    }
}

impl Tokens {
    pub fn hidden_in(&self, mut text: String) -> String {
        self.hide(&mut text);
        text
    }

    /// Returns whether there was any.
    pub fn hide(&self, text: &mut String) -> bool {
        let generated = text.match_indices(TOKEN_PREFIX).filter_map(|(start, _)| {
            let digits = text[start + TOKEN_PREFIX.len()..].bytes().take_while(u8::is_ascii_hexdigit).count();
            (digits >= LEAST_HEX_DIGITS).then(|| text[start..start + TOKEN_PREFIX.len() + digits].to_owned())
        });
        let mut found: Vec<String> =
            self.0.iter().filter(|token| text.contains(*token)).cloned().chain(generated).collect();
        // Longest first, since one may be the start of another.
        found.sort_by(|one, other| other.cmp(one));
        found.dedup();
        for token in &found {
            *text = text.replace(token, PLACEHOLDER);
        }
        !found.is_empty()
    }

    /// Whether `before` has a token and `after` has the placeholder.
    pub(crate) fn would_be_lost(&self, before: &[u8], after: &[u8]) -> bool {
        String::from_utf8_lossy(after).contains(PLACEHOLDER)
            && self.hide(&mut String::from_utf8_lossy(before).into_owned())
    }
}
