import type { VNode } from "preact";

import type { Models } from "../common/protocol.generated";

export function Mark(): VNode {
  return (
    <svg
      class="mark"
      aria-hidden="true"
      viewBox="0 0 24 24"
      fill="none"
      stroke="currentColor"
      stroke-width="1"
      stroke-linejoin="round"
    >
      <g transform="rotate(35 12 12)">
        <path d="M7.5 3.5H13c2 0 3.8-.6 5.3-1.7 1.3 3 1.3 6.6 0 9.6C16.8 9.7 15 8.5 13 8.5H7.5z" />
        <path d="M9 8.5v13a1.5 1.5 0 0 0 3 0v-13M9 3.5V1.5h3v2" />
      </g>
    </svg>
  );
}

export function Welcome({ models }: { models: Models | null }): VNode {
  const provider = models?.providers.find((provider) => provider.models.some(({ id }) => id === models.current));
  const model = provider?.models.find(({ id }) => id === models?.current);
  return (
    <div class="welcome">
      <Mark />
      <h1>What shall we work on?</h1>
      {provider && model && (
        <p>
          Using {model.name} on {provider.name}.
        </p>
      )}
      <ul>
        <li>
          <kbd>@</kbd> attaches a file or a folder
        </li>
        <li>
          <kbd>/</kbd> runs a command or a skill
        </li>
      </ul>
    </div>
  );
}
