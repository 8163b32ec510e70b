// What is remembered of a workspace. It is a file, since the editor's own state loses its last seconds to a reload.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";

import type { Message } from "../common/channel";
import type { Ports } from "../common/protocol.generated";
import { folders } from "./settings";

export interface EditedProposal {
  path: string;
  text: string;
}

interface Remembered {
  openChat?: string;
  mcpPorts?: Ports;
  newestWindow?: string;
  /** What the user has written that a reload would otherwise lose. */
  queued?: Message[];
  editedProposals?: EditedProposal[];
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
      // The chat is in History all the same, and a changed port is announced.
    }
  }

  /** Returns what ends the watching. */
  watch(onChange: () => void): () => void {
    try {
      const watcher = watch(this.folder, { persistent: false }, onChange).on("error", () => undefined);
      return () => watcher.close();
    } catch {
      // There is no folder if there is nothing to remember.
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
