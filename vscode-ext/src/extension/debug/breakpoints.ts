// Helve's breakpoints among the editor's. The person's own are never touched.

import { setTimeout } from "node:timers/promises";

import * as vscode from "vscode";

import type { Memory } from "../memory";
import { editorUri, realPath } from "../paths";
import type { Binding, Emit, SetBreakpoints, WantedBreakpoint } from "./messages";

/** An editor whose breakpoints are switched off sends none. */
const SENDING_MS = 2000;
/** The editor keeps one breakpoint for each place. Beside the person's, Helve's takes the next column. */
const BESIDE = 1;
const MAX_REMEMBERED = 300;

interface Own {
  id: number;
  file: string;
  wanted: WantedBreakpoint;
  placed: vscode.SourceBreakpoint;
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

  /** The ids of those from before a reload. */
  private readonly left: string[];

  constructor(
    private readonly emit: Emit,
    private readonly memory: Memory,
  ) {
    this.left = memory.read().breakpoints ?? [];
  }

  /** The editor tells of its stored breakpoints only some time after it is first asked. */
  register(): vscode.Disposable {
    const sweep = (): void => {
      const found = vscode.debug.breakpoints.filter(({ id }) => this.left.includes(id));
      if (found.length > 0) vscode.debug.removeBreakpoints(found);
    };
    sweep();
    return vscode.debug.onDidChangeBreakpoints(sweep);
  }

  /** With a `live` session, it returns once the session has the breakpoints, so that resuming is safe. */
  async set(
    { source, breakpoints = [] }: SetBreakpoints,
    live?: vscode.DebugSession,
  ): Promise<{ breakpoints: Binding[] }> {
    const file = source.path ?? "";
    const isSame = (one: WantedBreakpoint, other: WantedBreakpoint): boolean => keyOf(one) === keyOf(other);
    // The person may have removed or disabled it, and an edit may have moved it.
    const isAsPlaced = ({ placed, wanted }: Own): boolean => {
      const now = vscode.debug.breakpoints.find(({ id }) => id === placed.id);
      return now instanceof vscode.SourceBreakpoint && now.enabled && now.location.range.start.line === wanted.line - 1;
    };
    const earlier = this.own.filter((own) => own.file === file);
    const kept = earlier.filter((own) => isAsPlaced(own) && breakpoints.some((wanted) => isSame(wanted, own.wanted)));
    const gone = earlier.filter((own) => !kept.includes(own));
    vscode.debug.removeBreakpoints(gone.map(({ placed }) => placed));
    const now = breakpoints.map(
      (wanted) => kept.find((own) => isSame(own.wanted, wanted)) ?? this.place(file, wanted, earlier),
    );
    this.own = [...this.own.filter((own) => own.file !== file), ...now];
    this.remember();

    const added = now.filter((own) => !kept.includes(own));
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
    this.remember();
  }

  /**
   * Changes a request so that each line has one breakpoint, which is the person's if both have one. A trace gets none of
   * the person's. Returns, for each that was asked for, its place in the new request, or -1.
   */
  filter(request: SetBreakpoints, isTrace: boolean): number[] {
    const asked = request.breakpoints ?? [];
    const own = this.own.filter(({ file }) => file === realPath(request.source.path ?? ""));
    const isOwn = (one: WantedBreakpoint): boolean =>
      own.some(
        ({ wanted, placed }) =>
          keyOf(wanted) === keyOf(one) && (one.column ?? 1) === placed.location.range.start.character + 1,
      );
    const isShadowed = (one: WantedBreakpoint): boolean =>
      asked.some((other) => other.line === one.line && !isOwn(other));
    const sent = asked.filter((one) => (isOwn(one) ? isTrace || !isShadowed(one) : !isTrace));
    request.breakpoints = sent.map((one) => (isOwn(one) ? { ...one, column: undefined } : one));
    return asked.map((one) => sent.indexOf(one));
  }

  clear(): void {
    vscode.debug.removeBreakpoints(this.own.splice(0).map(({ placed }) => placed));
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
    const uri = editorUri(file) ?? vscode.Uri.file(file);
    const isPersons = (other: vscode.Breakpoint): boolean =>
      other instanceof vscode.SourceBreakpoint &&
      earlier.every(({ placed }) => placed.id !== other.id) &&
      other.location.uri.toString() === uri.toString() &&
      other.location.range.start.line === wanted.line - 1;
    const column = vscode.debug.breakpoints.some(isPersons) ? BESIDE : 0;
    const location = new vscode.Location(uri, new vscode.Position(wanted.line - 1, column));
    const placed = new vscode.SourceBreakpoint(location, true, wanted.condition, undefined, wanted.logMessage);
    vscode.debug.addBreakpoints([placed]);
    return { id: ++this.made, file, wanted, placed, binding: { verified: false }, names: new Set() };
  }

  private remember(): void {
    const ids = [...this.own.map(({ placed }) => placed), ...this.inFunctions].map(({ id }) => id);
    const known = this.memory.read().breakpoints ?? [];
    // One that is removed as the window closes may stay in the editor's storage, so the latest are all kept.
    const added = ids.filter((id) => !known.includes(id));
    if (added.length > 0) this.memory.update({ breakpoints: [...known, ...added].slice(-MAX_REMEMBERED) });
  }
}

function keyOf({ line, condition, logMessage }: WantedBreakpoint): string {
  return [line, condition, logMessage].join("\n");
}
