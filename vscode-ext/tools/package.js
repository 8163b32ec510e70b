// Bundles the extension and packs it with a `helve` binary: package.js BINARY OUTPUT

import { chmodSync, copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

import { licenses } from "./licenses.js";

const [binary, packagePath] = process.argv.slice(2).map((path) => resolve(path));
process.chdir(join(import.meta.dirname, ".."));

for (const folder of ["bin", "dist"]) rmSync(folder, { recursive: true, force: true });
mkdirSync("bin");
copyFileSync(binary, join("bin", basename(binary)));
chmodSync(join("bin", basename(binary)), 0o755);
copyFileSync("../LICENSE", "LICENSE");

const common = {
  absWorkingDir: process.cwd(),
  bundle: true,
  minify: true,
  target: "es2023",
  legalComments: "none",
  metafile: true,
  logLevel: "warning",
};
const built = await Promise.all([
  build({
    ...common,
    entryPoints: ["src/extension/main.ts"],
    outfile: "dist/extension.cjs",
    platform: "node",
    external: ["vscode"],
  }),
  build({ ...common, entryPoints: { panel: "src/panel/webview.tsx" }, outdir: "dist", loader: { ".ttf": "file" } }),
]);
writeFileSync("dist/licenses.txt", licenses(built.flatMap(({ metafile }) => Object.keys(metafile.inputs))));
await createVSIX({
  packagePath,
  target: `${process.platform}-${process.arch}`,
  dependencies: false,
  allowMissingRepository: true,
  rewriteRelativeLinks: false,
});
