// What is remembered of a workspace. It is a file, because a reload loses the latest writes to the editor's own storage.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";

import type { Ports } from "../common/protocol.generated";
import type { SavedChat } from "../host/chat";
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

export class Memory {
  /** Stands in for the file while no folder is open. */
  private folderless: Remembered = {};

  constructor(private readonly folder: string) {}

  read(): Remembered {
    if (folders().length === 0) return this.folderless;
    try {
      return { ...(JSON.parse(readFileSync(this.file, "utf8")) as Remembered) };
    } catch {
      return {};
    }
  }

  update(change: Remembered): void {
    if (folders().length === 0) return void Object.assign(this.folderless, change);
    const staged = `${this.file}.${process.pid}`;
    try {
      mkdirSync(this.folder, { recursive: true });
      writeFileSync(staged, JSON.stringify({ ...this.read(), ...change }));
      renameSync(staged, this.file);
    } catch {
      // Little is lost: the chat is still in History, and a changed port is announced.
    }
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

  private get file(): string {
    return join(
      this.folder,
      `${createHash("sha256")
        .update(folders()[0] ?? "")
        .digest("hex")
        .slice(0, 32)}.json`,
    );
  }
}
