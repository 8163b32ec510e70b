use serde_json::Value;

/// A line and a column, both counted from 0, and the latter in UTF-16.
pub(super) type Position = (u32, u32);

pub(super) fn position_of(location: &Value) -> Position {
    let number = |key| location[key].as_u64().and_then(|number| number.try_into().ok()).unwrap_or_default();
    (number("lineNumber"), number("columnNumber"))
}

#[derive(Clone, Copy)]
pub(super) struct Mapping {
    pub(super) generated: Position,
    /// The index of a source whose text is known, and the place in it.
    pub(super) original: Option<(usize, Position)>,
    /// It has a source, but one that is stale or gone.
    pub(super) is_lost: bool,
}
