// The parts of the Debug Adapter Protocol that the bridge reads.

export interface WantedBreakpoint {
  line: number;
  column?: number;
  condition?: string;
  logMessage?: string;
}

export interface SetBreakpoints {
  source: { path?: string };
  breakpoints?: WantedBreakpoint[];
}

export interface Binding {
  id?: number;
  verified: boolean;
  line?: number;
  message?: string;
}

export interface Stopped {
  threadId?: number;
  preserveFocusHint?: boolean;
}

export interface DebugMessage {
  seq: number;
  request_seq?: number;
  command?: string;
  event?: string;
  arguments?: unknown;
  body?: unknown;
}

export type Emit = (event: string, body?: unknown) => void;
