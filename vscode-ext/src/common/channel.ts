// All that passes between the panel and whatever hosts it.

import type {
  Access,
  AgentInfo,
  Answer,
  Approve,
  EventKind,
  Models,
  ProviderModels,
  SlashCommand,
} from "./protocol.generated";

export const BUILD = "build";

export interface Message {
  text: string;
  /** Mentions that were chosen from the menu, and so may hold spaces. */
  picked: string[];
}

export interface QueuedMessage extends Message {
  id: number;
}

/** A call's number, after those of the subagents' calls that it is inside. */
export type CallPath = number[];

/** Code that was selected in an editor. */
export interface Selection {
  label: string;
  language: string;
  code: string;
}

export interface ChatSummary {
  id: string;
  firstMessage: string;
  changed: string;
}

/** An entry of the `providers` setting. */
export type ProviderEntry = { name: string; kind?: string; baseUrl?: string };

export interface TriedProvider {
  provider: ProviderEntry;
  key: string;
  found: ProviderModels;
}

export interface Approval extends Omit<Approve, "review"> {
  /** A change cannot be accepted before its diff has been opened. */
  diff: "none" | "unopened" | "opened";
}

export interface HostState {
  access: Access;
  chatId: string | null;
  /** The primary agent that takes the next message. */
  agent: string;
  isBusy: boolean;
  queue: QueuedMessage[];
  approvals: Approval[];
  /** `null` until the services have answered. */
  models: Models | null;
  settingsProblem: string | null;
  /** Why the binary is not running, once restarting it has been given up. */
  outage: string | null;
}

export const INITIAL_STATE: HostState = {
  access: "trusted",
  chatId: null,
  agent: BUILD,
  isBusy: false,
  queue: [],
  approvals: [],
  models: null,
  settingsProblem: null,
  outage: null,
};

export interface HostApi {
  send(message: Message): void;
  /** Takes a waiting message back into the message box. */
  unqueue(id: number): void;
  retry(): void;
  stop(): Promise<void>;
  decide(job: string, answer: Answer): Promise<void>;
  showDiff(job: string): Promise<void>;
  /** Calls reach the panel without their results, so that a long chat stays light. */
  resultOf(call: CallPath): string;

  listChats(): Promise<ChatSummary[]>;
  /** With no id, a new one. */
  openChat(id: string | null): Promise<void>;
  deleteChat(id: string): Promise<void>;
  findFiles(text: string): Promise<string[]>;
  listCommands(): Promise<SlashCommand[]>;
  listAgents(): Promise<AgentInfo[]>;
  chooseAgent(name: string): void;

  refreshModels(): Promise<void>;
  chooseModel(id: string): Promise<void>;
  chooseEffort(effort: string | null): Promise<void>;
  askForContextSize(): Promise<void>;
  askForKey(): Promise<void>;
  /** The name may be empty. The result has the one that it will be saved under. */
  tryProvider(provider: ProviderEntry, key: string): Promise<TriedProvider>;
  addProvider(tried: TriedProvider, model: string): Promise<void>;

  openFile(path: string): Promise<void>;
  openChange(turn: string, path: string): Promise<void>;
  openText(text: string): Promise<void>;
  copy(text: string): Promise<void>;
  run(command: "openSettings" | "openFolder" | "manageTrust" | "restart"): Promise<void>;
}

export type PanelMessage =
  | { type: "ready" }
  | { type: "focus"; hasFocus: boolean }
  | { type: "call"; id: number; method: keyof HostApi; args: unknown[] };

/** The ones that are sent unasked, and kept until the panel is there to take them. */
export type Prompting =
  | { type: "focus" }
  | { type: "setUp" }
  | { type: "draft"; message: Message }
  | { type: "selection"; selection: Selection }
  | { type: "contextSize"; size: number };

export type HostMessage =
  | Prompting
  | { type: "state"; state: Partial<HostState> }
  | { type: "events"; events: EventKind[]; isWhole: boolean }
  | { type: "result"; id: number; value?: unknown; error?: string };
