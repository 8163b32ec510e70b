// Builds the page of `helve serve` into agent/server/page, from where it goes into the binary.

import { existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";

import { build } from "esbuild";

import { licenses } from "./licenses.js";

const root = join(import.meta.dirname, "..");
const STATIC = join(root, "src/browser/static");
export const BUILT = join(root, "../agent/server/page");

/** Each file's bytes, by its name. */
export async function buildPage() {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: {
      main: "src/browser/main.tsx",
      editor: "src/browser/editor/editor.ts",
      worker: "src/worker/worker.ts",
    },
    outdir: "page",
    assetNames: "[name]",
    loader: { ".ttf": "file" },
    format: "esm",
    target: "es2023",
    bundle: true,
    minify: true,
    legalComments: "none",
    metafile: true,
    write: false,
  });
  return new Map([
    ...outputFiles.map(({ path, contents }) => [basename(path), Buffer.from(contents)]),
    ...readdirSync(STATIC).map((name) => [name, readFileSync(join(STATIC, name))]),
    ["licenses.txt", Buffer.from(licenses(Object.keys(metafile.inputs)))],
  ]);
}

/** Versions of zlib compress differently, so it is the contents that are compared. */
export function hasDrifted(name, bytes) {
  const file = join(BUILT, `${name}.gz`);
  return !existsSync(file) || !gunzipSync(readFileSync(file)).equals(bytes);
}

if (import.meta.main) {
  for (const [name, bytes] of await buildPage())
    if (hasDrifted(name, bytes)) writeFileSync(join(BUILT, `${name}.gz`), gzipSync(bytes, { level: 9 }));
}
