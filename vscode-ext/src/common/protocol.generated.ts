// Generated from schemas/acp.json by scripts/generate.

/**
 * Only in a trusted workspace is anything written or run. With no folder, conversations are not added to the history.
 */
export type Access = "trusted" | "untrusted" | "noFolder";
export type ChatCommand =
  | {
      type: "send";
      message: Draft;
    }
  | {
      type: "debug";
      message: Draft;
    }
  | {
      type: "undo";
      number: number;
    }
  | {
      type: "rewind";
      number: number;
    }
  | {
      type: "compact";
    }
  | {
      type: "retry";
    }
  | {
      type: "unqueue";
      id: RequestId;
    }
  | {
      type: "stop";
    };
export type RequestId = number;
/**
 * A later entry has a higher id.
 */
export type EntryId = number;
export type Setting =
  | {
      type: "model";
      id: string;
    }
  | {
      type: "effort";
      level: string | null;
    }
  | {
      type: "contextSize";
      model: string;
      size: number;
    }
  | {
      type: "key";
      provider: string;
      key: string;
    }
  | {
      type: "provider";
      provider: ProviderEntry;
      key: string;
      model: string;
    }
  | {
      type: "noProvider";
      name: string;
    };
/**
 * `primary` is one that the user talks to, `subagent` one that is given tasks, and `all`, the default, is both.
 */
export type AgentMode = "primary" | "subagent" | "all";
export type AgentSource = "built-in" | "user" | "project";
/**
 * Names the writes that are undone together.
 */
export type TurnId = string;
export type McpClient = "claude" | "cursor" | "vscode" | "codex";
/**
 * Names one question. A job can ask several, and an answer to one must not decide the next.
 */
export type ApprovalId = number;
/**
 * Names a job. It is random, so one client cannot guess another's.
 */
export type JobHandle = string;
export type Answer =
  | {
      decision: "accept";
    }
  | {
      decision: "amend";
      text: string;
    }
  | {
      decision: "remember";
      scope: RuleScope;
      rule: string | null;
      text: string | null;
    }
  | {
      decision: "reject";
      reason: string;
    }
  | {
      decision: "reply";
      text: string;
    };
/**
 * For how long a person keeps a rule.
 */
export type RuleScope = "workspace" | "chat";
export type EventKind =
  | {
      type: "message";
      text: string;
    }
  | {
      type: "turnStarted";
      provider: string;
      model: string;
    }
  | (Mention & {
      type: "mention";
    })
  | {
      type: "imagesAttached";
      count: number;
    }
  | {
      type: "messageKept";
      number: number;
      turn: TurnId;
    }
  | {
      type: "messageUnsent";
    }
  | {
      type: "stepStarted";
      step: number;
      context: ContextUse;
    }
  | {
      type: "retrying";
      message: string;
      cause: string;
      until: number;
    }
  | {
      type: "text";
      text: string;
    }
  | {
      type: "reasoning";
      text: string;
    }
  | {
      type: "textRetracted";
    }
  | {
      type: "writingCall";
      tool: string;
    }
  | {
      type: "replyEnded";
      text: string;
      isFinal: boolean;
    }
  | {
      type: "replyMalformed";
      problem: string;
    }
  | {
      type: "callStarted";
      call: number;
      tool: string;
      kind: ToolKind;
      verb: string;
      subject: string;
      arguments: {
        [k: string]: unknown;
      };
    }
  | {
      type: "callOutput";
      call: number;
      text: string;
    }
  | {
      type: "approvalRequested";
      id: ApprovalId;
      proposal: Proposal;
    }
  | {
      type: "approvalClosed";
      id: ApprovalId;
      job: JobHandle;
    }
  | {
      type: "callEnded";
      call: number;
      status: Status;
      summary: string;
      result: string;
      wasAsked: boolean;
      /**
       * It wrote or ran something without asking.
       */
      isAutoApproved: boolean;
    }
  | {
      type: "subagent";
      call: number;
      name: string;
      event: EventKind;
    }
  | {
      type: "goal";
      board: GoalStatus;
    }
  | {
      type: "interjection";
      text: string;
    }
  | {
      type: "todos";
      todos: Todo[];
    }
  | {
      type: "contextChanged";
      context: ContextUse;
    }
  | {
      type: "agentChanged";
      name: string;
    }
  | {
      type: "undone";
      number: number;
      kept: string[];
    }
  | {
      type: "rewound";
      number: number;
    }
  | {
      type: "notice";
      level: Level;
      message: string;
    }
  | {
      type: "turnEnded";
      end: TurnEnd;
      message: string;
      account: Account;
      tokens: number;
      /**
       * How full the window is now, if a model was used.
       */
      context?: ContextUse | null;
    };
