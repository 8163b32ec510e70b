// The agent's todo list, above the message box.

import type { VNode } from "preact";
import { useState } from "preact/hooks";

import type { Todo, TodoStatus } from "../common/protocol.generated";
import { Icon, StatusIcon } from "./parts";

const MARKS: Record<TodoStatus, { icon: string; word: string }> = {
  open: { icon: "circle-large", word: "Open" },
  inProgress: { icon: "arrow-circle-right", word: "In progress" },
  done: { icon: "pass", word: "Done" },
};

export function TodoList({ todos }: { todos: Todo[] }): VNode {
  const [isOpen, setOpen] = useState(true);
  const done = todos.filter(({ status }) => status === "done").length;
  return (
    <section class="goal" aria-label="Todo list">
      <button class="row" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name="checklist" />
        <strong>Todos</strong>
        <span class="path quiet">
          {done} of {todos.length} done
        </span>
        <Icon name={isOpen ? "chevron-down" : "chevron-right"} />
      </button>
      {isOpen && (
        <div class="body" tabIndex={0}>
          <ul class="tree">
            {todos.map(({ text, status }, index) => (
              <li key={index} class={status} title={text}>
                <StatusIcon {...MARKS[status]} />
                <span class={status === "done" ? "path quiet" : "path"}>{text}</span>
              </li>
            ))}
          </ul>
        </div>
      )}
    </section>
  );
}
