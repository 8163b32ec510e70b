//! Writes a parsed condition or path in the language of the program.

use std::fmt::Write;
use std::path::Path;

use super::{Condition, Operand, Step, VariablePath};

/// These call the language's own methods, and none that a program's class has.
const LENGTH_IN_JAVASCRIPT: &str = "(($v) => typeof $v === \"string\" || Array.isArray($v) || ArrayBuffer.isView($v) \
    ? $v.length : $v instanceof Map || $v instanceof Set ? $v.size : Object.keys($v).length)";
const HAS_IN_JAVASCRIPT: &str = "(($v, $i) => typeof $v === \"string\" ? String.prototype.includes.call($v, $i) \
    : Array.isArray($v) || ArrayBuffer.isView($v) ? Array.prototype.includes.call($v, $i) \
    : $v instanceof Map ? Map.prototype.has.call($v, $i) : $v instanceof Set ? Set.prototype.has.call($v, $i) : $i in $v)";

/// Calls a built-in type's own method. The program may have its own `len`, and a class of its own a `__len__`.
fn in_python(method: &str, arguments: &str) -> String {
    format!(
        "(lambda b, v, *rest: ([t for t in (b.list, b.tuple, b.str, b.bytes, b.dict, b.set, b.frozenset, b.range, \
         __import__(\"collections\").deque) if b.issubclass(b.type(v), t)] or \
         b.dict()[\"len and in take only a built-in collection or a text\"])[0].{method}(v, *rest))\
         (__import__(\"builtins\"), {arguments})"
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Python,
    JavaScript,
    Go,
    /// Also what LLDB takes for Rust, and the likeliest to suit an unknown language.
    C,
}

impl Syntax {
    pub(crate) fn of(file: &Path) -> Self {
        match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("py" | "pyw") => Self::Python,
            Some("js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx") => Self::JavaScript,
            Some("go") => Self::Go,
            _ => Self::C,
        }
    }

    /// Always in brackets, so that it cannot start with one of a debugger's own commands.
    pub fn condition(self, condition: &Condition) -> String {
        let [not, and, or] = if self == Self::Python { ["not ", "and", "or"] } else { ["!", "&&", "||"] };
        match condition {
            Condition::Is(operand) => format!("({})", self.operand(operand)),
            Condition::Compare(left, comparison, right) => {
                let is_strict = self == Self::JavaScript
                    && matches!(*comparison, "==" | "!=")
                    && ![left, right].contains(&&Operand::Null);
                let strict = if is_strict { "=" } else { "" };
                format!("({} {comparison}{strict} {})", self.operand(left), self.operand(right))
            }
            Condition::In(item, whole) => {
                let (item, whole) = (self.operand(item), self.operand(whole));
                match self {
                    Self::Python => format!("({})", in_python("__contains__", &format!("{whole}, {item}"))),
                    Self::JavaScript => format!("({HAS_IN_JAVASCRIPT}({whole}, {item}))"),
                    // Helve evaluates it itself.
                    Self::Go | Self::C => format!("({item} in {whole})"),
                }
            }
            Condition::Not(inner) => format!("({not}{})", self.condition(inner)),
            Condition::And(left, right) => format!("({} {and} {})", self.condition(left), self.condition(right)),
            Condition::Or(left, right) => format!("({} {or} {})", self.condition(left), self.condition(right)),
        }
    }

    pub fn path(self, VariablePath { root, steps }: &VariablePath) -> String {
        let step = |step: &Step| match step {
            Step::Field(name) => format!(".{name}"),
            Step::Index(index) => format!("[{}]", self.operand(index)),
        };
        std::iter::once(root.clone()).chain(steps.iter().map(step)).collect()
    }

    fn operand(self, operand: &Operand) -> String {
        match (operand, self) {
            (Operand::Variable(path), _) => self.path(path),
            (Operand::Length(path), Self::Python) => in_python("__len__", &self.path(path)),
            (Operand::Length(path), Self::JavaScript) => format!("{LENGTH_IN_JAVASCRIPT}({})", self.path(path)),
            (Operand::Length(path), _) => format!("len({})", self.path(path)),
            (Operand::Number(number), _) => number.clone(),
            (Operand::Text { text, is_single_quoted: true }, Self::C | Self::Go) if text.chars().count() == 1 => {
                text.chars().map(u32::from).sum::<u32>().to_string()
            }
            (Operand::Text { text, .. }, _) => self.quoted(text),
            (Operand::Boolean(true), Self::Python) => "True".to_owned(),
            (Operand::Boolean(false), Self::Python) => "False".to_owned(),
            (Operand::Boolean(value), _) => value.to_string(),
            (Operand::Null, Self::Python) => "None".to_owned(),
            (Operand::Null, Self::JavaScript) => "null".to_owned(),
            (Operand::Null, Self::Go) => "nil".to_owned(),
            (Operand::Null, Self::C) => "0".to_owned(),
        }
    }

    /// All punctuation is escaped, since adapters give braces, `@` and `%` meanings of their own, even inside quotes.
    fn quoted(self, text: &str) -> String {
        let mut quoted = String::from('"');
        for character in text.chars() {
            let code = u32::from(character);
            let is_plain = character.is_alphanumeric() || " _-.,:/".contains(character);
            let _ = match self {
                _ if is_plain || code > 0xffff => write!(quoted, "{character}"),
                Self::C if character.is_ascii() => write!(quoted, "\\{code:03o}"),
                _ => write!(quoted, "\\u{code:04x}"),
            };
        }
        quoted + "\""
    }
}
