//! The small language of conditions and watches. A debugger runs whatever it is sent, so it is never sent the model's
//! text: only what [`emit`] writes from these types, which can hold no call of the program's and no assignment.

mod emit;

pub use self::emit::Syntax;

const COMPARISONS: [(&str, &str); 10] = [
    ("===", "=="),
    ("!==", "!="),
    ("==", "=="),
    ("!=", "!="),
    ("<=", "<="),
    (">=", ">="),
    ("<", "<"),
    (">", ">"),
    ("is not", "!="),
    ("is", "=="),
];

/// Such as `order.items[i]["name"]`.
#[derive(Clone, Debug, PartialEq)]
pub struct VariablePath {
    pub(crate) root: String,
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    Field(String),
    Index(Operand),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Variable(VariablePath),
    Length(VariablePath),
    /// Only digits, a sign and a point.
    Number(String),
    Text {
        text: String,
        is_single_quoted: bool,
    },
    Boolean(bool),
    Null,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Is(Operand),
    Compare(Operand, &'static str, Operand),
    /// An item, a key or a part of a text, and what it is looked for in.
    In(Operand, Operand),
    Not(Box<Self>),
    And(Box<Self>, Box<Self>),
    Or(Box<Self>, Box<Self>),
}

impl VariablePath {
    pub fn parse(text: &str) -> Result<Self, String> {
        Parser::whole(text, Parser::path, "a variable's path, such as order.items[2] or prices[\"tea\"]")
    }

    /// The first of `names` that it reads, as its root or as an index.
    pub(crate) fn first_of<'a>(&self, names: &'a [String]) -> Option<&'a String> {
        let in_index = |step: &Step| match step {
            Step::Index(Operand::Variable(path) | Operand::Length(path)) => path.first_of(names),
            _ => None,
        };
        names.iter().find(|name| **name == self.root).or_else(|| self.steps.iter().find_map(in_index))
    }
}

impl Condition {
    pub fn parse(text: &str) -> Result<Self, String> {
        let form =
            "a condition: compare variables and literals, joined by and, or, not, as in i >= 3 and name == \"tea\"";
        Parser::whole(text, Parser::or, form)
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &VariablePath> {
        self.operands().into_iter().filter_map(|operand| match operand {
            Operand::Variable(path) | Operand::Length(path) => Some(path),
            _ => None,
        })
    }

    pub(crate) fn has_membership(&self) -> bool {
        match self {
            Self::In(..) => true,
            Self::Is(_) | Self::Compare(..) => false,
            Self::Not(inner) => inner.has_membership(),
            Self::And(left, right) | Self::Or(left, right) => left.has_membership() || right.has_membership(),
        }
    }

    /// Whether it has no strings, fields, indexes or collections.
    pub fn is_of_plain_numbers(&self) -> bool {
        self.variables().all(|path| path.steps.is_empty())
            && !self.has_membership()
            && !self.operands().iter().any(|operand| matches!(operand, Operand::Text { .. } | Operand::Length(_)))
    }

    fn operands(&self) -> Vec<&Operand> {
        match self {
            Self::Is(operand) => vec![operand],
            Self::Compare(left, _, right) | Self::In(left, right) => vec![left, right],
            Self::Not(inner) => inner.operands(),
            Self::And(left, right) | Self::Or(left, right) => [left.operands(), right.operands()].concat(),
        }
    }
}

/// The tools' schemas bound the text's length, and so the depth. On failure, `rest` starts at what is wrong.
struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn whole<T>(text: &'a str, parse: fn(&mut Self) -> Option<T>, form: &str) -> Result<T, String> {
        let mut parser = Self { rest: text };
        parse(&mut parser).filter(|_| parser.rest.trim().is_empty()).ok_or_else(|| {
            let place = match parser.rest.trim() {
                "" => "It ends too soon".to_owned(),
                rest => format!("It goes wrong at `{rest:.30}`"),
            };
            format!(
                "`{text}` is not {form}. {place}. No calls but len, and no arithmetic, assignments or __special__ names are possible."
            )
        })
    }

    fn take(&mut self, token: &str) -> bool {
        let is_word = token.ends_with(is_name_character);
        let after = self.rest.trim_start().strip_prefix(token);
        let after = after.filter(|after| !(is_word && after.starts_with(is_name_character)));
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let start = self.rest.trim_start();
        self.rest = start.trim_start_matches(belongs);
        &start[..start.len() - self.rest.len()]
    }

    fn or(&mut self) -> Option<Condition> {
        let left = self.and()?;
        Some(if self.take("or") || self.take("||") { Condition::Or(left.into(), self.or()?.into()) } else { left })
    }

    fn and(&mut self) -> Option<Condition> {
        let left = self.single()?;
        Some(if self.take("and") || self.take("&&") { Condition::And(left.into(), self.and()?.into()) } else { left })
    }

    fn single(&mut self) -> Option<Condition> {
        if self.take("not") || self.take("!") {
            return Some(Condition::Not(self.single()?.into()));
        }
        if self.take("(") {
            return self.or().filter(|_| self.take(")"));
        }
        let left = self.operand()?;
        if self.take("not") {
            return self.take("in").then(|| self.membership(left))?.map(|inner| Condition::Not(inner.into()));
        } else if self.take("in") {
            return self.membership(left);
        }
        Some(match COMPARISONS.iter().find(|(written, _)| self.take(written)) {
            Some((_, comparison)) => Condition::Compare(left, comparison, self.operand()?),
            None => Condition::Is(left),
        })
    }

