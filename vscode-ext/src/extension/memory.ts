// What is remembered of a workspace. It is in files, because a reload loses the latest writes to the editor's own storage.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, watch, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import type { Typed } from "../common/channel";
import type { Ports } from "../common/protocol.generated";
import type { ChatStore, SavedChat } from "../host/chat";
import { folders } from "./settings";

export interface EditedProposal {
  path: string;
  text: string;
}

interface Remembered extends SavedChat {
  mcpPorts?: Ports;
  /** The user has started the endpoint, and not stopped it. */
  isMcpWanted?: boolean;
  newestWindow?: string;
  /** The user's edits to open diffs, which a reload would otherwise lose. */
  editedProposals?: EditedProposal[];
  /** The ids of Helve's breakpoints, which the editor may restore after a reload as if they were the user's. */
  breakpoints?: string[];
}

export class Memory implements ChatStore {
  /** These stand in for the files while no folder is open. */
  private folderless: Remembered = {};
  private folderlessTyped: Typed = {};

  constructor(private readonly folder: string) {}

  read(): Remembered {
    return folders().length === 0 ? this.folderless : { ...(read(`${this.path}.json`) as Remembered | undefined) };
  }

  update(change: Remembered): void {
    if (folders().length === 0) Object.assign(this.folderless, change);
    else write(`${this.path}.json`, { ...this.read(), ...change });
  }

  typed(): Typed {
    if (folders().length === 0) return this.folderlessTyped;
    const names = existsSync(this.path) ? readdirSync(this.path).filter((name) => name.endsWith(".json")) : [];
    return Object.fromEntries(names.flatMap((name) => Object.entries(read(join(this.path, name)) ?? {})));
  }

  keepTyped(key: string, value: unknown): void {
    if (folders().length === 0) this.folderlessTyped = { ...this.folderlessTyped, [key]: value };
    else write(join(this.path, `${hash(key)}.json`), value === undefined ? undefined : { [key]: value });
  }

  /** Returns a function that stops watching. */
  watch(onChange: () => void): () => void {
    try {
      const watcher = watch(this.folder, { persistent: false }, onChange).on("error", () => undefined);
      return () => watcher.close();
    } catch {
      // The folder does not exist until something has been remembered.
      return () => undefined;
    }
  }

  /** The folder of what is typed. With `.json`, the file of all else. */
  private get path(): string {
    return join(this.folder, hash(folders()[0] ?? ""));
  }
}

function hash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}

function read(file: string): object | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8")) as object;
  } catch {
    return undefined;
  }
}

function write(file: string, value: object | undefined): void {
  const staged = `${file}.${process.pid}`;
  try {
    if (value === undefined) return rmSync(file, { force: true });
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(staged, JSON.stringify(value));
    renameSync(staged, file);
  } catch {
    // The window still has the value, and loses it only if it is reloaded.
  }
}
