// The commands that run in the background, above the message box.

import type { VNode } from "preact";

import type { RunningCommand } from "../common/protocol.generated";
import { useHost } from "./host";
import { Icon } from "./parts";

export function BackgroundList({ commands }: { commands: RunningCommand[] }): VNode {
  const host = useHost();
  return (
    <section class="background" aria-label="Background commands">
      <div class="quiet">Running in the background</div>
      <ul>
        {commands.map(({ id, command, isSandboxed }) => (
          <li key={id}>
            <Icon name="terminal" />
            <span class="path" title={command}>
              {command}
            </span>
            {isSandboxed && <span class="quiet">sandboxed</span>}
            <button
              class="link"
              aria-label={`Stop ${command}`}
              // The second half of a double click would stop the command that moves up.
              onClick={({ detail }) => detail <= 1 && host.doAndFocusBox("stopCommand", id)}
            >
              Stop
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}
