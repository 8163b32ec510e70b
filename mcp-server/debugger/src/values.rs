//! Reading a stopped program's variables.

mod comparison;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_wording::clip;

use crate::expression::{Condition, Operand, Step, Syntax, VariablePath};
use crate::frame::Frame;
use crate::link::{Link, LinkError, ask};
use crate::protocol::{Evaluate, Evaluated, GetVariables, Scopes, Variable};

pub(crate) const UNDECLARED: &str = "not declared yet";
/// What js-debug calls these, and so the inspector too.
pub(crate) const RETURN_VALUE: &str = "Return value";
pub(crate) const PROMISE_RESULT: &str = "[[PromiseResult]]";
pub(crate) const CATCH_SCOPE: &str = "Catch Block";
/// One more than is ever shown, to know that there are more.
const MAX_CHILDREN: usize = 101;
const PREVIEW_CHILDREN: usize = 10;
/// What debuggers add beside the program's own variables.
const CLUTTER: [&str; 7] =
    ["special variables", "function variables", "class variables", "len()", "[raw]", "[[Prototype]]", "__proto__"];
const FROM_COMMON_JS: [&str; 4] = ["__dirname", "__filename", "exports", "module"];

/// One frame's variables.
pub(crate) struct Reader<'a> {
    link: &'a dyn Link,
    frame: i64,
    syntax: Syntax,
    undeclared: &'a [String],
}

impl<'a> Reader<'a> {
    pub(crate) fn new(link: &'a dyn Link, frame: &'a Frame) -> Self {
        Self { link, frame: frame.id, syntax: Syntax::of(&frame.file), undeclared: &frame.undeclared }
    }