/**
 * What sort of thing a tool does, for choosing how to show its calls.
 */
export type ToolKind =
  ("read" | "edit" | "delete" | "move" | "search" | "execute" | "fetch" | "other") | "agent" | "worker";
/**
 * Something that only a person can decide.
 */
export type Proposal = {
  /**
   * The call that waits for the decision.
   */
  job: JobHandle;
  /**
   * Who asks.
   */
  caller: string;
  /**
   * What for, as in "Edit src/cart.py", or the question.
   */
  title: string;
  /**
   * Why this one deserves a closer look.
   */
  caution?: string | null;
  /**
   * Set if the approval can be kept, so that its like does not ask again.
   */
  offer?: Offer | null;
} & Proposal1;
export type Proposal1 =
  | {
      kind: "write";
      diff: string;
    }
  | {
      kind: "command";
      command: string;
    }
  | {
      kind: "read";
    }
  | {
      kind: "fetch";
      url: string;
    }
  | {
      kind: "plan";
      plan: string;
    }
  | {
      kind: "question";
      choices: string[];
    }
  | {
      kind: "secret";
    };
export type Status = ("done" | "failed" | "refused" | "cancelled") | "pending";
export type Standing = ("waiting" | "running" | "verified" | "failed" | "interrupted") | "uncovered";
export type TodoStatus = "open" | "inProgress" | "done";
export type Level = "info" | "warning";
export type TurnEnd =
  | (
      | "answered"
      | "failed"
      | "interrupted"
      | "stepLimit"
      | "tokenBudget"
      | "contextLimit"
      | "badReplies"
      | "repeatedCall"
    )
  | "keyRefused"
  | "blocked";
export type ChangeKind = "created" | "changed" | "deleted";
export type Change =
  | {
      type: "put";
      entry: Entry;
    }
  | {
      type: "append";
      id: EntryId;
      text: string;
    }
  | {
      type: "remove";
      ids: EntryId[];
    };
export type Content =
  | {
      type: "message";
      text: string;
      mentions: Mention[];
      /**
       * How many.
       */
      images: number;
      kept: Kept | null;
    }
  | {
      type: "reasoning";
      text: string;
      isStreaming: boolean;
    }
  | {
      type: "reply";
      text: string;
      isStreaming: boolean;
    }
  | (Call & {
      type: "call";
    })
  | (Text & {
      type: "notice";
    })
  | {
      type: "goal";
      board: GoalStatus;
    }
  | (Ending & {
      type: "ending";
    });
export type Activity =
  | {
      type: "working";
    }
  | {
      type: "waiting";
    }
  | {
      type: "retrying";
      cause: string;
      until: number;
    }
  | {
      type: "thinking";
    }
  | {
      type: "answering";
    }
  | {
      type: "preparing";
      tool: string;
    }
  | {
      type: "calling";
      tool: string;
      subject: string;
    };
export type Tone = "info" | "success" | "warning" | "error";
/**
 * How much a chat does without asking.
 */
export type ApprovalMode = ("ask" | "acceptEdits") | "sandbox";

/**
 * The methods that Helve adds to the Agent Client Protocol.
 */
