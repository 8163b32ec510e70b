// A copy of the session's transcript, grouped into turns. What a change leaves alone keeps its identity, so that it is
// not drawn again.

import type { Change, Entry } from "./protocol.generated";

export interface Turn {
  key: number;
  /** With those of its subagents. */
  entries: Entry[];
}

export function applyChanges(earlier: Turn[], changes: Change[]): Turn[] {
  let turns = [...earlier];
  for (const change of changes) {
    if (change.type === "put") put(turns, change.entry);
    else if (change.type === "append") append(turns, change.id, change.text);
    else turns = without(turns, new Set(change.ids));
  }
  return turns;
}

function put(turns: Turn[], entry: Entry): void {
  const index = turns.findLastIndex(({ key }) => key === entry.turn);
  const entries = turns[index]?.entries ?? [];
  const at = entries.findLastIndex(({ id }) => id === entry.id);
  turns[index < 0 ? turns.length : index] = {
    key: entry.turn,
    entries: at < 0 ? [...entries, entry] : entries.with(at, entry),
  };
}

/** Only the last turn streams. */
function append(turns: Turn[], id: number, text: string): void {
  const entry = turns.at(-1)?.entries.findLast((entry) => entry.id === id);
  if (entry && "isStreaming" in entry.content)
    put(turns, { ...entry, content: { ...entry.content, text: entry.content.text + text } });
}

function without(turns: Turn[], ids: Set<number>): Turn[] {
  return turns.flatMap((turn) => {
    const entries = turn.entries.filter(({ id }) => !ids.has(id));
    if (entries.length === turn.entries.length) return turn;
    return entries.length > 0 ? { ...turn, entries } : [];
  });
}
