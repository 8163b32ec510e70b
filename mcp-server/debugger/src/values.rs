//! Reading a stopped program's variables.

mod comparison;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_wording::clip;
use serde_json::{Value, json};

use crate::expression::{Condition, Operand, Step, Syntax, VariablePath};
use crate::frame::Frame;
use crate::link::{Link, LinkError, ask, items, text};

/// One more than is ever shown, to know that there are more.
const MAX_CHILDREN: usize = 101;
const PREVIEW_CHILDREN: usize = 10;
/// What debuggers add beside the program's own variables.
const CLUTTER: [&str; 7] =
    ["special variables", "function variables", "class variables", "len()", "[raw]", "[[Prototype]]", "__proto__"];
const FROM_COMMON_JS: [&str; 4] = ["__dirname", "__filename", "exports", "module"];

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) value: String,
    /// For asking for its children, or 0. It is good only until the program goes on.
    reference: i64,
    is_function: bool,
}

impl Variable {
    fn of(name: &str, value: &Value, described: &Value) -> Self {
        let is_function = ["function", "module"].contains(&text(&described["type"]).to_lowercase().as_str());
        let reference = described["variablesReference"].as_i64().unwrap_or_default();
        Self { name: name.to_owned(), value: text(value).to_owned(), reference, is_function }
    }
}