export interface Protocol {
  agentRequests: AgentRequests;
  agentNotifications: AgentNotifications;
  editorRequests: EditorRequests;
  editorNotifications: EditorNotifications;
}
/**
 * Requests from the editor.
 */
export interface AgentRequests {
  "_helve/configure": {
    params: Configure;
    result: Nothing;
  };
  "_helve/command": {
    params: RunCommand;
    result: Nothing;
  };
  "_helve/result": {
    params: ReadResult;
    result: CallResult;
  };
  "_helve/models": {
    params: ListModels;
    result: Models;
  };
  "_helve/tryProvider": {
    params: TryProvider;
    result: TriedProvider;
  };
  "_helve/save": {
    params: Save;
    result: Saved;
  };
  "_helve/leave": {
    params: Leave;
    result: Nothing;
  };
  "_helve/about": {
    params: ReadAbout;
    result: About;
  };
  "_helve/live": {
    params: ListLive;
    result: LiveChats;
  };
  "_helve/file": {
    params: ReadFile;
    result: FileText;
  };
  "_helve/commands": {
    params: ListCommands;
    result: Commands;
  };
  "_helve/files": {
    params: FindFiles;
    result: Files;
  };
  "_helve/earlier": {
    params: ReadEarlier;
    result: Earlier;
  };
  "_helve/grants": {
    params: ListGrants;
    result: KeptGrants;
  };
  "_helve/revoke": {
    params: Revoke;
    result: KeptGrants;
  };
  "_helve/stopCommand": {
    params: StopCommand;
    result: Nothing;
  };
  "_helve/mcp/start": {
    params: StartMcp;
    result: McpState;
  };
  "_helve/mcp/stop": {
    params: StopMcp;
    result: Nothing;
  };
  "_helve/mcp/registration": {
    params: Register;
    result: Registration;
  };
  "_helve/serve/invite": {
    params: Invite;
    result: Invited;
  };
  "_helve/serve/stop": {
    params: StopServing;
    result: PairedDevices;
  };
  "_helve/serve/devices": {
    params: ListDevices;
    result: PairedDevices;
  };
  "_helve/serve/revoke": {
    params: RevokeDevice;
    result: PairedDevices;
  };
}
/**
 * Sent before any session is opened, and again after each change.
 */
export interface Configure {
  /**
   * In the shape of `config.jsonc`, which they override.
   */
  settings: {
    [k: string]: unknown;
  };
  /**
   * API keys, by provider.
   */
  keys: {
    [k: string]: string;
  };
  /**
   * By provider, the `address` that its key was given for. The key is sent to no other.
   */
  keyAddresses: {
    [k: string]: string;
  };
  /**
   * For each root, globs of the paths that `_helve/files` leaves out.
   */
  excluded: string[][];
  access: Access;
  /**
   * With `noFolder`, conversations are kept here, so that they can be loaded after a restart. The editor makes and
   * deletes this folder.
   */
  temporaryFolder: string | null;
  /**
   * Sessions that open from now on send `_helve/chat` in place of `_helve/events`.
   */
  transcript: boolean;
}
export interface Nothing {}
/**
 * It is answered at once. What comes of it follows as updates.
 */
export interface RunCommand {
  sessionId: string;
  command: ChatCommand;
}
/**
 * A message as a message box holds it.
 */
