// All that passes between the panel and whatever hosts it.

import type {
  Access,
  AgentInfo,
  Answer,
  ApprovalId,
  ApprovalMode,
  Approve,
  Change,
  ChatCommand,
  ChatStatus,
  Draft,
  EntryId,
  Invited,
  ListedGrant,
  Models,
  PairedDevices,
  ProviderEntry,
  Queued,
  RunningCommand,
  SlashCommand,
  TriedProvider as Found,
} from "./protocol.generated";

export type { ProviderEntry };

export const BUILD = "build";

export type Message = Draft;

export type SendCommand = Extract<ChatCommand, { message: Message }>;

/** Code that was selected in an editor. */
export interface Selection {
  label: string;
  language: string;
  code: string;
}

/** What is being typed and has not been sent, by `NAME:CHAT`. Only the panel knows the values. */
export type Typed = Record<string, unknown>;

/** Stands for the id of a chat that has not been saved, which would not outlast a reload. */
export const NEW_CHAT = "new";

export interface ChatSummary {
  id: string;
  firstMessage: string;
  changed: string;
}

export interface TriedProvider {
  key: string;
  found: Found;
}

export interface Approval extends Omit<Approve, "review"> {
  /** A change cannot be accepted before its diff has been opened. */
  diff: "none" | "unopened" | "opened";
  /** The user's own rule, if Helve asks again because it would not keep it. */
  refusedRule: string | null;
}

export interface HostState {
  access: Access;
  chatId: string | null;
  /** The primary agent that takes the next message. */
  agent: string;
  status: ChatStatus;
  queue: Queued[];
  /** The texts of messages that have not reached Helve yet. */
  unsent: string[];
  approvals: Approval[];
  /** `null` while no chat is open. */
  approvalMode: ApprovalMode | null;
  background: RunningCommand[];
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
  status: { activity: null, context: null, tokens: 0, goal: null, todos: [] },
  queue: [],
  unsent: [],
  approvals: [],
  approvalMode: null,
  background: [],
  models: null,
  settingsProblem: null,
  outage: null,
};

/** The calls that need only the Agent Client Protocol. `src/host` implements them for every host. */
export interface ChatApi {
  command(command: ChatCommand): Promise<void>;
  decide(id: ApprovalId, answer: Answer): Promise<void>;
  /** Calls reach the panel without their results, so that a long chat stays light. */
  resultOf(call: EntryId): Promise<string | null>;
  /** `null` forgets it. */
  keepTyped(key: string, value: unknown): void;

  listChats(): Promise<ChatSummary[]>;
  /** With no id, a new one. */
  openChat(id: string | null): Promise<void>;
  deleteChat(id: string): Promise<void>;
  findFiles(text: string): Promise<string[]>;
  listCommands(): Promise<SlashCommand[]>;
  listAgents(): Promise<AgentInfo[]>;
  chooseAgent(name: string): Promise<void>;

  chooseMode(mode: ApprovalMode): Promise<void>;
  listGrants(): Promise<ListedGrant[]>;
  /** Returns those that are left. */
  revoke(id: string): Promise<ListedGrant[]>;
  stopCommand(id: number): Promise<void>;

  refreshModels(): Promise<void>;
  /** The name may be empty. The result has the one that it will be saved under. */
  tryProvider(provider: ProviderEntry, key: string): Promise<TriedProvider>;

  /** Starts to serve browsers if need be. */
  invite(): Promise<Invited>;
  stopServing(): Promise<PairedDevices>;
  listDevices(): Promise<PairedDevices>;
  revokeDevice(id: string): Promise<PairedDevices>;
}

/** The calls that each host implements in its own way. */
export interface PlatformApi {
  chooseModel(id: string): Promise<void>;
  chooseEffort(effort: string | null): Promise<void>;
  askForContextSize(): Promise<void>;
  askForKey(): Promise<void>;
  addProvider(tried: TriedProvider, model: string): Promise<void>;
  askToRemoveProvider(): Promise<void>;

  showDiff(id: ApprovalId): Promise<void>;
  openFile(path: string): Promise<void>;
  openChange(turn: string, path: string): Promise<void>;
  openText(text: string): Promise<void>;
  copy(text: string): Promise<void>;
  run(command: "openSettings" | "openFolder" | "manageTrust" | "restart"): Promise<void>;
}

export type HostApi = ChatApi & PlatformApi;

export type PanelMessage =
  | { type: "ready" }
  | { type: "focus"; hasFocus: boolean }
  | { type: "call"; id: number; method: keyof HostApi; args: unknown[] };

/** These are held back until the page has loaded. */
export type PanelAction =
  | { type: "focus" }
  | { type: "setUp" }
  | { type: "settings"; invites: boolean }
  | { type: "typed"; typed: Typed; chatKey: string }
  | { type: "chatSaved"; chatKey: string }
  | { type: "draft"; message: Message; chatKey: string }
  | { type: "resent"; message: Message }
  | { type: "selection"; selection: Selection }
  | { type: "contextSize"; size: number };

export type HostMessage =
  | PanelAction
  | { type: "state"; state: Partial<HostState> }
  | { type: "chat"; chatId: string | null; changes: Change[] }
  | { type: "transcript"; changes: Change[] }
  | { type: "result"; id: number; value?: unknown; error?: string };