/// One frame's variables.
pub(crate) struct Reader<'a> {
    link: &'a dyn Link,
    frame: i64,
    syntax: Syntax,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(link: &'a dyn Link, frame: &Frame) -> Self {
        Self { link, frame: frame.id, syntax: Syntax::of(&frame.file) }
    }

    /// Of all scopes, innermost first, since JavaScript spreads them over several.
    pub(crate) async fn locals(&self, with_globals: bool) -> Result<Vec<Variable>, LinkError> {
        let scopes = ask(self.link, "scopes", json!({ "frameId": self.frame })).await?;
        let mut found: Vec<Variable> = Vec::new();
        for scope in items(&scopes["scopes"]) {
            let is = |kind: &str| text(&scope["name"]).starts_with(kind);
            if scope["expensive"] == true || is("Register") || (!with_globals && (is("Global") || is("Static"))) {
                continue;
            }
            for variable in self.list(json!({ "variablesReference": scope["variablesReference"] })).await? {
                let is_noise = self.syntax == Syntax::JavaScript
                    && (FROM_COMMON_JS.contains(&variable.name.as_str())
                        || variable.name == "this" && ["undefined", "global", "{}"].contains(&variable.value.as_str()));
                if !is_noise && !variable.is_function && found.iter().all(|known| known.name != variable.name) {
                    found.push(self.previewed(variable).await);
                }
            }
        }
        Ok(found)
    }

    pub(crate) async fn children(&self, parent: &Variable) -> Result<Vec<Variable>, LinkError> {
        let mut children = self.first_children(parent, MAX_CHILDREN).await?;
        for child in &mut children {
            *child = self.previewed(child.clone()).await;
        }
        Ok(children)
    }

    pub(crate) async fn read(&self, path: &VariablePath) -> Result<Variable, LinkError> {
        Ok(self.previewed(self.find(path).await?).await)
    }

    /// Each name is looked up by itself too, since `and` and `or` may pass over a misspelt one.
    pub(crate) async fn holds(&self, condition: &Condition) -> Result<bool, LinkError> {
        for VariablePath { root, .. } in condition.variables().collect::<Vec<_>>() {
            self.evaluate(root).await?;
        }
        let negated = self.syntax.condition(&Condition::Not(condition.clone().into()));
        Ok(self.evaluate(&negated).await?.value.eq_ignore_ascii_case("false"))
    }

    /// LLDB's expressions know nothing of a `Vec` or of `.` on a pointer, so there the path is walked if need be.
    fn find<'b>(&'b self, path: &'b VariablePath) -> BoxFuture<'b, Result<Variable, LinkError>> {
        async move {
            let evaluated = self.evaluate(&self.syntax.path(path)).await;
            let Some((last, steps)) =
                path.steps.split_last().filter(|_| self.syntax == Syntax::C && evaluated.is_err())
            else {
                return evaluated;
            };
            let parent = self.find(&VariablePath { root: path.root.clone(), steps: steps.to_vec() }).await?;
            let name = match last {
                Step::Field(name) | Step::Index(Operand::Number(name)) => name.clone(),
                Step::Index(Operand::Variable(index)) => self.find(index).await?.value,
                Step::Index(_) => return evaluated,
            };
            let mut wanted = json!({ "variablesReference": parent.reference });
            if let (Step::Index(_), Ok(start)) = (last, name.parse::<u32>()) {
                (wanted["start"], wanted["count"]) = (start.into(), 1.into());
            }
            let children = if parent.reference > 0 { self.list(wanted).await? } else { Vec::new() };
            let child = children
                .into_iter()
                .find(|child| [name.clone(), format!("[{name}]"), format!("__{name}")].contains(&child.name));
            child.ok_or_else(|| LinkError::Refused(format!("{} has no part {name}", parent.name)))
        }
        .boxed()
    }

    async fn evaluate(&self, expression: &str) -> Result<Variable, LinkError> {
        let arguments = json!({ "expression": expression, "frameId": self.frame, "context": "watch" });
        let result = ask(self.link, "evaluate", arguments).await?;
        // js-debug gives an exception as the result.
        match text(&result["result"]).strip_prefix("Uncaught ") {
            Some(exception) => Err(LinkError::Refused(exception.to_owned())),
            None => Ok(Variable::of(expression, &result["result"], &result)),
        }
    }

    /// LLDB gives only a collection's size, or a struct's address.
    async fn previewed(&self, mut variable: Variable) -> Variable {
        let is_bare = variable.value.starts_with("size=")
            || variable.value.contains(" @ 0x")
            || variable.value.starts_with("0x") && !variable.value.contains('"');
        if self.syntax != Syntax::C || !is_bare {
            return variable;
        }
        let children = self.first_children(&variable, PREVIEW_CHILDREN + 1).await.unwrap_or_default();
        let Some(is_list) = children.first().map(|first| first.name.starts_with('[')) else { return variable };
        let show =
            |child: &Variable| if is_list { child.value.clone() } else { format!("{}: {}", child.name, child.value) };
        let mut parts: Vec<String> = children.iter().take(PREVIEW_CHILDREN).map(show).collect();
        parts.extend((children.len() > PREVIEW_CHILDREN).then(|| "…".to_owned()));
        let size = variable
            .value
            .split(' ')
            .next()
            .filter(|size| size.starts_with("size="))
            .map(|size| format!("{size} "))
            .unwrap_or_default();
        variable.value =
            if is_list { format!("{size}[{}]", parts.join(", ")) } else { format!("{size}{{{}}}", parts.join(", ")) };
        variable
    }

    async fn first_children(&self, parent: &Variable, count: usize) -> Result<Vec<Variable>, LinkError> {
        if parent.reference == 0 {
            return Ok(Vec::new());
        }
        let mut wanted = json!({ "variablesReference": parent.reference });
        // The others cut long lists by themselves, and LLDB would send a million.
        if self.syntax == Syntax::C {
            (wanted["start"], wanted["count"]) = (0.into(), count.into());
        }
        let children = self.list(wanted).await?.into_iter();
        Ok(children.take(count).collect())
    }

    async fn list(&self, wanted: Value) -> Result<Vec<Variable>, LinkError> {
        let listed = ask(self.link, "variables", wanted).await?;
        let own = items(&listed["variables"]).iter().filter(|found| !is_clutter(text(&found["name"])));
        Ok(own.map(|found| Variable::of(text(&found["name"]), &found["value"], found)).collect())
    }
}

/// pytest keeps the parts of an assertion in locals of its own.
fn is_clutter(name: &str) -> bool {
    CLUTTER.contains(&name) || name.starts_with("@py")
}

/// Also cuts what is far too long to be shown, before any more work is spent on it.
pub(crate) fn one_line(text: &str) -> String {
    clip(text, 10_000).lines().map(str::trim).collect::<Vec<_>>().join(" ").trim().to_owned()
}