export interface Draft {
  text: string;
  /**
   * Mentions that were chosen from a menu, and so may hold spaces.
   */
  picked: string[];
  /**
   * The queue leaves them out.
   */
  images?: Image[];
  /**
   * The sender's own. A message is taken only once for each id, so it can be sent again after a lost connection.
   */
  id?: string | null;
}
export interface Image {
  mediaType: string;
  base64: string;
}
export interface ReadResult {
  sessionId: string;
  call: EntryId;
}
export interface CallResult {
  /**
   * What the model received. `null` if the call has had no result.
   */
  text: string | null;
}
export interface ListModels {
  /**
   * With it, the chat's own choice of a model counts.
   */
  sessionId?: string | null;
}
export interface Models {
  /**
   * Those in the settings, or else the local services that answer.
   */
  providers: ProviderModels[];
  /**
   * The id of the one that the next message would go to.
   */
  current: string | null;
  effort: string | null;
  presets: PresetInfo[];
}
export interface ProviderModels {
  name: string;
  /**
   * Its base URL, without a password or a query.
   */
  address: string;
  models: ModelEntry[];
  /**
   * Why it listed none.
   */
  problem: string | null;
  needsKey: boolean;
  isUnreachable: boolean;
}
export interface ModelEntry {
  /**
   * As the `model` setting takes it.
   */
  id: string;
  name: string;
}
export interface PresetInfo {
  name: string;
  title: string;
  /**
   * Empty where each account has its own.
   */
  baseUrl: string;
  isHosted: boolean;
}
/**
 * Lists the models of a provider that is not in the settings yet.
 */
export interface TryProvider {
  provider: ProviderEntry;
  key: string;
}
/**
 * An entry of `providers`.
 */
export interface ProviderEntry {
  /**
   * If it is empty, the provider is named after its host.
   */
  name: string;
  kind?: string | null;
  baseUrl?: string | null;
  [k: string]: unknown;
}
export interface TriedProvider {
  /**
   * With the name and the address that it should be saved under.
   */
  provider: ProviderEntry;
  name: string;
  /**
   * Its base URL, without a password or a query.
   */
  address: string;
  models: ModelEntry[];
  /**
   * Why it listed none.
   */
  problem: string | null;
  needsKey: boolean;
  isUnreachable: boolean;
}
/**
 * Changes the user's `config.jsonc` or keychain, for a window that has no settings of its own.
 */
export interface Save {
  sessionId: string;
  setting: Setting;
}
export interface Saved {
  warning: string | null;
}
/**
 * Like `session/close`, but a running turn goes on.
 */
export interface Leave {
  sessionId: string;
}
export interface ReadAbout {}
export interface About {
  roots: string[];
  access: Access;
  settingsFile: string;
  /**
   * Set while the MCP endpoint runs.
   */
  mcpUrl: string | null;
}
export interface ListLive {}
/**
 * The chats that are open in the process. The one that was last opened or sent to comes first.
 */
export interface LiveChats {
  chats: LiveChat[];
}
export interface LiveChat {
  id: string;
  /**
   * The start of its first message, if it has one.
   */
  title: string | null;
  isBusy: boolean;
  /**
   * For a decision.
   */
  isWaiting: boolean;
}
export interface ReadFile {
  path: string;
}
export interface FileText {
  /**
   * For a folder, its entries. `null` if there is no such file.
   */
  text: string | null;
}
export interface ListCommands {}
export interface Commands {
  commands: SlashCommand[];
  agents: AgentInfo[];
}
/**
 * Something that a message can start with, after a `/`.
 */
export interface SlashCommand {
  name: string;
  description: string;
  isSkill: boolean;
}
export interface AgentInfo {
  name: string;
  /**
   * On one line.
   */
  description: string;
  mode: AgentMode;
  source: AgentSource;
  /**
   * Where it is defined, unless it is built in.
   */
  file: string | null;
  model: string | null;
  /**
   * Its model was named for another program, so the service may well lack it.
   */
  isModelInDoubt: boolean;
  isReadOnly: boolean;
}
export interface FindFiles {
  text: string;
}
export interface Files {
  paths: string[];
}
export interface ReadEarlier {
  turn: TurnId;
  path: string;
}
/**
 * A file as it was before a turn changed it.
 */
export interface Earlier {
  /**
   * Absolute.
   */
  path: string;
  text: string;
}
export interface ListGrants {
  /**
   * With it, those that were kept for this chat are listed too.
   */
  sessionId: string | null;
}
export interface KeptGrants {
  grants: ListedGrant[];
}
export interface ListedGrant {
  /**
   * What it is revoked by.
   */
  id: string;
  /**
   * As in "Run cargo test *".
   */
  what: string;
  /**
   * As in "this chat".
   */
  scope: string;
}
/**
 * The answer has those that are left.
 */
