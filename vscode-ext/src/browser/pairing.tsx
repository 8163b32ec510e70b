// All that a browser sees until it is paired.

import type { VNode } from "preact";
import { useState } from "preact/hooks";

import { messageOf } from "../common/errors";
import { Callout } from "../panel/parts";
import { Mark } from "../panel/welcome";
import { pair, usualName } from "./credential";

export function Pairing({ problem: first, onPaired }: { problem?: string; onPaired: () => void }): VNode {
  const [problem, setProblem] = useState(first);
  const submit = (form: HTMLFormElement): void => {
    const data = new FormData(form);
    pair(data.get("code") as string, data.get("name") as string).then(onPaired, (error: unknown) =>
      setProblem(messageOf(error)),
    );
  };
  return (
    <main class="page set-up pairing">
      <Mark />
      <h1>Pair this browser</h1>
      <p>
        Type the code that <code>helve serve</code> shows. A browser that is paired gives one too, under Settings.
      </p>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <label>
          Pairing code
          <input
            name="code"
            required
            autocomplete="one-time-code"
            autocapitalize="characters"
            spellcheck={false}
            placeholder="XXXX-XXXX"
          />
        </label>
        <label>
          Name of this device
          <input name="name" maxLength={40} defaultValue={usualName()} />
        </label>
        <div role="alert">{problem && <Callout tone="error">{problem}</Callout>}</div>
        <div class="actions">
          <button class="primary">Pair</button>
        </div>
      </form>
    </main>
  );
}
