// Helve's breakpoints among the editor's. The person's own are never touched.

import { setTimeout } from "node:timers/promises";

import * as vscode from "vscode";

import { editorUri, realPath } from "../paths";
import type { Binding, Emit, SetBreakpoints, WantedBreakpoint } from "./messages";

/** An editor whose breakpoints are switched off sends none. */
const SENDING_MS = 2000;

interface Own {
  id: number;
  file: string;
  wanted: WantedBreakpoint;
  /** Missing where the person has one on the line, since the editor would keep only one of the two. */
  placed?: vscode.Breakpoint;
  binding: Binding;
  /** Its id in each session's adapter. */
  names: Set<string>;
}

export class OwnBreakpoints {
  private readonly answered = new vscode.EventEmitter<{
    session: vscode.DebugSession;
    file: string;
    sent: WantedBreakpoint[];
  }>();
  private own: Own[] = [];
  private inFunctions: vscode.Breakpoint[] = [];
  private made = 0;

  constructor(private readonly emit: Emit) {}

  /** With a `live` session, it returns once the session has the breakpoints, so that resuming is safe. */
  async set(
    { source, breakpoints = [] }: SetBreakpoints,
    live?: vscode.DebugSession,
  ): Promise<{ breakpoints: Binding[] }> {
    const file = source.path ?? "";
    const isSame = (one: WantedBreakpoint, other: WantedBreakpoint): boolean => keyOf(one) === keyOf(other);
    const isThere = ({ placed }: Own): boolean => vscode.debug.breakpoints.some(({ id }) => id === placed?.id);
    const earlier = this.own.filter((own) => own.file === file);
    const kept = earlier.filter((own) => isThere(own) && breakpoints.some((wanted) => isSame(wanted, own.wanted)));
    const gone = earlier.filter((own) => isThere(own) && !kept.includes(own));
    vscode.debug.removeBreakpoints(gone.flatMap(({ placed }) => placed ?? []));
    const now = breakpoints.map(
      (wanted) => kept.find((own) => isSame(own.wanted, wanted)) ?? this.place(file, wanted, earlier),
    );
    this.own = [...this.own.filter((own) => own.file !== file), ...now];

    const added = now.filter((own) => own.placed && !kept.includes(own));
    const has = (sent: WantedBreakpoint[]) => (own: Own) => sent.some((one) => isSame(one, own.wanted));
    if (live && added.length + gone.length > 0) {
      const { promise, resolve } = Promise.withResolvers<unknown>();
      const listener = this.answered.event(({ session, file: answered, sent }) => {
        if (session === live && answered === file && added.every(has(sent)) && !gone.some(has(sent))) resolve(null);
      });
      await Promise.race([promise, setTimeout(SENDING_MS)]);
      listener.dispose();
    }
    return { breakpoints: now.map(({ id, binding }) => ({ ...binding, id })) };
  }

  setFunctions(names: string[]): void {
    vscode.debug.removeBreakpoints(this.inFunctions);
    this.inFunctions = names.map((name) => new vscode.FunctionBreakpoint(name));
    vscode.debug.addBreakpoints(this.inFunctions);
  }

  clear(): void {
    vscode.debug.removeBreakpoints(this.own.splice(0).flatMap(({ placed }) => placed ?? []));
    this.setFunctions([]);
  }

  forgetBindings(): void {
    for (const own of this.own) own.binding = { verified: false };
  }

  takeResponse(
    session: vscode.DebugSession,
    { source, breakpoints: sent = [] }: SetBreakpoints,
    bindings: Binding[],
  ): void {
    const file = realPath(source.path ?? "");
    for (const own of this.own.filter((own) => own.file === file)) {
      const binding = bindings[sent.findIndex(({ line }) => line === own.wanted.line)];
      own.names.add(`${session.id} ${binding?.id ?? ""}`);
      if (binding) this.bind(own, binding);
    }
    this.answered.fire({ session, file, sent });
  }

  takeEvent(session: vscode.DebugSession, binding: Binding): void {
    for (const own of this.own) if (own.names.has(`${session.id} ${binding.id ?? ""}`)) this.bind(own, binding);
  }

  /** A parent session, which runs no code, reports every breakpoint as unbound. */
  private bind(own: Own, { verified, line, message }: Binding): void {
    if (own.binding.verified && !verified) return;
    own.binding = { verified, line, message };
    this.emit("breakpoint", { breakpoint: { ...own.binding, id: own.id } });
  }

  private place(file: string, wanted: WantedBreakpoint, earlier: Own[]): Own {
    const location = new vscode.Location(
      editorUri(file) ?? vscode.Uri.file(file),
      new vscode.Position(wanted.line - 1, 0),
    );
    const isPersons = (other: vscode.Breakpoint): boolean =>
      other instanceof vscode.SourceBreakpoint &&
      earlier.every(({ placed }) => placed?.id !== other.id) &&
      other.location.uri.toString() === location.uri.toString() &&
      other.location.range.start.line === location.range.start.line;
    const own: Own = { id: ++this.made, file, wanted, binding: { verified: false }, names: new Set() };
    if (vscode.debug.breakpoints.some(isPersons)) {
      return { ...own, binding: { verified: false, message: "the user has one on this line, which counts instead" } };
    }
    own.placed = new vscode.SourceBreakpoint(location, true, wanted.condition, undefined, wanted.logMessage);
    vscode.debug.addBreakpoints([own.placed]);
    return own;
  }
}

function keyOf({ line, condition, logMessage }: WantedBreakpoint): string {
  return [line, condition, logMessage].join("\n");
}
