// What the debugger tools refuse, hide and cut, and how they read launch.json.

import assert from "node:assert/strict";
import { test } from "node:test";

import { debugging, fix } from "./debugging.js";

const launch = (...configurations) => JSON.stringify({ configurations });

test("the model cannot supply code, name a line that is not there, or leave the workspace", async (t) => {
  const { refuses, asked } = await debugging(t);
  const code = "__import__('os').system('touch ran')";
  await refuses("add_breakpoint", { path: "basket.py", line: 7, condition: code }, /is not a condition/);
  await refuses("trace_values", { path: "basket.py", line: 7, watch: ["prices.pop()"] }, /goes wrong at `\(\)`/);
  await refuses("expand_variable", { path: code }, /is not a variable's path/);
  await refuses("start_debug_session", { program: "basket.py", args: ["${command:x}"] }, /only inside launch.json/);
  await refuses("add_breakpoint", { path: "basket.py", line: 999 }, /no line 999: its last is 15/);
  await refuses("start_debug_session", { program: "/bin/sh" }, /outside the workspace/);
  await refuses("read_source", { path: "/etc/passwd" }, /outside the workspace/);
  await refuses("step_over", {}, /no debug session/);
  assert.deepEqual(asked, []);
});

test("a configuration's variables reach its program, and not the sandbox's launcher", async (t) => {
  const env = { LD_DEBUG: "files", LD_DEBUG_OUTPUT: "${workspaceFolder}/loader", TIDE: "high water" };
  const entry = { name: "Run", type: "node", request: "launch", program: "loaded.js", env };
  const program = `const fs = require("fs");
    const logs = fs.readdirSync(".").filter((name) => name.startsWith("loader."));
    console.log(process.env.TIDE, "in", logs.length, "program");`;
  const files = { ".vscode/launch.json": launch(entry), "loaded.js": program };
  const { says } = await debugging(t, { files, flags: ["--allow", "commands"] });
  await says("start_debug_session", { configuration: "Run" }, /high water in 1 program/);
});

test("a program that fails in the sandbox is told what that forbids", async (t) => {
  const files = { "fails.js": "process.exit(3);\n" };
  const { says } = await debugging(t, { files, flags: ["--allow", "commands"] });
  await says("start_debug_session", { program: "fails.js" }, /status 3/, /sandbox, which forbids .*secret files/);
});

test("a launch is asked for once for each content, and is refused with nobody to ask or by a rule", async (t) => {
  const entry = { name: "Run", type: "node", request: "launch", program: "basket.js" };
  const { says, refuses, asked, write } = await debugging(t, { files: { ".vscode/launch.json": launch(entry) } });
  await says("start_debug_session", { configuration: "Run" }, /561/);
  await says("start_debug_session", { configuration: "Run" }, /561/);
  write(".vscode/launch.json", launch({ ...entry, runtimeArgs: ["--no-warnings"] }));
  await says("restart_debug_session", {}, /561/);
  assert.deepEqual(
    asked.map((question) => question.includes("--no-warnings")),
    [false, true],
  );
  const unattended = await debugging(t, { flags: [] });
  await unattended.refuses("start_debug_session", { program: "basket.js" }, /--allow commands/);
  const denied = await debugging(t, {
    files: { "helve.jsonc": '{ "permissions": { "deny": { "commands": ["node *"] } } }' },
  });
  await denied.refuses("start_debug_session", { program: "basket.js" }, /may not be run/);
  await refuses("start_debug_session", { configuration: "Walk" }, /no launch configuration "Walk".*are: "Run"/);
});

test("launch.json works as people save it, and never needs a picker", async (t) => {
  const text = `{ // Ours.
    "inputs": [{ "id": "who", "default": "Ada" }],
    "configurations": [
      { "name": "File", "type": "node", "program": "\${file}", "preLaunchTask": "build",
        "args": "\${input:who} '\${workspaceFolderBasename}'", "env": { "WORD": "\${env:GREETING}" }, },
      { "name": "Pick", "type": "node", "request": "attach", "processId": "\${command:PickProcess}" },
    ], }`;
  const saved = Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");
  const files = {
    ".vscode/launch.json": saved,
    "say.js": "console.log(process.env.WORD, process.argv.slice(2).join())",
  };
  const { says, refuses, write } = await debugging(t, { files, env: { GREETING: "Hello" } });
  await says(
    "start_debug_session",
    { configuration: "File", program: "say.js" },
    /preLaunchTask works only in the editor/,
    /Hello Ada,my bugs é/,
  );
  await refuses("start_debug_session", { configuration: "File" }, /Also give `program`/);
  await refuses("start_debug_session", { configuration: "Pick" }, /asks a person/);
  write(".vscode/launch.json", '{\n"configurations": [}');
  await refuses("start_debug_session", { configuration: "File" }, /launch.json:2: /);
});

test("huge locals are cut visibly, secrets are masked, and pwd is not", async (t) => {
  const many = Array.from({ length: 300 }, (_, index) => `v${index} = "x" * 5000`).join("\n");
  const secrets =
    "api_key = 'abc123'\npwd = '/home/ada'\nconfig = {'password': 'hunter' + '2'}\nprint(config, 'y' * 99999)";
  const { says } = await debugging(t, { files: { "big.py": `${secrets}\n${many}\nraise ValueError\n` } });
  const report = await says(
    "start_debug_session",
    { program: "big.py" },
    /\[\d+ more. Read one/,
    /bytes left out/,
    /pwd = '\/home\/ada'/,
    /api_key = \[masked\]/,
  );
  assert.ok(report.length < 4000, `${report.length} characters`);
  const others = [
    await says("inspect_variables", {}),
    await says("expand_variable", { path: "config" }),
    await says("expand_variable", { path: 'config["password"]' }),
    await says("trace_values", { path: "big.py", line: 4, watch: ["api_key", "config"] }),
  ];
  assert.doesNotMatch([report, ...others].join(), /abc123|hunter2/);
});

test("a fast crash does not hang the start, and a breakpoint that never binds says so", async (t) => {
  const files = {
    "broken.py": "def (",
    "broken.js": "function (",
    "broken.go": "package main\nfunc main() { nope() }\n",
    "exits.py": "raise SystemExit(3)",
    "rows.py": "class SkippedRowError(Exception): pass\nraise SkippedRowError()\n",
    "top.mjs": "const order = { id: 7 };\ntry { JSON.parse('{'); } catch {}\norder.lines.length;\n",
    "crash.c": "int main(void) {\n  int *nowhere = 0;\n  return *nowhere;\n}\n",
    "panic.go": "package main\nfunc main() {\n\tlist, i := []int{1}, 2\n\tprintln(list[i])\n}\n",
  };
  const { says, refuses, run } = await debugging(t, { files });
  await says("start_debug_session", { program: "broken.py" }, /SyntaxError/);
  await refuses("start_debug_session", { program: "broken.go" }, /undefined: nope/);
  await says("start_debug_session", { program: "exits.py" }, /^Exited with status 3/);
  await says("start_debug_session", { program: "rows.py" }, /exception at rows.py:2/);
  await says("start_debug_session", { program: "top.mjs" }, /exception at top.mjs:3.*\nTypeError/, /order = \{id: 7\}/);
  await says("start_debug_session", { program: "panic.go" }, /exception at panic.go:4/, /index out of range/);
  run("cc -g crash.c -o crash");
  await says("start_debug_session", { program: "crash" }, /exception at crash.c:3/, /SIGSEGV/);
  await says("add_breakpoint", { path: "wallet.js", line: 6 });
  await says(
    "start_debug_session",
    { program: "broken.js" },
    /^Exited with status 1[^]*SyntaxError/,
    /wallet.js:6 never bound/,
  );
  await says("list_breakpoints", {}, /^wallet.js:6 never bound/);
});

test("a stop between two calls is reported, and not passed by", async (t) => {
  const waits =
    'const { existsSync, writeFileSync } = require("fs");\nwhile (!existsSync("go"));\nwriteFileSync("there", "");\nconsole.log("past");\n';
  const { says, write, run } = await debugging(t, { files: { "waits.js": waits } });
  await says("add_breakpoint", { path: "waits.js", line: 4 });
  await says("start_debug_session", { program: "waits.js", timeout_seconds: 0 }, /^Still running/);
  write("go", "");
  run("until [ -e there ]; do sleep 0.1; done; sleep 0.5");
  await says("continue_execution", {}, /Hit a breakpoint at waits.js:4/);
  await says("continue_execution", {}, /Output:\npast/);
});

test("a missing debugger gives its install command, and the user can name their own", async (t) => {
  const missing = await debugging(t, { env: { PATH: "/nowhere", HOME: "/nowhere" } });
  await missing.refuses("start_debug_session", { program: "basket.py" }, /pip install debugpy/);
  await missing.refuses("start_debug_session", { program: "stock" }, /go install .*dlv@latest/);

  const debugAdapters = {
    snake: {
      command: ["python3", "-m", "debugpy.adapter", "--port", "${port}"],
      extensions: [".snake"],
      launch: { console: "internalConsole" },
    },
    mute: { command: ["sleep", "600"], extensions: [".mute"] },
  };
  const files = {
    "../home/config.jsonc": JSON.stringify({ debugAdapters }),
    "a.snake": "depth = 4\nraise ValueError(depth)\n",
    "a.mute": "",
  };
  const { says, refuses } = await debugging(t, { files });
  await says("start_debug_session", { program: "a.snake" }, /ValueError/);
  await refuses("start_debug_session", { program: "a.mute" }, /did not answer `initialize` in time/);
});

test("a fix is checked against the file, and keeps its line endings", async (t) => {
  const { says, refuses, run } = await debugging(t, { files: { "a.py": "a = 1\r\nb = 2\r\nc = 3" } });
  await refuses("propose_code_fix", fix("a.py", 1, "b = 2", "b = 5"), /are not as they were quoted[^]*a = 1/);
  await refuses("propose_code_fix", fix("a.py", 4, "", "d = 4"), /past its end/);
  const both = (second) => ({
    path: "a.py",
    rationale: "Why.",
    changes: [{ start_line: 1, end_line: 2, old_text: "a = 1\nb = 2", new_text: "x\ny\nz\n" }, second],
  });
  await refuses("propose_code_fix", both({ start_line: 2, old_text: "b = 2", new_text: "" }), /overlap/);
  await says("propose_code_fix", both({ start_line: 3, old_text: "c = 3", new_text: "c = 4\n" }));
  assert.equal(run("cat a.py"), "x\r\ny\r\nz\r\nc = 4");
});
