// The manual's links, flags, settings and quoted messages, against the repository and the binary.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, globSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { binary, workspace } from "./helve.js";

const repo = join(import.meta.dirname, "../..");
const read = (path) => readFileSync(join(repo, path), "utf8");
const manual = readdirSync(join(repo, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
const pages = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...manual];

const FENCE = /^ *(`{3,})(\w*)\n([^]*?)^ *\1$/gm;
const all = (text, pattern, group = 1) => [...text.matchAll(pattern)].map((match) => match[group]);
const proseOf = (page) => read(page).replace(FENCE, "");
const spansOf = (page) => all(proseOf(page), /(`+)([^]+?)\1/g, 2).map((span) => span.replaceAll("\n", " "));
const blocksOf = (page, languages) =>
  [...read(page).matchAll(FENCE)].filter((match) => languages.includes(match[2])).map((match) => match[3]);
const flagsIn = (text) => all(text, /(?<![\w-])(--[a-z][a-z-]*)/g);
const anchorsOf = (page) =>
  all(proseOf(page), /^#+ (.*)/gm).map((title) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, "")
      .replaceAll(" ", "-"),
  );

/** Each command, such as `tools call`, with its help. */
function helpOf(words = []) {
  const help = execFileSync(binary, [...words, "--help"], { encoding: "utf8" });
  const below = all(/^Commands:\n([^]*?)\n\n/m.exec(help)?.[1] ?? "", /^ {2}(?!help )([a-z-]+)/gm);
  return [[words.join(" "), { below, flags: flagsIn(help) }], ...below.flatMap((name) => helpOf([...words, name]))];
}
const commands = new Map(helpOf());

test("every link leads to a file and a heading, and the README lists every page", () => {
  const isBroken = (page, link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(repo, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  };
  const linksOf = (page) => all(proseOf(page).replace(/`[^`]*`/g, ""), /(?:\]\(|src=")(?!https?:)([^)" ]+)/g);
  assert.deepEqual(
    pages.flatMap((page) =>
      linksOf(page)
        .filter((link) => isBroken(page, link))
        .map((link) => `${page}: ${link}`),
    ),
    [],
  );
  assert.deepEqual(
    manual.filter((page) => !linksOf("README.md").includes(page)),
    [],
  );
});

test("every command line has commands and flags that the binary has, and every command is in the manual", () => {
  const [faults, seen] = [[], new Set()];
  for (const page of pages) {
    const lines = blocksOf(page, ["sh"]).join("").replaceAll("\\\n", "").split("\n");
    const prompted = all(blocksOf(page, ["console"]).join(""), /^\$ (.*)/gm);
    for (const line of [...lines, ...prompted, ...spansOf(page)]) {
      const bare = line.replace(/"[^"]*"|'[^']*'/g, "TEXT").replace(/ (#|-- ).*/, "");
      for (const rest of all(bare, /(?:^|[|(&] ?|=\S* )helve( [^|)&]*)/g)) {
        let name = "";
        for (const word of rest.trim().split(/ +/)) {
          if (!commands.get(name).below.length || !/^[a-z]+$/.test(word)) break;
          if (!commands.get(name).below.includes(word)) faults.push(`${page}: ${word} in ${line}`);
          else seen.add((name = `${name} ${word}`.trim()));
        }
        const unknown = flagsIn(rest).filter(
          (flag) => ![name, name || "chat"].some((one) => commands.get(one).flags.includes(flag)),
        );
        faults.push(...unknown.map((flag) => `${page}: ${flag} in ${line}`));
      }
    }
  }
  assert.deepEqual(faults, []);
  assert.deepEqual(
    commands.get("").below.filter((name) => name !== "chat" && !seen.has(name)),
    [],
  );
});

test("every flag that is named by itself is one of Helve's or of its bench", () => {
  const bench = execFileSync(join(dirname(binary), "helve-bench"), ["--help"], { encoding: "utf8" });
  const known = [...commands.values()].flatMap(({ flags }) => flags).concat(flagsIn(bench + read("scripts/bench")));
  // These pages are also about the flags of other programs.
  const own = manual.filter((page) => !/migrating|permissions/.test(page));
  const unknownIn = (page) =>
    spansOf(page)
      .filter((span) => span.startsWith("--"))
      .flatMap(flagsIn)
      .filter((flag) => !known.includes(flag));
  assert.deepEqual(
    own.flatMap((page) => unknownIn(page).map((flag) => `${page}: ${flag}`)),
    [],
  );
});

test("the tables of settings name all that there are, and no others", () => {
  const schema = JSON.parse(read("schemas/config.json"));
  const resolve = (node) => (node?.$ref ? schema.$defs[node.$ref.split("/").at(-1)] : node);
  const listed = all(read("docs/settings.md"), /^\| (`.*?) \|/gm).flatMap((cell) => all(cell, /`(.*?)`/g));
  assert.deepEqual(
    listed.filter((key) => !key.split(".").reduce((node, name) => resolve(node?.properties?.[name]), schema)),
    [],
  );
  const isListed = (key) => key === "$schema" || listed.some((one) => one.split(".")[0] === key);
  assert.deepEqual(
    Object.keys(schema.properties).filter((key) => !isListed(key)),
    [],
  );
});

test("every example of settings loads without a warning", (t) => {
  const { root, env } = workspace(t);
  mkdirSync(env.HELVE_HOME);
  const examples = pages.flatMap((page) => blocksOf(page, ["jsonc"])).filter((block) => !block.includes('"calls"'));
  assert(examples.length > 5);
  for (const example of examples) {
    writeFileSync(join(env.HELVE_HOME, "config.jsonc"), example.trimStart().startsWith('"') ? `{${example}}` : example);
    const { status, stderr } = spawnSync(binary, ["agents"], { cwd: root, env, encoding: "utf8" });
    assert.deepEqual([status, stderr], [0, ""], example);
  }
});

test("every message under troubleshooting is one that the binary or the extension has", () => {
  const scripts = globSync("vscode-ext/src/**/*.ts*", { cwd: repo }).map(read).join("");
  const [bytes, messages] = [
    readFileSync(binary),
    all(read("docs/troubleshooting.md"), /^### (.*)/gm).flatMap((title) => all(title, /(`+) ?(.+?) ?\1/g, 2)),
  ];
  assert(messages.length > 20);
  assert.deepEqual(
    messages.filter((message) => !bytes.includes(message) && !scripts.includes(message)),
    [],
  );
});
