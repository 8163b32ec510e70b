// Prints agent/cli/hot-code.ld: the modules that run when Helve serves a read, and then those that a turn adds.
// HELVE_BIN must have its symbols.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { agents } from "./peers.js";
import { helve, overStdio, service, site } from "./support.js";

const place = site({ "a.txt": "tide\n" });
const profile = join(place.home, "profile");
const valgrind = ["valgrind", "--tool=callgrind", "--demangle=no", `--callgrind-out-file=${profile}`];

async function serve() {
  const { child, call } = await overStdio([...valgrind, helve, "mcp", "--stdio"], place);
  await call("read_file", { path: "a.txt" });
  child.stdin.end();
  await once(child, "exit");
}

async function takeTurn() {
  const model = await service((step) => (step ? agents.Helve.answer() : agents.Helve.read("a.txt")));
  const [program, ...words] = [...valgrind, ...agents.Helve.start(place, model.url)];
  await once(spawn(program, words, { ...place, stdio: "ignore" }), "exit");
  model.close();
}

/** A mangled name up to its second part. A module changes its name less often than a function does. */
function moduleOf(symbol) {
  let end = "_ZN".length;
  for (let parts = 0; parts < 2 && !/^17h[0-9a-f]{16}E/.test(symbol.slice(end)); parts++) {
    const [length] = /^\d+/.exec(symbol.slice(end));
    end += length.length + Number(length);
  }
  return symbol.slice(0, end);
}

const modules = new Set();
for (const work of [serve, takeTurn]) {
  await work();
  const symbols = readFileSync(profile, "utf8").match(/(?<=fn=\(\d+\) )_ZN[\w$.]+/g);
  for (const name of symbols.map(moduleOf).sort()) modules.add(name);
}
// First the standard library, whose names are mangled another way, and the rare paths of what follows.
const sections = ["_R", "unlikely.", ...modules].map((name) => `    *(.text.${name}*)\n`).join("");
console.log(`/* Written by \`scripts/speed hot-code\`. A name that is out of date matches nothing, and does no harm. */
SECTIONS {
  .text.hot : {\n${sections}  }
} INSERT BEFORE .text;`);