export interface Revoke {
  sessionId: string | null;
  id: string;
}
export interface StopCommand {
  id: number;
}
export interface StartMcp {
  /**
   * Where it listened the last time in this workspace.
   */
  last: Ports | null;
  /**
   * Start only if `mcp.autoStart` is set.
   */
  isAutomatic: boolean;
}
/**
 * The two differ if the one in the settings was taken.
 */
export interface Ports {
  wanted: number;
  used: number;
}
export interface McpState {
  endpoint: McpAddress | null;
}
export interface McpAddress {
  url: string;
  token: string;
  ports: Ports;
}
export interface StopMcp {}
export interface Register {
  client: McpClient;
}
export interface Registration {
  text: string;
  instructions: string;
}
/**
 * Starts to serve browsers, unless it does already. An earlier invitation stops working.
 */
export interface Invite {}
export interface Invited {
  invitation: Invitation;
  /**
   * Set if others on the network could read the traffic.
   */
  warning: string | null;
}
export interface Invitation {
  /**
   * It pairs the browser that opens it.
   */
  link: string;
  /**
   * Where to type `code` instead.
   */
  url: string;
  code: string;
  minutes: number;
  /**
   * The rows of the link's QR code, with 1 for dark. Empty if the link is too long for one.
   */
  modules: string[];
}
export interface StopServing {}
export interface PairedDevices {
  /**
   * Set while browsers are served.
   */
  url: string | null;
  devices: Device[];
  /**
   * The id of the one that asks.
   */
  own: string | null;
}
export interface Device {
  id: string;
  name: string;
  paired: string;
}
export interface ListDevices {}
export interface RevokeDevice {
  id: string;
}
export interface AgentNotifications {
  "_helve/debug/event": {
    params: DebugEvent;
    result: Nothing;
  };
}
/**
 * An event of the session that Helve follows.
 */
export interface DebugEvent {
  event: string;
  body: unknown;
}
/**
 * Requests to the editor. Helve withdraws one with `$/cancel_request`.
 */
export interface EditorRequests {
  "_helve/approve": {
    params: Approve;
    result: Answer;
  };
  "_helve/beforeWrite": {
    params: BeforeWrite;
    result: Buffer;
  };
  "_helve/afterWrite": {
    params: AfterWrite;
    result: NewErrors;
  };
  "_helve/debug": {
    params: DebugRequest;
    result: DebugResponse;
  };
}
/**
 * Characters that could hide or reorder text are spelled out in all of it but `review`.
 */
export interface Approve {
  /**
   * `null` for an MCP client's call, which belongs to the workspace.
   */
  sessionId: string | null;
  id: ApprovalId;
  /**
   * The call that asks. It may ask more than once.
   */
  job: JobHandle;
  caller: string;
  title: string;
  caution: string | null;
  /**
   * The command to run, or the address to fetch.
   */
  command: string | null;
  plan: string | null;
  /**
   * Set for every question. It may be empty.
   */
  choices: string[] | null;
  /**
   * It asks for a `reply` that must be neither shown nor stored.
   */
  isSecret: boolean;
  review: Review | null;
  /**
   * Set if the answer may be `remember`.
   */
  offer: Offer | null;
}
/**
 * A file's whole text before and after a change, for a reviewer who has an editor. `None` is no file.
 */
export interface Review {
  path: string;
  before: string | null;
  after: string | null;
}
/**
 * What an approval can be kept as.
 */
export interface Offer {
  /**
   * One rule on each line, written as in `permissions`.
   */
  rule: string;
  /**
   * If false, `rule` is the whole command, which is no pattern and is allowed only as it is written.
   */
  canEdit: boolean;
  /**
   * The narrowest rule that covers the request, if that is another.
   */
  narrowest: string | null;
  /**
   * What the rule means, as in "then runs unasked, in the sandbox".
   */
  meaning: string;
  /**
   * How long the shorter choice lasts, as in "for this chat".
   */
  shortScope: string;
}
export interface BeforeWrite {
  path: string;
}
export interface Buffer {
  hasUnsavedEdits: boolean;
}
export interface AfterWrite {
  path: string;
}
export interface NewErrors {
  errors: string[];
}
/**
 * A request of the Debug Adapter Protocol, for the session that Helve follows, or one of the `helve/…` commands.
 */
