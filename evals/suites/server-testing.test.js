// `helve tools test` on servers of the official SDKs. MCP_PYTHON has version 1 of Python's, and MCP2_PYTHON version 2.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { binary, workspace } from "./helve.js";

const planted = (name) => `'${join(import.meta.dirname, "planted", name)}'`;
const python = (program) => program && `'${program}' ${planted("server.py")}`;
const servers = {
  "TypeScript 1": `node ${planted("server.js")} 1`,
  "TypeScript 2": `node ${planted("server.js")} 2`,
  "Python 1": python(process.env.MCP_PYTHON),
  "Python 2": python(process.env.MCP2_PYTHON),
};

function tester(t, server) {
  const { root, env } = workspace(t);
  const helve = (...words) =>
    spawnSync(binary, ["tools", ...words, "--server", server], { cwd: root, env, encoding: "utf8" });
  const tests = (status, words, ...patterns) => {
    const { stdout, stderr, status: actual } = helve("test", ...words);
    assert.equal(actual, status, stdout + stderr);
    for (const pattern of patterns) assert.match(stdout + stderr, pattern);
    return stdout;
  };
  const tools = () => JSON.parse(helve("list", "--json").stdout);
  const write = (name, value) => writeFileSync(join(root, name), JSON.stringify(value));
  return { tests, tools, write, read: (name) => readFileSync(join(root, name), "utf8") };
}

const named = (verdict, output) =>
  [...output.matchAll(/^(\S+) +(\S+) with generated inputs$/gm)]
    .filter((row) => row[1] === verdict)
    .map((row) => row[2]);
const hasBug = ({ description }) => description.startsWith("Bug");
const everything = ["--generate", "all", "--timeout", "5"];

for (const [sdk, server] of Object.entries(servers)) {
  test(
    `${sdk}: each planted bug that shows is found, its case replays it, and no correct tool fails`,
    { skip: !server },
    (t) => {
      const { tests, tools } = tester(t, server);
      const bugs = tools()
        .filter(hasBug)
        .map(({ name }) => name);
      const smallest = /A crash, with \{"(values|numbers)":\[\]\}[^]*?server\.(py", line |js:)\d+/;
      const output = tests(1, ["--lint", ...everything], smallest, /breaks its outputSchema|ValidationError/);
      assert.deepEqual(
        named("FAIL", output),
        bugs.filter((name) => name !== "count"),
      );
      assert.doesNotMatch(output, /FAIL schemas|never succeeded/);
      tests(1, ["helve-cases", "--timeout", "5"], /\n0 passed/);
    },
  );

  test(`${sdk}: with no hook, as at an address, no correct tool fails`, { skip: !server }, (t) => {
    const { tests, tools } = tester(t, `env -u NODE_OPTIONS -u PYTHONPATH ${server}`);
    const slow = ["countdown", "purge"];
    const quick = tools().filter(({ name }) => !slow.includes(name));
    const failed = named("FAIL", tests(1, ["--generate", quick.map(({ name }) => name).join()]));
    assert.deepEqual(
      quick.filter((tool) => failed.includes(tool.name) && !hasBug(tool)),
      [],
    );
    assert.ok(failed.length >= 7, String(failed));
  });
}

test("an error that may be meant is undecided until it is declared, and --strict fails it", (t) => {
  const { tests } = tester(t, servers["TypeScript 1"]);
  const stock = ["--generate", "in_stock"];
  tests(0, stock, /^\? +in_stock[^]*\d undecided: There is no item …\n[^]*--refusal/);
  tests(1, [...stock, "--strict"], /^FAIL/);
  tests(0, [...stock, "--strict", "--refusal", "^There is no item"], /^ok[^]*refused: There is no item/);
});

test("pydantic's true for 1 is a warning, which --strict fails", { skip: !servers["Python 1"] }, (t) => {
  const { tests } = tester(t, servers["Python 1"]);
  tests(0, ["--generate", "add"], /^warn[^]*a: true/);
  tests(1, ["--generate", "add", "--strict"]);
});

test("a real file server is not green until it has an example, and `all` lists the tools that write", (t) => {
  const { tests, read } = tester(t, `'${join(import.meta.dirname, "node_modules/.bin/mcp-server-filesystem")}' .`);
  const reading = ["--generate", "read_text_file", "--junit", "out.xml"];
  const names = () => read("out.xml").match(/<testcase classname=".*?" name=".*?"/g);
  tests(1, reading, /^\? .*\n +0 of \d+ valid[^]*ENOENT[^]*--example read_text_file\./, /1 never succeeded/);
  const before = names();
  assert.match(read("out.xml"), /<error message/);
  tests(0, [...reading, "--example", "path=tide.txt", "--seed", "7"], /[1-9]\d* of \d+ valid/);
  assert.deepEqual(names(), before);
  tests(2, [...reading, "--example", "file=tide.txt"], /No tool has the argument/);
  const output = tests(1, ["--generate", "all"]);
  assert.deepEqual(named("skip", output), ["write_file", "edit_file", "create_directory", "move_file"]);
});

test("a snapshot passes a harmless change, and fails one that breaks a caller", (t) => {
  const { tests, read, write } = tester(t, servers["TypeScript 1"]);
  const snapshot = ["--snapshot", "tools.json"];
  tests(0, snapshot, /Recorded in tools.json/);
  assert.doesNotMatch(tests(0, snapshot), /changed/);
  const recorded = JSON.parse(read("tools.json"));
  write("tools.json", recorded.slice(1));
  tests(0, snapshot, /breaks no caller/);
  recorded.find(({ name }) => name === "price").inputSchema.properties.plan.enum.push("gold");
  write("tools.json", [...recorded, { name: "old", inputSchema: {} }]);
  tests(1, snapshot, /price: arguments.plan can no longer be "gold"\n +old: it is gone/);
  tests(0, [...snapshot, "--update-snapshot"]);
  tests(0, snapshot);
});

test("Helve's own endpoint is under 12 KB with every argument, and passes", (t) => {
  const { tests, tools } = tester(t, `'${binary}' mcp --stdio`);
  const shape = ({ name, inputSchema }) => [name, Object.keys(inputSchema.properties), inputSchema.required];
  assert.deepEqual(tools().map(shape), tester(t, `'${binary}' mcp --stdio --full-schemas`).tools().map(shape));
  assert.ok(Buffer.byteLength(JSON.stringify({ tools: tools() })) < 12_000);
  tests(0, ["--lint", "--generate", "all"]);
  const output = tests(0, ["--generate", "all", "--example", "read_file.path=tide.txt"]);
  assert.ok(
    ["read_file", "list_files", "search"].every((name) => named("ok", output).includes(name)),
    output,
  );
});