    /// What follows `in`. A list that is written out becomes a comparison with each of its items.
    fn membership(&mut self, item: Operand) -> Option<Condition> {
        let Some((_, end)) = [("[", "]"), ("(", ")")].into_iter().find(|(start, _)| self.take(start)) else {
            return Some(Condition::In(item, self.operand()?));
        };
        let mut any = Condition::Compare(item.clone(), "==", self.operand()?);
        while self.take(",") && !self.rest.trim_start().starts_with(end) {
            any = Condition::Or(any.into(), Condition::Compare(item.clone(), "==", self.operand()?).into());
        }
        self.take(end).then_some(any)
    }

    fn operand(&mut self) -> Option<Operand> {
        if self.take("len(") {
            return self.path().filter(|_| self.take(")")).map(Operand::Length);
        }
        let words = [
            (&["true", "True"][..], Operand::Boolean(true)),
            (&["false", "False"], Operand::Boolean(false)),
            (&["null", "None", "nil", "NULL", "nullptr", "undefined"], Operand::Null),
        ];
        if let Some((_, literal)) =
            words.into_iter().find(|(spellings, _)| spellings.iter().any(|word| self.take(word)))
        {
            return Some(literal);
        }
        match self.rest.trim_start().chars().next()? {
            quote @ ('"' | '\'') => self.text(quote),
            '-' | '0'..='9' => {
                let number = self.take_while(|character| matches!(character, '-' | '.' | '0'..='9'));
                // Normalised, since 010 is eight in C.
                let whole = number.parse::<i128>().ok().map(|whole| whole.to_string());
                let real = number.parse::<f64>().ok().filter(|real| real.is_finite()).map(|real| format!("{real:?}"));
                whole.or(real).map(Operand::Number)
            }
            _ => self.path().map(Operand::Variable),
        }
    }

    fn text(&mut self, quote: char) -> Option<Operand> {
        let mut characters = self.rest.trim_start()[1..].chars();
        let mut text = String::new();
        loop {
            text.push(match characters.next()? {
                end if end == quote => break,
                '\\' => match characters.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    '0' => '\0',
                    other => other,
                },
                other => other,
            });
        }
        self.rest = characters.as_str();
        Some(Operand::Text { text, is_single_quoted: quote == '\'' })
    }

    fn path(&mut self) -> Option<VariablePath> {
        let root = self.name().filter(|name| !name.starts_with(char::is_numeric))?;
        let mut path = VariablePath { root: root.to_owned(), steps: Vec::new() };
        loop {
            if self.take(".") || self.take("->") {
                let private = if self.take("#") { "#" } else { "" };
                path.steps.push(Step::Field(format!("{private}{}", self.name()?)));
            } else if self.take("[") {
                path.steps.push(Step::Index(self.operand().filter(|_| self.take("]"))?));
            } else {
                return Some(path);
            }
        }
    }

    /// A name such as `__class__` or `__proto__` leads out of the program's data and into its runtime.
    fn name(&mut self) -> Option<&'a str> {
        let before = self.rest;
        let name = self.take_while(is_name_character);
        if name.is_empty() || name.starts_with("__") && name.ends_with("__") {
            self.rest = before;
            return None;
        }
        Some(name)
    }
}

pub(crate) fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn one_condition_in_each_syntax() {
        let condition = Condition::parse("not done && (a.b[i]->c >= -1.50 or x is not None) and s === 'é{'").unwrap();
        for (syntax, emitted) in [
            (Syntax::Python, r#"((not (done)) and (((a.b[i].c >= -1.5) or (x != None)) and (s == "é\u007b")))"#),
            (Syntax::JavaScript, r#"((!(done)) && (((a.b[i].c >= -1.5) || (x != null)) && (s === "é\u007b")))"#),
            (Syntax::Go, r#"((!(done)) && (((a.b[i].c >= -1.5) || (x != nil)) && (s == "é\u007b")))"#),
            (Syntax::C, r#"((!(done)) && (((a.b[i].c >= -1.5) || (x != 0)) && (s == "é\173")))"#),
        ] {
            assert_eq!(syntax.condition(&condition), emitted);
        }
        assert_eq!(Syntax::C.condition(&Condition::parse("c == 'a' || n == 010").unwrap()), "((c == 97) || (n == 10))");
    }

    #[test]
    fn code_is_refused() {
        let code = "f()|x = 1|x += 1|x++|(x := 1)|a.b(1) > 0|x; y|`id`|a[f(1)]|x.__class__|new Foo|lambda: 1|\
            len(f())|len(x, y)|x in f()|x in [f()]|x == 1 # y|1--1|x\nimport os|a < b < c|'open|";
        for text in code.split('|') {
            assert!(Condition::parse(text).is_err() && VariablePath::parse(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(5),
            cases: 2000,
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn nothing_that_parses_is_emitted_as_a_call_or_an_assignment(
            text in r#"(x|y|\.|\[|\]|\(|\)|==|=|<|!| and |-|1|'|"|\\|\{|@| ){1,7}"#,
        ) {
            static OUTSIDE_GRAMMAR: LazyLock<regex::Regex> =
                LazyLock::new(|| regex::Regex::new(r#"[\w\])"]\(|[^=!<>]=[^=]|[{}@'`;]|\\[^u0-7]"#).unwrap());
            for syntax in [Syntax::Python, Syntax::JavaScript, Syntax::Go, Syntax::C] {
                let emitted = Condition::parse(&text).map(|condition| syntax.condition(&condition)).unwrap_or_default();
                prop_assert!(!OUTSIDE_GRAMMAR.is_match(&emitted), "{text} became {emitted}");
            }
        }
    }
}
