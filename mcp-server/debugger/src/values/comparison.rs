//! Evaluates a condition by reading its variables, for the cases that LLDB or Delve get wrong, or cannot do.

use std::cmp::Ordering;

use futures::FutureExt;
use futures::future::BoxFuture;

use super::Reader;
use crate::expression::{Condition, Operand, Syntax, VariablePath};
use crate::link::LinkError;

const MAX_SEARCHED: usize = 1000;

enum Plain {
    /// Ids and times in nanoseconds have more digits than a float holds.
    Whole(i128),
    Real(f64),
    Text(String),
}

impl PartialEq for Plain {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Plain {
    #[expect(clippy::cast_precision_loss, reason = "C and Go compare a whole number with a real one so too")]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Whole(left), Self::Whole(right)) => Some(left.cmp(right)),
            (Self::Whole(left), Self::Real(right)) => (*left as f64).partial_cmp(right),
            (Self::Real(left), Self::Whole(right)) => left.partial_cmp(&(*right as f64)),
            (Self::Real(left), Self::Real(right)) => left.partial_cmp(right),
            (Self::Text(left), Self::Text(right)) => Some(left.cmp(right)),
            _ => None,
        }
    }
}

impl Reader<'_> {
    pub(crate) fn compare_values<'a>(&'a self, condition: &'a Condition) -> BoxFuture<'a, Result<bool, LinkError>> {
        async move {
            Ok(match condition {
                Condition::Is(operand) => self.order(operand, &Operand::Null).await? != Some(Ordering::Equal),
                Condition::In(item, whole) => self.contains(whole, self.plain(item).await?).await?,
                Condition::Not(inner) => !self.compare_values(inner).await?,
                Condition::And(left, right) => self.compare_values(left).await? && self.compare_values(right).await?,
                Condition::Or(left, right) => self.compare_values(left).await? || self.compare_values(right).await?,
                Condition::Compare(left, comparison, right) => match self.order(left, right).await? {
                    Some(Ordering::Less) => ["<", "<=", "!="].contains(comparison),
                    Some(Ordering::Equal) => ["==", "<=", ">="].contains(comparison),
                    Some(Ordering::Greater) => [">", ">=", "!="].contains(comparison),
                    None => *comparison == "!=",
                },
            })
        }
        .boxed()
    }

    async fn order(&self, left: &Operand, right: &Operand) -> Result<Option<Ordering>, LinkError> {
        Ok(self.plain(left).await?.partial_cmp(&self.plain(right).await?))
    }

    async fn contains(&self, whole: &Operand, item: Plain) -> Result<bool, LinkError> {
        if let (Ok(Plain::Text(text)), Plain::Text(part)) = (self.plain(whole).await, &item) {
            return Ok(text.contains(part));
        }
        let Operand::Variable(path) = whole else { return Ok(false) };
        let whole = self.find(path).await?;
        let children = self.first_children(&whole, MAX_SEARCHED).await?;
        let is_map = whole.value.starts_with("map[");
        let items: Vec<Plain> =
            children.iter().filter_map(|child| parse(if is_map { &child.name } else { &child.value })).collect();
        if items.contains(&item) || items.len() == self.length(path).await? {
            return Ok(items.contains(&item));
        }
        Err(LinkError::Refused(format!("{} is too long to search, or holds more than numbers and texts", whole.name)))
    }

    async fn length(&self, path: &VariablePath) -> Result<usize, LinkError> {
        let whole = self.find(path).await?;
        let counted = match (self.syntax, parse(&whole.value)) {
            (Syntax::Go, _) => self.evaluate(&format!("len({})", self.syntax.path(path))).await?.value.parse().ok(),
            (_, Some(Plain::Text(text))) => Some(text.len()),
            _ if let Some(size) = whole.value.strip_prefix("size=") => {
                size.split(' ').next().and_then(|size| size.parse().ok())
            }
            _ => {
                let children = self.first_children(&whole, MAX_SEARCHED).await?;
                children
                    .first()
                    .filter(|first| first.name == "[0]" && children.len() < MAX_SEARCHED)
                    .map(|_| children.len())
            }
        };
        counted.ok_or_else(|| LinkError::Refused(format!("the length of {} is not known", whole.name)))
    }

    async fn plain(&self, operand: &Operand) -> Result<Plain, LinkError> {
        let shown = match operand {
            Operand::Variable(path) => self.find(path).await?.value,
            Operand::Length(path) => self.length(path).await?.to_string(),
            Operand::Text { text, .. } => return Ok(Plain::Text(text.clone())),
            Operand::Number(number) => number.clone(),
            Operand::Boolean(value) => value.to_string(),
            Operand::Null => "0".to_owned(),
        };
        parse(&shown).ok_or_else(|| LinkError::Refused(format!("{shown:.60} is neither a number nor a text")))
    }
}

/// As LLDB shows a value: a text may follow its address, and a character its code.
fn parse(shown: &str) -> Option<Plain> {
    if let Some(quote) = shown.chars().last().filter(|last| matches!(last, '"' | '\'')) {
        let inside = shown.split_once(quote)?.1.strip_suffix(quote)?;
        let text = serde_json::from_str(&format!("\"{inside}\"")).unwrap_or_else(|_| inside.replace("\\0", "\0"));
        return Some(Plain::Text(text));
    }
    let first = shown.split(' ').next()?;
    let address = || i128::from_str_radix(first.strip_prefix("0x")?, 16).ok();
    let truth = || first.parse::<bool>().ok().map(i128::from);
    let whole = first.parse().ok().or_else(truth).or_else(address);
    whole.map(Plain::Whole).or_else(|| first.parse().ok().map(Plain::Real))
}

#[test]
fn whole_numbers_are_compared_exactly() {
    assert!(parse("1800000000000000001") > parse("1800000000000000000"));
    assert!(parse("2") == parse("2.0") && parse("0x10") == parse("16") && parse("2") < parse("2.5"));
}