    /// Of all scopes, innermost first, since JavaScript spreads them over several.
    pub(crate) async fn locals(&self, with_globals: bool) -> Result<Vec<Variable>, LinkError> {
        let mut found: Vec<Variable> = Vec::new();
        for scope in ask(self.link, Scopes { frame_id: self.frame }).await?.scopes {
            let is = |kind: &str| scope.name.starts_with(kind);
            if scope.expensive || is("Register") || (!with_globals && (is("Global") || is("Static"))) {
                continue;
            }
            for variable in self.list(scope.variables_reference, None).await? {
                let is_noise = self.syntax == Syntax::JavaScript
                    && (FROM_COMMON_JS.contains(&variable.name.as_str())
                        || variable.name == "this" && ["undefined", "global", "{}"].contains(&variable.value.as_str()));
                let is_function = matches!(variable.r#type.to_lowercase().as_str(), "function" | "module");
                // LLDB adds the place to a name that two variables have.
                let is_declared = !self.undeclared.iter().any(|name| variable.name.split(" @ ").next() == Some(name));
                if is_declared && !is_noise && !is_function && found.iter().all(|known| known.name != variable.name) {
                    found.push(self.previewed(variable).await);
                }
            }
        }
        Ok(found)
    }

    /// The variables of the innermost scope whose name starts with `kind`.
    pub(crate) async fn scope(&self, kind: &str) -> Vec<Variable> {
        let scopes = ask(self.link, Scopes { frame_id: self.frame }).await.unwrap_or_default().scopes;
        let scope = scopes.iter().find(|scope| scope.name.starts_with(kind));
        self.list(scope.map_or(0, |scope| scope.variables_reference), None).await.unwrap_or_default()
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
        for path in condition.variables().collect::<Vec<_>>() {
            self.check_declared(path)?;
            self.evaluate(&path.root).await?;
        }
        let negated = self.syntax.condition(&Condition::Not(condition.clone().into()));
        Ok(self.evaluate(&negated).await?.value.eq_ignore_ascii_case("false"))
    }

    /// LLDB's expressions know nothing of a `Vec` or of `.` on a pointer, so there the path is walked if need be.
    fn find<'b>(&'b self, path: &'b VariablePath) -> BoxFuture<'b, Result<Variable, LinkError>> {
        async move {
            self.check_declared(path)?;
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
            let start = name.parse().ok().filter(|_| matches!(last, Step::Index(_)));
            let children = self.list(parent.variables_reference, start.map(|start| (start, 1))).await?;
            let names = [format!("[{name}]"), format!("__{name}"), name.clone()];
            let child = children.into_iter().find(|child| names.contains(&child.name));
            child.ok_or_else(|| LinkError::Refused(format!("{} has no part {name}", parent.name)))
        }
        .boxed()
    }

    fn check_declared(&self, path: &VariablePath) -> Result<(), LinkError> {
        let name = path.first_of(self.undeclared);
        name.map_or(Ok(()), |name| Err(LinkError::Refused(format!("{name} is {UNDECLARED}"))))
    }

    pub(crate) async fn evaluate(&self, expression: &str) -> Result<Variable, LinkError> {
        let request = Evaluate { expression: expression.to_owned(), frame_id: self.frame, context: "watch".to_owned() };
        let Evaluated { result, variables_reference } = ask(self.link, request).await?;
        // js-debug gives an exception as the result.
        match result.strip_prefix("Uncaught ") {
            Some(exception) => Err(LinkError::Refused(exception.to_owned())),
            None => Ok(Variable { name: expression.into(), value: result, r#type: String::new(), variables_reference }),
        }
    }

    /// LLDB gives only a collection's size, or a struct's address. Of a returned object, js-debug gives only its class.
    pub(crate) async fn previewed(&self, mut variable: Variable) -> Variable {
        let value = &variable.value;
        let is_bare = match self.syntax {
            Syntax::C => {
                value.starts_with("size=") || value.contains(" @ 0x") || value.starts_with("0x") && !value.contains('"')
            }
            Syntax::JavaScript => {
                [RETURN_VALUE, PROMISE_RESULT].contains(&&*variable.name) && !value.contains([' ', '[', '{'])
            }
            Syntax::Go | Syntax::Python => false,
        };
        if !is_bare {
            return variable;
        }
        let mut children = self.first_children(&variable, PREVIEW_CHILDREN + 1).await.unwrap_or_default();
        let Some(first) = children.first() else { return variable };
        let is_list = first.name == "0" || self.syntax == Syntax::C && first.name.starts_with('[');
        children.retain(|child| !is_list || child.name != "length");
        let show =
            |child: &Variable| if is_list { child.value.clone() } else { format!("{}: {}", child.name, child.value) };
        let mut parts: Vec<String> = children.iter().take(PREVIEW_CHILDREN).map(show).collect();
        parts.extend((children.len() > PREVIEW_CHILDREN).then(|| "…".to_owned()));
        let parts = if is_list { format!("[{}]", parts.join(", ")) } else { format!("{{{}}}", parts.join(", ")) };
        variable.value = match variable.value.split(' ').next() {
            Some(size) if size.starts_with("size=") => format!("{size} {parts}"),
            _ => parts,
        };
        variable
    }

    async fn first_children(&self, parent: &Variable, count: usize) -> Result<Vec<Variable>, LinkError> {
        // The other debuggers cut long lists by themselves, but LLDB would send a million items.
        let page = (self.syntax == Syntax::C).then_some((0, count));
        Ok(self.list(parent.variables_reference, page).await?.into_iter().take(count).collect())
    }

    /// A reference of 0 means no children. `page` is the first index and the number wanted.
    async fn list(&self, variables_reference: i64, page: Option<(u32, usize)>) -> Result<Vec<Variable>, LinkError> {
        if variables_reference == 0 {
            return Ok(Vec::new());
        }
        let (start, count) = page.unzip();
        let listed = ask(self.link, GetVariables { variables_reference, start, count }).await?.variables;
        Ok(listed.into_iter().filter(|variable| !is_clutter(&variable.name)).collect())
    }
}

/// pytest keeps the parts of an assertion in locals of its own, and debugpy what earlier calls have returned.
fn is_clutter(name: &str) -> bool {
    CLUTTER.contains(&name) || name.starts_with("@py") || name.starts_with("(return) ")
}

/// Joins the lines of a value. A very long one is cut first, to save work.
pub(crate) fn join_lines(text: &str) -> String {
    clip(text, 10_000).lines().map(str::trim).collect::<Vec<_>>().join(" ").trim().to_owned()
}
