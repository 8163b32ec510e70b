// The licences of the packages in a bundle.

import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "..");

/** `inputs` are the paths in esbuild's metafile. */
export function licenses(inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const describe = (folder) => {
    const files = readdirSync(join(root, folder)).filter((name) => /^licen[cs]e/i.test(name));
    const texts = files.toSorted().map((name) => readFileSync(join(root, folder, name), "utf8").trim());
    return [`== ${folder.split("node_modules/").at(-1)} ==`, ...texts].join("\n\n");
  };
  return `Built with the packages below.\n\n${[...folders].toSorted().map(describe).join("\n\n")}\n`;
}