export interface DebugRequest {
  command: string;
  arguments: unknown;
}
export interface DebugResponse {
  body: unknown;
  error: string | null;
}
export interface EditorNotifications {
  "_helve/events": {
    params: Events;
    result: Nothing;
  };
  "_helve/chat": {
    params: ChatUpdate;
    result: Nothing;
  };
  "_helve/background": {
    params: Background;
    result: Nothing;
  };
  "_helve/unwritten": {
    params: Unwritten;
    result: Nothing;
  };
  "_helve/mcp/call": {
    params: McpCall;
    result: Nothing;
  };
  "_helve/mcp/decided": {
    params: Decided;
    result: Nothing;
  };
  "_helve/warning": {
    params: Warning;
    result: Nothing;
  };
}
/**
 * A loaded session's past comes as one of these, before the answer to `session/load`.
 */
export interface Events {
  sessionId: string;
  events: EventKind[];
}
/**
 * An `@path` in the user's message.
 */
export interface Mention {
  path: string;
  isAttached: boolean;
  /**
   * What was attached, or why nothing was.
   */
  summary: string;
}
export interface ContextUse {
  tokens: number;
  /**
   * The model's window.
   */
  size: number;
  percent: number;
  /**
   * Neither the user nor the service told the size.
   */
  isAssumed: boolean;
}
export interface GoalStatus {
  /**
   * The goal's id.
   */
  id: string;
  /**
   * Tester, Developer or Ultra.
   */
  title: string;
  standing: Standing;
  /**
   * What is going on, or what came of it.
   */
  summary: string;
  /**
   * A tree, from top to bottom.
   */
  rows: StatusRow[];
  /**
   * The latest, oldest first.
   */
  messages: TeamMessage[];
  /**
   * There once the goal has ended.
   */
  report: Report | null;
}
/**
 * A bug, a check, a component or a stage.
 */
export interface StatusRow {
  depth: number;
  name: string;
  standing: Standing;
  detail: string;
}
export interface TeamMessage {
  from: string;
  to: string;
  text: string;
}
export interface Report {
  /**
   * `None` if it could not be saved.
   */
  path: string | null;
  markdown: string;
}
export interface Todo {
  text: string;
  status: TodoStatus;
}
export interface Account {
  changed: ChangedFile[];
  /**
   * Without those that a later call made good.
   */
  failed: FailedChange[];
  /**
   * How many more files commands changed than are listed.
   */
  moreChanged?: number;
  /**
   * How many commands the model ran, other servers' tools and debugged programs included.
   */
  commands: number;
  /**
   * Those of them whose changes are all known, and can be undone.
   */
  watchedCommands?: number;
  /**
   * Whether `checkCommand` passed the last time, if it was due.
   */
  checkPassed?: boolean | null;
}
/**
 * The line counts are summed over the turn's writes.
 */
export interface ChangedFile {
  path: string;
  kind: ChangeKind;
  added: number;
  removed: number;
}
export interface FailedChange {
  tool: string;
  /**
   * Empty if the call was too broken to tell.
   */
  path: string;
  reason: string;
}
/**
 * What has changed in a session. A session's first one has all of it, and comes before the answer that opens it.
 */
