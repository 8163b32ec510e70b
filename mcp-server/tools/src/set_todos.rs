use helve_gate::{Call, Hints, Loaded, Meta, Output, TODOS_GROUP, Todo, TodoStatus, Tool, ToolError, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

const MAX_TODOS: usize = 50;

/// For a long job, keep a todo list, one line each: `[ ]` open, `[>]` in progress, `[x]` done.
///
/// Each call replaces the whole list. The user sees it, and it stays when room is made in the context. Offered only to
/// Helve's own agent.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct SetTodos {
    /// The whole list. Empty text clears it.
    #[schemars(length(max = 4000))]
    list: String,
}

impl Tool for SetTodos {
    const NAME: &str = "set_todos";
    const GROUP: &str = TODOS_GROUP;
    const HINTS: Hints = Hints { idempotent: false, ..Hints::READS };
    const META: Meta = Meta { granted_by: &["todo", "todowrite", "todoread"], ..Meta::new(ToolKind::Other, "Todos") };

    async fn run(self, _: &Call, (): &()) -> Result<Output, ToolError> {
        let todos: Vec<Todo> = self.list.lines().filter_map(todo_in).collect();
        if todos.len() > MAX_TODOS {
            return Err(ToolError::Failed(format!("The list has over {MAX_TODOS} lines.\nJoin some of them.")));
        }
        let done = todos.iter().filter(|todo| todo.status == TodoStatus::Done).count();
        let summary = format!("{done} of {} done", todos.len());
        Ok(Output { loaded: Some(Loaded::Todos(todos)), ..Output::new(format!("Saved: {summary}."), summary) })
    }
}

/// A line may start like an item of a Markdown list. One with no box is open.
fn todo_in(line: &str) -> Option<Todo> {
    let line = line.trim();
    let is_bullet = |word: &str| {
        ["-", "*", "+"].contains(&word)
            || word.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok())
    };
    let line = line.split_once(' ').filter(|(first, _)| is_bullet(first)).map_or(line, |(_, rest)| rest.trim_start());
    let (status, text) = match line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some(("x" | "X" | "✓", text)) => (TodoStatus::Done, text),
        Some((">" | "~" | "/", text)) => (TodoStatus::InProgress, text),
        Some(("" | " ", text)) => (TodoStatus::Open, text),
        _ => (TodoStatus::Open, line),
    };
    (!text.trim().is_empty()).then(|| Todo { text: text.trim().to_owned(), status })
}

#[test]
fn a_number_is_a_bullet_only_with_its_mark() {
    assert_eq!(
        ["3 tests fail", "3. tests fail"].map(|line| todo_in(line).unwrap().text),
        ["3 tests fail", "tests fail"]
    );
}
