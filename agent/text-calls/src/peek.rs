//! Looking ahead in text that may not all have arrived.
//!
//! The parser decides nothing until these can answer for certain, which is why chunk boundaries cannot matter.

/// The longest run of whitespace or of a name that lookahead crosses. It keeps parsing linear.
pub(crate) const MAX_LOOKAHEAD: usize = 256;

/// The answer depends on text that is still to come.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NeedMore;

pub(crate) type Peeked<T> = Result<T, NeedMore>;

/// The rest of the reply, as far as it has arrived.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lookahead<'a> {
    pub(crate) text: &'a str,
    /// Nothing more will arrive.
    pub(crate) ended: bool,
}

impl<'a> Lookahead<'a> {
    pub(crate) fn skip(self, bytes: usize) -> Self {
        Self { text: &self.text[bytes..], ..self }
    }

    /// How many bytes lie between `start` and here.
    pub(crate) fn since(self, start: Self) -> usize {
        start.text.len() - self.text.len()
    }

    /// `None` at the reply's end.
    pub(crate) fn first(self) -> Peeked<Option<char>> {
        match self.text.chars().next() {
            None if !self.ended => Err(NeedMore),
            first => Ok(first),
        }
    }

    /// What follows `marker`, if it is next.
    pub(crate) fn after(self, marker: &str) -> Peeked<Option<Self>> {
        if self.text.starts_with(marker) {
            Ok(Some(self.skip(marker.len())))
        } else if !self.ended && marker.starts_with(self.text) {
            Err(NeedMore)
        } else {
            Ok(None)
        }
    }

    /// The first of `markers` that is next.
    pub(crate) fn one_of<'m>(self, markers: impl IntoIterator<Item = &'m str>) -> Peeked<Option<&'m str>> {
        for marker in markers {
            if self.after(marker)?.is_some() {
                return Ok(Some(marker));
            }
        }
        Ok(None)
    }

    /// The run of ASCII characters that `belongs` accepts, and what follows it.
    pub(crate) fn run(self, belongs: impl Fn(u8) -> bool) -> Peeked<(&'a str, Self)> {
        let length = self.text.bytes().take(MAX_LOOKAHEAD).take_while(|&byte| belongs(byte)).count();
        if length == self.text.len() && length < MAX_LOOKAHEAD && !self.ended {
            return Err(NeedMore);
        }
        Ok((&self.text[..length], self.skip(length)))
    }

    pub(crate) fn after_whitespace(self) -> Peeked<Self> {
        Ok(self.run(|byte| byte.is_ascii_whitespace())?.1)
    }

    pub(crate) fn after_spaces(self) -> Peeked<Self> {
        Ok(self.run(|byte| matches!(byte, b' ' | b'\t' | b'\r'))?.1)
    }

    /// Whether what follows reads as the rest of a sentence, and not as a new one.
    pub(crate) fn continues_sentence(self) -> Peeked<bool> {
        Ok(self.after_spaces()?.first()?.is_some_and(|next| next.is_lowercase() || ",;)\"”".contains(next)))
    }

    /// The tag that is next, if one is.
    pub(crate) fn tag(self) -> Peeked<Option<Tag<'a>>> {
        let Some(inside) = self.after("<")? else { return Ok(None) };
        let closing = inside.after("/")?;
        let (name, rest) = closing.unwrap_or(inside).run(is_in_name)?;
        let (kind, length) = match (closing, rest.one_of([">", "/>", " />", " "])?) {
            _ if name.is_empty() => return Ok(None),
            (Some(_), Some(">")) => (TagKind::Close, 1),
            (None, Some(">")) => (TagKind::Open, 1),
            (None, Some(" ")) => (TagKind::WithAttributes, 1),
            (None, Some(end)) => (TagKind::Empty, end.len()),
            _ => return Ok(None),
        };
        Ok(Some(Tag { name, kind, rest: rest.skip(length) }))
    }
}

/// For the names of tools and of arguments.
pub(crate) fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
}

pub(crate) fn fits_in_tag(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(is_in_name)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tag<'a> {
    pub(crate) name: &'a str,
    pub(crate) kind: TagKind,
    pub(crate) rest: Lookahead<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TagKind {
    Open,
    Close,
    /// `<name/>`
    Empty,
    /// `<name` and a space. The tag's `rest` starts after that space.
    WithAttributes,
}

impl Tag<'_> {
    pub(crate) fn is(&self, kind: TagKind, name: &str) -> bool {
        self.kind == kind && self.name == name
    }
}
