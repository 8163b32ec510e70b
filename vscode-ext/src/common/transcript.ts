// Folds a chat's events into turns. What an event leaves alone keeps its identity, so it is not drawn again.

import type {
  Account,
  GoalStatus,
  ChangedFile,
  ContextUse,
  EventKind,
  Level,
  Mention,
  Status,
} from "./protocol.generated";

/** A running command shows only its latest output. Its result comes with the call's end. */
export const LIVE_OUTPUT_CHARS = 8000;

export type Reply = { kind: "reply"; text: string; reasoning: string; isOpen: boolean };
export type Notice = { kind: "notice"; level: Level; message: string };
export interface Call {
  kind: "call";
  number: number;
  tool: string;
  subject: string;
  output: string;
  /** The conversation of the subagent that it runs. */
  subagent?: Turn;
  end?: { status: Status; summary: string; isAutoApproved: boolean };
}
export type Item = Reply | Call | Notice;
export type Ending = Extract<EventKind, { type: "turnEnded" }>;

export interface Turn {
  key: number;
  /** `null` for notices that no message led to. */
  text: string | null;
  mentions: Mention[];
  /** Set once the message is part of the conversation. */
  kept?: { number: number; turn: string };
  hasModel: boolean;
  items: Item[];
  /** The tool whose call the model is writing. */
  writing?: string;
  goal?: GoalStatus;
  ending?: Ending;
  changed: ChangedFile[];
  isUndone: boolean;
  context?: ContextUse;
}

export interface Transcript {
  turns: Turn[];
  tokens: number;
}

export const EMPTY_TRANSCRIPT: Transcript = { turns: [], tokens: 0 };

export const NO_CHANGES: Account = { changed: [], failed: [], commands: 0 };

export function fold(transcript: Transcript, events: EventKind[]): Transcript {
  let { tokens } = transcript;
  const turns = [...transcript.turns];
  const indexOf = (number: number): number => turns.findIndex((turn) => turn.kept?.number === number);
  for (const event of events) {
    const last = turns.at(-1);
    if (event.type === "message" && event.text.trim() === "/retry" && last?.kept && last.ending?.end !== "answered") {
      turns[turns.length - 1] = { ...last, ending: undefined };
    } else if (event.type === "message") {
      turns.push(newTurn(event.text, last));
    } else if (event.type === "rewound") {
      // The last turn is the command's own, which goes on to say what was restored.
      if (indexOf(event.number) >= 0) turns.splice(indexOf(event.number), turns.length - 1 - indexOf(event.number));
    } else if (event.type === "undone") {
      const undone = turns[indexOf(event.number)];
      if (undone) turns[indexOf(event.number)] = { ...undone, isUndone: true };
    } else if (!last || (last.ending && event.type === "notice")) {
      turns.push(advance(newTurn(null, last), event));
    } else {
      turns[turns.length - 1] = advance(last, event);
    }
    if (event.type === "turnEnded") tokens += event.tokens;
  }
  return { turns, tokens };
}

function newTurn(text: string | null, last?: Turn): Turn {
  return { key: (last?.key ?? 0) + 1, text, mentions: [], hasModel: false, items: [], changed: [], isUndone: false };
}

function advance(turn: Turn, event: EventKind): Turn {
  switch (event.type) {
    case "turnStarted":
      return { ...turn, hasModel: true };
    case "mention":
      return { ...turn, mentions: [...turn.mentions, event] };
    case "messageKept":
      return { ...turn, kept: event, hasModel: true };
    case "stepStarted":
      return { ...turn, context: event.context };
    case "text":
      return withReply(turn, (reply) => ({ text: reply.text + event.text }));
    case "reasoning":
      return withReply(turn, (reply) => ({ reasoning: reply.reasoning + event.text }));
    case "textRetracted":
      return withReply(turn, (reply) => ({ reasoning: reply.reasoning + reply.text, text: "" }));
    case "writingCall":
      return { ...turn, writing: event.tool };
    case "replyEnded":
      return { ...withReply(turn, () => ({ text: event.text, isOpen: false })), writing: undefined };
    case "replyMalformed":
      return withItem(turn, {
        kind: "notice",
        level: "info",
        message: `The model's call was not run. ${event.problem}`,
      });
    case "callStarted":
      return withItem(turn, { kind: "call", number: event.call, tool: event.tool, subject: event.subject, output: "" });
    case "callOutput":
      return withCall(turn, event.call, (call) => ({ output: (call.output + event.text).slice(-LIVE_OUTPUT_CHARS) }));
    case "callEnded":
      return withCall(turn, event.call, () => ({ end: event, output: "" }));
    case "subagent":
      return withCall(turn, event.call, ({ subagent }) => ({
        subagent:
          event.event.type === "message" ? newTurn(event.event.text) : subagent && advance(subagent, event.event),
      }));
    case "goal":
      return { ...turn, goal: event.board };
    case "notice":
      return withItem(turn, { kind: "notice", level: event.level, message: event.message });
    case "turnEnded":
      return end(turn, event);
    default:
      return turn;
  }
}

function withItem(turn: Turn, item: Item): Turn {
  return { ...turn, items: [...turn.items, item] };
}

function withReply(turn: Turn, change: (reply: Reply) => Partial<Reply>): Turn {
  const last = turn.items.at(-1);
  const isOpen = last?.kind === "reply" && last.isOpen;
  const reply: Reply = isOpen ? last : { kind: "reply", text: "", reasoning: "", isOpen: true };
  return { ...turn, items: [...(isOpen ? turn.items.slice(0, -1) : turn.items), { ...reply, ...change(reply) }] };
}

function withCall(turn: Turn, number: number, change: (call: Call) => Partial<Call>): Turn {
  const update = (item: Item): Item =>
    item.kind === "call" && item.number === number ? { ...item, ...change(item) } : item;
  return { ...turn, items: turn.items.map(update) };
}

function end(turn: Turn, ending: Ending): Turn {
  const close = (item: Item): Item => {
    if (item.kind === "reply" && item.isOpen) return { ...item, isOpen: false };
    if (item.kind !== "call" || item.end) return item;
    const subagent = item.subagent && end(item.subagent, { ...ending, account: NO_CHANGES });
    return { ...item, subagent, end: { status: "cancelled", summary: "Stopped.", isAutoApproved: false } };
  };
  // A retried turn ends more than once, and each end tells only of its own part.
  const changed = new Map(turn.changed.map((file) => [file.path, file]));
  for (const file of ending.account.changed) {
    const { added = 0, removed = 0 } = changed.get(file.path) ?? {};
    changed.set(file.path, { ...file, added: added + file.added, removed: removed + file.removed });
  }
  const context = ending.context ?? turn.context;
  return { ...turn, items: turn.items.map(close), writing: undefined, ending, changed: [...changed.values()], context };
}
