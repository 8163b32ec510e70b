// Lets Helve's debugger tools drive the editor's own debug sessions. It follows one run at a time.

import * as vscode from "vscode";

import { messageOf } from "../../common/errors";
import type { HelveProcess } from "../helve-process";
import type { Memory } from "../memory";
import type { Panel } from "../panel";
import { editorUri } from "../paths";
import { OwnBreakpoints } from "./breakpoints";
import type { Binding, DebugMessage, Emit, SetBreakpoints, Stopped } from "./messages";
import { Run } from "./run";

const RESUMING = ["continue", "next", "stepIn", "stepOut", "stepBack", "reverseContinue", "goto", "restartFrame"];
const NOT_SENT: Binding = { verified: false, message: "Not used in this run" };

interface Launch {
  configuration: vscode.DebugConfiguration;
  folder: string;
  exceptions: Exceptions | null;
  functions: string[];
  /** Nothing of the person's may then stop the program. */
  isTrace: boolean;
}

interface Exceptions {
  filters: string[];
  filterOptions?: unknown[];
}

export class DebugBridge {
  private readonly runs = new Map<string, Run>();
  private readonly emit: Emit;
  private readonly breakpoints: OwnBreakpoints;
  private followed?: Run;
  /** The latest launch that Helve still wants. Its id travels in the configuration. */
  private launch?: Launch & { id: string };
  private ownResumes = 0;

