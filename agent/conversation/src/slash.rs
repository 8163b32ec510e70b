/// A message of the form `/name rest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slash<'a> {
    pub(crate) name: &'a str,
    pub(crate) rest: &'a str,
}

impl<'a> Slash<'a> {
    /// A message that starts with a path, such as `/usr/bin`, is not one.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim().strip_prefix('/')?;
        let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        is_name.then(|| Self { name, rest: rest.trim_start() })
    }
}