export interface ChatUpdate {
  sessionId: string;
  /**
   * Only in the first. It is the same as on an earlier connection if the chat has stayed open since.
   */
  instance?: string | null;
  /**
   * `_helve/models` may have a new answer.
   */
  hasNewModel?: boolean;
  changes?: Change[];
  status?: ChatStatus | null;
  queue?: Queue | null;
  /**
   * The primary agent.
   */
  agent?: string | null;
  /**
   * Comes with each status. The config option `approvals` changes it.
   */
  approvalMode?: ApprovalMode | null;
  /**
   * The message with this id has been taken, and will not be returned.
   */
  taken?: string | null;
  /**
   * Messages to put back into the message box, oldest first.
   */
  returned?: Draft[];
}
export interface Entry {
  id: EntryId;
  /**
   * The same for all entries that came of one request, its retries and subagents included.
   */
  turn: number;
  /**
   * The call whose subagent this entry belongs to.
   */
  parent: EntryId | null;
  content: Content;
}
/**
 * How a message is named once it is part of the conversation.
 */
export interface Kept {
  number: number;
  turn: TurnId;
}
export interface Call {
  tool: string;
  kind: ToolKind;
  /**
   * A short name for the tool, for a narrow screen.
   */
  verb: string;
  subject: string;
  /**
   * The latest output, while it runs.
   */
  output: string;
  end: CallEnd | null;
  subagent: Subagent | null;
}
export interface CallEnd {
  status: Status;
  summary: string;
  /**
   * If set, it can be drawn in place of the summary.
   */
  size: ChangeSize | null;
  isAutoApproved: boolean;
}
/**
 * In lines.
 */
export interface ChangeSize {
  added: number;
  removed: number;
}
/**
 * Enough to draw a subagent's card without its entries.
 */
export interface Subagent {
  /**
   * The start of it. A worker has none.
   */
  task: string;
  calls: number;
  /**
   * Its verb and subject.
   */
  latestCall: string | null;
  /**
   * `None` once it has ended.
   */
  activity: Activity | null;
  hasAnswered: boolean;
}
export interface Text {
  tone: Tone;
  text: string;
}
export interface Ending {
  end: TurnEnd;
  /**
   * Why there is no answer, or the result of a command. `None` if the reply above is the answer.
   */
  outcome: Text | null;
  canRetry: boolean;
  /**
   * The turn's message.
   */
  kept: Kept | null;
  /**
   * Its message will be there when the chat is opened again, even if it reached no model.
   */
  isSaved: boolean;
  /**
   * Summed over the turn's retries.
   */
  changed: ChangedFile[];
  /**
   * The rest of the account. It is empty if the turn did not try to change a file.
   */
  notes: Text[];
  isUndone: boolean;
  /**
   * The files that its undo has left as they were.
   */
  keptFiles: string[];
}
export interface ChatStatus {
  /**
   * `None` between turns.
   */
  activity: Activity | null;
  context: ContextUse | null;
  /**
   * New tokens in the whole chat.
   */
  tokens: number;
  /**
   * While it runs.
   */
  goal: GoalStatus | null;
  /**
   * The agent's todo list. Once all is done, it goes with the next message.
   */
  todos: Todo[];
}
export interface Queue {
  /**
   * The running message, until it is part of the conversation.
   */
  starting: Draft | null;
  waiting: Queued[];
}
export interface Queued {
  id: RequestId;
  /**
   * The start of the message, or the name of the command.
   */
  label: string;
  /**
   * `None` if it was not typed.
   */
  draft: Draft | null;
}
/**
 * The commands that run in the background now, whoever started them. It is sent after each start and end.
 */
export interface Background {
  commands: RunningCommand[];
}
/**
 * What the user is shown of one that is running.
 */
export interface RunningCommand {
  id: number;
  command: string;
  isSandboxed: boolean;
}
/**
 * A change was accepted, and then could not be made.
 */
export interface Unwritten {
  job: JobHandle;
  reason: string;
}
/**
 * An MCP client's call has ended.
 */
export interface McpCall {
  caller: string;
  tool: string;
  subject: string;
  status: Status;
  summary: string;
  result: string;
  isAutoApproved: boolean;
}
/**
 * Another viewer has decided on an MCP client's call.
 */
export interface Decided {
  message: string;
}
export interface Warning {
  message: string;
}