  constructor(
    helve: HelveProcess,
    private readonly panel: Panel,
    memory: Memory,
  ) {
    this.emit = (event, body) => helve.tell("_helve/debug/event", { event, body });
    this.breakpoints = new OwnBreakpoints(this.emit, memory);
    helve.handle("_helve/debug", ({ command, arguments: given }) =>
      this.answer(command, given).then(
        (body) => ({ body, error: null }),
        (error: unknown) => ({ body: null, error: messageOf(error) }),
      ),
    );
    helve.onDidRestart(() => this.dispose());
  }

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      this,
      this.breakpoints.register(),
      vscode.debug.registerDebugAdapterTrackerFactory("*", {
        createDebugAdapterTracker: (session) => this.track(session),
      }),
      vscode.debug.onDidTerminateDebugSession(({ id }) => {
        if (this.followed?.root.id === id) {
          this.emit("terminated");
          this.letGo();
        }
        this.runs.delete(id);
      }),
    );
  }

  /** Ends what Helve started, since its process is gone. */
  dispose(): void {
    if (this.launch && this.followed) void vscode.debug.stopDebugging(this.followed.root);
    this.letGo();
    this.breakpoints.clear();
  }

  private async answer(command: string, given: unknown): Promise<unknown> {
    const run = this.followed;
    switch (command) {
      case "helve/types":
        return { types: installedDebuggers() };
      case "helve/launch":
        return this.start(given as Launch);
      case "helve/join":
        return this.join();
      case "setBreakpoints":
        return this.breakpoints.set(given as SetBreakpoints, run?.target);
      case "disconnect":
        this.letGo();
        return (
          (given as { terminateDebuggee: boolean }).terminateDebuggee && run && vscode.debug.stopDebugging(run.root)
        );
    }
    if (!run) throw new Error("The debug session has ended.");
    const resumes = Number([...RESUMING, "pause"].includes(command));
    if (resumes) run.isDriven = true;
    this.ownResumes += resumes;
    try {
      return await run.request(command, given);
    } finally {
      this.ownResumes -= resumes;
    }
  }

  private async start(launch: Launch): Promise<void> {
    const uri = editorUri(launch.folder);
    this.launch = { ...launch, id: crypto.randomUUID() };
    this.breakpoints.setFunctions(launch.functions);
    const configuration = { ...launch.configuration, internalConsoleOptions: "neverOpen", helveLaunch: this.launch.id };
    const options = { suppressSaveBeforeStart: true, suppressDebugView: true };
    if (!(await vscode.debug.startDebugging(uri && vscode.workspace.getWorkspaceFolder(uri), configuration, options))) {
      throw new Error("The editor did not start it, and may be showing the user why.");
    }
  }

  private join(): { name: string; isStopped: boolean } | null {
    const active = vscode.debug.activeDebugSession;
    const run = active && this.runs.get(rootOf(active).id);
    if (!run || run.root.configuration.helveLaunch) return null;
    this.followed = run;
    for (const body of run.outputs.splice(0)) this.emit("output", body);
    if (run.stop) this.emit("stopped", run.stop);
    return { name: run.root.name, isStopped: !!run.stop };
  }

  private letGo(): void {
    if (this.followed) this.followed.isDriven = false;
    this.followed = undefined;
    this.launch = undefined;
    this.breakpoints.setFunctions([]);
    this.breakpoints.forgetBindings();
  }

  /** A tracker sees each message before its recipient does. This one edits some of them. */
  private track(session: vscode.DebugSession): vscode.DebugAdapterTracker {
    const root = rootOf(session);
    const run = this.runs.get(root.id) ?? new Run(root);
    this.runs.set(root.id, run);
    if (!run.stop) run.target = session;
    const launch = root.configuration.helveLaunch === this.launch?.id ? this.launch : undefined;
    if (launch && session === root) [this.followed, run.isDriven] = [run, true];
    const breakpointRequests = new Map<number, { request: SetBreakpoints; places: number[] }>();
    return {
      onWillReceiveMessage: ({ seq, command = "", arguments: given }: DebugMessage) => {
        if (command === "setBreakpoints") {
          const request = given as SetBreakpoints;
          breakpointRequests.set(seq, { request, places: this.breakpoints.filter(request, !!launch?.isTrace) });
        }
        if (command === "setFunctionBreakpoints" && launch?.isTrace)
          Object.assign(given as object, { breakpoints: launch.functions.map((name) => ({ name })) });
        if (command === "setExceptionBreakpoints" && launch?.exceptions) {
          if (launch.isTrace) Object.assign(given as object, { filters: [], filterOptions: [] });
          addFilters(given as Exceptions, launch.exceptions);
        }
        if (!RESUMING.includes(command)) return;
        run.stop = undefined;
        run.isDriven = this.ownResumes > 0;
        if (run === this.followed) this.emit("continued");
      },
      onDidSendMessage: ({ event, request_seq = -1, body }: DebugMessage) => {
        const { request, places } = breakpointRequests.get(request_seq) ?? {};
        breakpointRequests.delete(request_seq);
        const response = (body ?? {}) as { breakpoints?: Binding[] };
        const bindings = response.breakpoints ?? [];
        // The editor matches the answers to what it asked by their order.
        if (places) response.breakpoints = places.map((place) => bindings[place] ?? NOT_SENT);
        if (event === "stopped") return this.takeStop(run, session, body as Stopped);
        if (run !== this.followed) return event === "output" ? run.keepOutput(body) : undefined;
        if (request) this.breakpoints.takeResponse(session, request, bindings);
        if (event === "breakpoint") this.breakpoints.takeEvent(session, (body as { breakpoint: Binding }).breakpoint);
        if (event === "output" || event === "exited") this.emit(event, body);
      },
    };
  }

  /** By default a stop moves the focus into the source file, and keys meant for the chat would go there. */
  private takeStop(run: Run, session: vscode.DebugSession, event: Stopped): void {
    if (event.preserveFocusHint && run.stop) return;
    run.stop = { ...event };
    run.target = session;
    if (run === this.followed) this.emit("stopped", run.stop);
    if (!run.isDriven && !this.panel.hasFocus) return;
    event.preserveFocusHint = true;
    run.showStop(() => this.panel.unobtrusiveColumn());
  }
}

function rootOf(session: vscode.DebugSession): vscode.DebugSession {
  return session.parentSession ? rootOf(session.parentSession) : session;
}

function addFilters(request: Exceptions, { filters, filterOptions = [] }: Exceptions): void {
  request.filters = [...new Set([...request.filters, ...filters])];
  if (filterOptions.length > 0) request.filterOptions = [...(request.filterOptions ?? []), ...filterOptions];
}

function installedDebuggers(): string[] {
  const manifests = vscode.extensions.all.map(
    ({ packageJSON }) => packageJSON as { contributes?: { debuggers?: { type: string }[] } },
  );
  return manifests.flatMap(({ contributes }) => contributes?.debuggers ?? []).map(({ type }) => type);
}
