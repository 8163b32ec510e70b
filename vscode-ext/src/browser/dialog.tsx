// A modal dialog, where an editor would use its own input box or tab.

import { type ComponentChildren, render } from "preact";

import { IconButton } from "../panel/parts";

/** Resolves once it has closed, to what `close` was given. */
export function showDialog<T>(
  title: string,
  kind: "question" | "viewer",
  content: (close: (value?: T) => void) => ComponentChildren,
): Promise<T | undefined> {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.className = kind;
  dialog.ariaLabel = title;
  let result: T | undefined;
  const close = (value?: T): void => {
    result = value;
    dialog.close();
  };
  render(
    <>
      <div class="heading">
        <h1>{title}</h1>
        <IconButton icon="close" label="Close" onClick={() => close()} />
      </div>
      {content(close)}
    </>,
    dialog,
  );
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      render(null, dialog);
      dialog.remove();
      resolve(result);
    });
  });
}

interface Question {
  title: string;
  prompt: string;
  placeHolder?: string;
  isSecret?: boolean;
  validateInput?: (text: string) => string | null;
}

export function askForText({
  title,
  prompt,
  placeHolder,
  isSecret,
  validateInput,
}: Question): Promise<string | undefined> {
  return showDialog<string>(title, "question", (close) => (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        close(new FormData(event.currentTarget).get("text") as string);
      }}
    >
      <label>
        {prompt}
        <input
          name="text"
          {...(isSecret ? { type: "password" } : { type: "text" })}
          placeholder={placeHolder}
          required={!!validateInput}
          autocomplete="off"
          autofocus
          onInput={({ currentTarget }) => currentTarget.setCustomValidity(validateInput?.(currentTarget.value) ?? "")}
        />
      </label>
      <button class="primary">Save</button>
    </form>
  ));
}

export function askToPick<T extends { name: string }>(title: string, choices: T[]): Promise<T | undefined> {
  return showDialog<T>(title, "question", (close) =>
    choices.map((choice) => (
      <button key={choice.name} class="secondary" onClick={() => close(choice)}>
        {choice.name}
      </button>
    )),
  );
}
