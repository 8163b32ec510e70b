// Each buggy program, debugged through its real debugger, up to an approved fix.

import assert from "node:assert/strict";
import { test } from "node:test";

import { debugging, fix, until } from "./debugging.js";
import { succeeds } from "./helve.js";

const hasBubblewrap = succeeds("bwrap", "--unshare-all", "--ro-bind", "/", "/", "true");

test("debugpy: a bad running total shows in one call", async (t) => {
  const { says, asked, run } = await debugging(t);
  const trace = { configuration: "Basket", path: "basket.py", line: 7, watch: ["price", "total", "prices[9]"] };
  await says(
    "trace_values",
    trace,
    /Hits: 8\n/,
    /\n4 \| 75 \| 1569 \| <IndexError>\n5 \| 310 \| 75 /,
    /status 0.\nOutput:\n561$/,
  );
  await says("propose_code_fix", fix("basket.py", 8, "total = price", "            total += price"), /Fixed basket.py/);
  assert.match(asked.at(-1), /The values show it[^]*-  +total = price\n\+ +total \+= price/);
  await says("restart_debug_session", {}, /Output:\n3155/);
  assert.equal(asked.length, 2, "the launch is approved once");
  assert.equal(run("python3 basket.py"), "3155\n");
});

test("debugpy: an unhandled exception stops in the user's frame", async (t) => {
  const { says, run } = await debugging(t);
  await says(
    "start_debug_session",
    { program: "shipping.py" },
    /exception at shipping.py:13 in cost_of.\nKeyError: 'se'/,
    /Called from: shipping.py:17/,
    /Output:\n900/,
  );
  await says("expand_variable", { path: "order.items[2]" }, /^order.items\[2\] = 'pot'$/);
  await says("expand_variable", { path: "order" }, /\n {2}country = 'se'/);
  await says("get_stack_trace", {}, /^0: shipping.py:13 in cost_of\n1: shipping.py:17 in <module>$/);
  await says("inspect_variables", {}, /RATES = \{'NO': 900/);
  await says("read_source", {}, /\n> 13\| {5}return RATES/);
  const line = "    return RATES[order.country] * len(order.items)";
  await says(
    "propose_code_fix",
    fix("shipping.py", 13, line, line.replace("country", "country.upper()")),
    /restart_debug_session/,
  );
  assert.equal(run("python3 shipping.py"), "900\n2100\n");
});

test("lldb-dap: a loop bound in C", async (t) => {
  const { says, refuses, run } = await debugging(t);
  await refuses("start_debug_session", { program: "average.c" }, /must be built first.*cc -g/);
  run("cc -g -O0 average.c -o average");
  await says(
    "trace_values",
    { program: "average", path: "average.c", line: 11, watch: ["i", "series.readings[i]"] },
    /Hits: 6/,
    /\n6 \| 5 \| 999\n/,
  );
  await says(
    "propose_code_fix",
    fix("average.c", 10, "for (int i = 0; i <= series->count; i++) {", "    for (int i = 0; i < series->count; i++) {"),
  );
  run("cc -g -O0 average.c -o average");
  await says("restart_debug_session", {}, /status 0.\nOutput:\n30/);
});

test("lldb-dap: a panic in Rust, with readable String and Vec", async (t) => {
  const { says, run } = await debugging(t);
  run("rustc -g initials.rs");
  await says(
    "start_debug_session",
    { program: "initials" },
    /panic at initials.rs:4 in initials::initials/,
    /letters = "A"/,
    /names = size=2 \["Ada", "Émile"\]/,
    /not a char boundary/,
  );
  await says("expand_variable", { path: "names[1]" }, /= "Émile"$/);
  await says(
    "propose_code_fix",
    fix("initials.rs", 4, "letters.push_str(&name[..1]);", "        letters.extend(name.chars().next());"),
  );
  assert.equal(run("rustc initials.rs && ./initials"), "AÉ\n");
});

test("delve: a loop bound in Go", async (t) => {
  const { says } = await debugging(t);
  await says(
    "trace_values",
    { configuration: "Stock", path: "stock/main.go", line: 13, watch: ["shelves[i].Name", "total"] },
    /Hits: 2/,
    /\n2 \| "middle" \| 3\n/,
    /status 0.\nOutput:\n7/,
  );
  await says(
    "propose_code_fix",
    fix("stock/main.go", 12, "for i := 0; i < len(shelves)-1; i++ {", "\tfor i := range shelves {"),
  );
  await says("restart_debug_session", {}, /Output:\n12/);
});

test("Node: a race between async tasks", async (t) => {
  const { says } = await debugging(t);
  await says(
    "trace_values",
    { configuration: "Wallet", path: "wallet.js", line: 8, watch: ["amount", "balance", "wallet.balance"] },
    /\n1 \| 30 \| 100 \| 100\n2 \| 50 \| 100 \| 70\n/,
    /Output:\n50/,
  );
  const changes = [
    { start_line: 6, old_text: "const balance = wallet.balance;", new_text: "" },
    { start_line: 8, old_text: "wallet.balance = balance - amount;", new_text: "  wallet.balance -= amount;" },
  ];
  await says("propose_code_fix", { path: "wallet.js", changes, rationale: "The balance is read before the wait." });
  await says("restart_debug_session", {}, /Output:\n20/);
});

const failingTests = {
  pytest: [
    { program: "test_basket.py", test: "test_a_cheap_item" },
    /test_basket.py:10 in test_a_cheap_item/,
    /total = 75/,
  ],
  "node:test": [
    { program: "basket.test.js", test: "a cheap item" },
    /basket.test.js:8/,
    /AssertionError/,
    /total = 75/,
  ],
  "go test": [
    { program: "stock/main_test.go", test: "TestOneShelf" },
    /failing test at stock.main_test.go:8/,
    /got = 0/,
  ],
  Rust: [{ program: "initials", test: "an_accented_name" }, /panic at initials.rs:4/, /Called from: initials.rs:16/],
};
for (const [runner, [target, ...patterns]] of Object.entries(failingTests)) {
  test(`one failing test stops by itself: ${runner}`, async (t) => {
    const { says, run } = await debugging(t);
    if (runner === "Rust") run("rustc -g --test initials.rs");
    await says("start_debug_session", target, ...patterns);
  });
}

/** The same small program for each debugger: `add` is on line 4, its call in the loop on line 9, and line 8 is no code. */
const programs = {
  "loop.py":
    "import sys, time\n\ndef add(a, b):\n    return a + b\n\ntotal = 0\nfor i in range(40):\n    # Add it.\n    total = add(total, i)\n    last = i\nprint(total)\nwhile sys.argv[1:]:\n    time.sleep(0.01)\n",
  "loop.js":
    "//\n\nfunction add(a, b) {\n  return a + b;\n}\nlet total = 0, last;\nfor (let i = 0; i < 40; i++) {\n  // Add it.\n  total = add(total, i);\n  last = i;\n}\nconsole.log(total);\nwhile (process.argv[2]) last = Math.random();\n",
  "loop.go":
    'package main\nimport ("fmt"; "os")\nfunc add(a, b int) int {\n\treturn a + b\n}\nfunc main() { total, last := 0, 0\n\tfor i := 0; i < 40; i++ {\n\t\t// Add it.\n\t\ttotal = add(total, i)\n\t\tlast = i\n\t}\n\tfmt.Println(total)\n\tfor len(os.Args) > 1 { last++ }\n}\n',
  "loop.c":
    '#include <stdio.h>\n\nint add(int a, int b) {\n  return a + b;\n}\nint main(int count, char **words) { int total = 0, last = 0;\n  for (int i = 0; i < 40; i++) {\n    // Add it.\n    total = add(total, i);\n    last = i;\n  }\n  printf("%d\\n", total); fflush(stdout);\n  while (count > 1) last++;\n}\n',
};
const isAlive = (run, mark) => run("ps -eo args").includes(mark);

for (const [path, text] of Object.entries(programs)) {
  const program = path === "loop.c" ? "loop" : path;
  const prepare = async (t, options) => {
    const session = await debugging(t, { files: { [path]: text }, ...options });
    if (path === "loop.c") session.run("cc -g -O0 loop.c -o loop");
    return session;
  };

  test(`${path}: conditions, hit counts and steps`, async (t) => {
    const { says, refuses } = await prepare(t);
    await says("add_breakpoint", { path, line: 9, condition: "i >= 3 and not i == 4", hit_count: 2 });
    await says("start_debug_session", { program }, /^Hit a breakpoint at loop.\w+:9/, /\n>\* ?9\|/, /\n {2}i = 5$/m);
    await says("step_into", {}, /^Stepped at loop.\w+:[34] in .*add/, /b = 5/, /Called from: loop.\w+:9/);
    await says("expand_variable", { path: "total", frame: 1 }, /^total = 10$/);
    await says("remove_breakpoint", { path, line: 9 });
    let report = await says("step_out", {});
    if (!/:10/.test(report.split("\n")[0])) report = await says("step_over", {});
    assert.match(report, /total = 15 \(was 10\)/);

    await says("add_breakpoint", { path, line: 10, hit_count: 3 });
    await says("restart_debug_session", {}, /\n {2}i = 2$/m);
    await says("add_breakpoint", { path, line: 10, condition: "i > 9 and totl > 0" });
    await says("continue_execution", {}, /condition of .* cannot be judged here:.*totl/, /\n {2}i = 3 \(was 2\)/);
    await says("add_breakpoint", { path, line: 10, condition: "i == 99" });
    await says("continue_execution", {}, /^Exited with status 0.\nOutput:\n780\n.*condition or count was never met/);
    await says("continue_execution", {}, /^Exited/);
    await refuses("step_over", {}, /has ended/);
  });

  test(`${path}: a line with no code is told of, and a long trace is cut`, async (t) => {
    const { says } = await prepare(t);
    await says("add_breakpoint", { path, line: 8 });
    await says("start_debug_session", { program }, /The breakpoint at loop.\w+:8 (moved to line [79]|never bound)/);
    await says(
      "trace_values",
      { program, path, line: 10, watch: ["i"] },
      /Hits: 40\n/,
      /\n12 \| 11\n\[20 hits left out\]\n33 \| 32\n/,
      /\n40 \| 39\nExited/,
    );
    await says(
      "trace_values",
      { program, args: ["forever"], path, line: 10, watch: ["i"], max_hits: 2 },
      /\n2 \| 1\nIt was ended at max_hits.$/,
    );
  });

  test(`${path}: a time-out means still running, and no debuggee outlives a killed Helve`, async (t) => {
    const { says, refuses, run, pid } = await prepare(t);
    const mark = `forever-${pid}`;
    let heard = await says("start_debug_session", { program, args: [mark], timeout_seconds: 0 }, /^Still running/);
    await until(async () =>
      (heard += await says("continue_execution", { timeout_seconds: 1 }, /^Still running/)).includes("780"),
    );
    await says("pause_execution", {}, /^Paused at loop.\w+:1[23]/);
    await says("get_debugger_state", {}, /^Paused/);
    await says("continue_execution", { timeout_seconds: 0 }, /^Still running/);
    await refuses("step_over", {}, /is running.\nUse pause_execution/);
    assert.ok(isAlive(run, mark));
    process.kill(pid, "SIGKILL");
    await until(() => !isAlive(run, mark));
  });

  test(`${path}: with --allow commands it runs unasked, in the sandbox`, async (t) => {
    const { says, asked, run, pid } = await prepare(t, { flags: ["--allow", "commands"] });
    await says("add_breakpoint", { path, line: 10, condition: "i == 7" });
    await says("start_debug_session", { program, args: [`forever-${pid}`] }, /total = 28/);
    if (hasBubblewrap) assert.match(run(`ps -o args --ppid ${pid}`), /bwrap/);
    await says("stop_debug_session", {}, /^Ended/);
    await until(() => !isAlive(run, `forever-${pid}`));
    assert.deepEqual(asked, []);
  });
}

test("threads that reach a line together are all counted", async (t) => {
  const go = `package main
import "sync"
func main() {
\tvar all sync.WaitGroup
\tfor n := 0; n < 4; n++ { all.Add(1); go func() {
\t\tfor i := 0; i < 10; i++ {
\t\t\tprintln(i)
\t\t}
\t\tall.Done() }() }
\tall.Wait()
}`;
  const c = `#include <pthread.h>
void *work(void *none) {
  for (int i = 0, sum = 0; i < 10; i++)
    sum += i;
}
int main(void) {
  pthread_t all[4];
  for (int n = 0; n < 4; n++) pthread_create(all + n, 0, work, 0);
  for (int n = 0; n < 4; n++) pthread_join(all[n], 0);
}`;
  const { says, run } = await debugging(t, { files: { "many.go": go, "many.c": c } });
  run("cc -g -pthread many.c -o many");
  await says("trace_values", { path: "many.go", line: 7, watch: ["i"] }, /Hits: 40\n/);
  await says("trace_values", { program: "many", path: "many.c", line: 4, watch: ["i"] }, /Hits: 40\n/);
});

test("lldb-dap: a condition compares texts and indexes a Vec, and a macro's line counts once", async (t) => {
  const text =
    'fn main() {\n    let sizes = vec![4, 5, 6];\n    for (i, name) in ["cup", "tea", "tea"].map(String::from).iter().enumerate() {\n        println!("{} {name}", sizes[i]);\n    }\n}\n';
  const { says, run } = await debugging(t, { files: { "shop.rs": text } });
  run("rustc -g shop.rs");
  await says(
    "trace_values",
    { program: "shop", path: "shop.rs", line: 4, watch: ["sizes[i]"] },
    /Hits: 3\n/,
    /\n3 \| 6\n/,
  );
  await says("add_breakpoint", { path: "shop.rs", line: 4, condition: 'name == "tea" and sizes[i] > 5' });
  await says("restart_debug_session", {}, /^Hit a breakpoint/, /i = 2$/m);
});

test("a hit count holds when another breakpoint in the file changes", async (t) => {
  const { says } = await debugging(t, { files: { "loop.py": programs["loop.py"] } });
  await says("add_breakpoint", { path: "loop.py", line: 9, hit_count: 5 });
  await says("add_breakpoint", { path: "loop.py", line: 10, condition: "i > 50" });
  await says("start_debug_session", { program: "loop.py" }, /i = 4$/m);
  await says("remove_breakpoint", { path: "loop.py", line: 10 });
  await says("continue_execution", {}, /i = 5 \(was 4\)/);
});

test("Node: a step passes over a function that catches, and a test's name is taken whole", async (t) => {
  const files = {
    "safe.js":
      "function safe() {\n  try { JSON.parse('{'); } catch {\n    return 1;\n  }\n}\nconst a = safe();\nconsole.log(a);\n",
    "two.test.js":
      "const { test } = require('node:test');\ntest('add more', () => require('node:assert').fail());\ntest('add', () => {});\n",
  };
  const { says } = await debugging(t, { files });
  await says("add_breakpoint", { path: "safe.js", line: 6 });
  await says("start_debug_session", { program: "safe.js" });
  await says("step_over", {}, /^Stepped at safe.js:7/);
  await says("start_debug_session", { program: "two.test.js", test: "add" }, /^Exited with status 0/);
});
