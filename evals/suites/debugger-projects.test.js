// Projects as they are: their runners' settings, libraries, modules and launch.json.

import assert from "node:assert/strict";
import { test } from "node:test";

import { debugging } from "./debugging.js";

const launch = (...configurations) => ({ ".vscode/launch.json": JSON.stringify({ configurations }) });

test("pytest: ids, methods, xdist, coverage and the project's own virtualenv", async (t) => {
  const files = {
    "api/pyproject.toml": '[tool.pytest.ini_options]\naddopts = [\n  "-n", "2",\n  "--cov=.",\n]\n',
    "api/prices.py": "import sys\n\ndef double(n):\n    place = sys.prefix\n    return 2 * n\n",
    "api/tests/test_prices.py":
      "from prices import double\n\nclass TestPrices:\n    def test_one(self):\n        double(1)\n\ndef test_two():\n    double(2)\n",
  };
  const { says, run } = await debugging(t, { files });
  run("python3 -m venv --without-pip --system-site-packages api/env");
  const trace = { path: "api/prices.py", line: 5, watch: ["n", "place"] };
  const program = "api/tests/test_prices.py";
  await says("trace_values", { ...trace, test: `${program}::test_two` }, /Hits: 1\n.*\n1 \| 2 \| '.*api.env'/);
  await says("trace_values", { ...trace, program, test: "test_one" }, /Hits: 1\n.*\n1 \| 1 /);
  await says("trace_values", { ...trace, program }, /Hits: 2\n/);
});

test("a line in an installed library is reached, and hidden frames are told of", async (t) => {
  const files = {
    "app/__main__.py":
      'import json\n\nfrom each import each\nfrom . import show\neach([5, 6], show)\njson.loads("{")\n',
    "app/__init__.py": "def show(n):\n    print(n)\n",
    "node_modules/each/index.js":
      "module.exports = (items, work) => {\n  for (const item of items)\n    work(item);\n};\n",
    "app.js": 'require("each")([5, 6], (n) => {\n  console.log(n);\n});\n',
  };
  const { says, run, write } = await debugging(t, { files });
  run("python3 -m venv --without-pip .venv");
  const library = `${run("echo .venv/lib/python*/site-packages").trim()}/each.py`;
  write(library, "def each(items, work):\n    for item in items:\n        work(item)\n");
  const rows = /Hits: 2\n.*\n1 \| 5\n2 \| 6\n/;
  const trace = { line: 3, watch: ["item"] };
  await says(
    "trace_values",
    { ...trace, program: "-m app", path: library },
    rows,
    /raised inside library code \(json.decoder/,
  );
  await says("trace_values", { ...trace, program: "app.js", path: "node_modules/each/index.js" }, rows);
  await says("add_breakpoint", { path: "app.js", line: 2 });
  await says("add_breakpoint", { path: "app/__init__.py", line: 2 });
  await says("start_debug_session", { program: "app.js" }, /Called from: app.js:1.*\[1 library frame between\]/);
  await says(
    "start_debug_session",
    { program: "-m app" },
    /Called from: app.__main__.py:5.*\[1 library frame between\]/,
  );
  await says("get_stack_trace", {}, /Hidden: 1 frame in libraries, the innermost at site-packages.each.py:3/);
});

test("a module keeps its own words beside `args`, and Go's automatic mode stops at a failing test", async (t) => {
  const automatic = { name: "Go", type: "go", request: "launch", mode: "auto", program: "${file}" };
  const files = {
    "words.py": "import sys\nprint(sys.argv[1:])\n",
    "go.mod": "module sums\ngo 1.21\n",
    "sums_test.go": 'package sums\nimport "testing"\nfunc TestSum(t *testing.T) {\n\tt.Error("wrong")\n}\n',
    ".vscode/launch.json": JSON.stringify({ configurations: [automatic] }),
  };
  const { says } = await debugging(t, { files });
  await says("start_debug_session", { program: "-m words own", args: ["added"] }, /\['own', 'added'\]/);
  await says("start_debug_session", { configuration: "Go", program: "sums_test.go" }, /^Stopped.* at sums_test.go:4/);
});

/** Line 5 is in a loop that adds to `seen`. */
const growing = {
  "grow.py":
    "len = lambda _: print('ran') or 9\nseen = []\nfor name in ['a', 'b', 'c', 'd']:\n    seen.append(name)\n    last = name\n",
  "grow.js":
    "let last;\nconst seen = new Set();\nfor (const name of ['a', 'b', 'c', 'd']) {\n  seen.add(name);\n  last = name;\n}\n",
  "grow.go":
    'package main\nfunc main() { seen := []string{}\n\tfor _, name := range []string{"a", "b", "c", "d"} {\n\t\tseen = append(seen, name)\n\t\t_ = len(seen) + len(name); println()\n\t}\n}\n',
  "grow.rs":
    'fn main() {\n    let mut seen = Vec::new();\n    for name in ["a", "b", "c", "d"].map(String::from) {\n        seen.push(name.clone());\n        drop(name);\n    }\n}\n',
};
for (const [path, text] of Object.entries(growing)) {
  test(`${path}: len and in`, async (t) => {
    const { says, run } = await debugging(t, { files: { [path]: text } });
    if (path === "grow.rs") run("rustc -g grow.rs");
    for (const [condition, name] of [
      ["len(seen) == 3", "c"],
      ['"b" in seen and name not in ["b", "c"]', "d"],
    ]) {
      await says("add_breakpoint", { path, line: 5, condition });
      const report = await says(
        "start_debug_session",
        { program: path.replace(".rs", "") },
        new RegExp(`name = ["']${name}`),
      );
      assert.doesNotMatch(report, /Output:\nran|cannot be judged/);
    }
  });
}

/** Line 3 declares `tens`, whose memory still holds the last iteration's value. */
const declaring = {
  "tens.js":
    "function main() {\n  for (let i = 1; i < 4; i++) {\n    const tens = i * 10;\n    console.log(tens);\n  }\n}\nmain();\n",
  "tens.c": "int main(void) {\n  for (int i = 1; i < 4; i++) {\n    int tens = i * 10;\n    tens++;\n  }\n}\n",
  "tens.go": "package main\nfunc main() { for i := 1; i < 4; i++ {\n\ttens := i * 10\n\tprintln(tens)\n} }\n",
  "tens.rs":
    "fn main() {\n    for i in 1..4 {\n        let tens = i * 10;\n        std::hint::black_box(tens);\n    }\n}\n",
};
for (const [path, text] of Object.entries(declaring)) {
  test(`${path}: a variable has no value before its declaration`, async (t) => {
    const { says, refuses, run } = await debugging(t, { files: { [path]: text } });
    const compiler = { "tens.c": "cc", "tens.rs": "rustc" }[path];
    if (compiler) run(`${compiler} -g ${path} -o tens`);
    const program = compiler ? "tens" : path;
    await says("trace_values", { program, path, line: 3, watch: ["i", "tens"] }, /\n2 \| 2 \| <.*\n3 \| 3 \| </);
    await says("add_breakpoint", { path, line: 3, hit_count: 3 });
    assert.doesNotMatch(await says("start_debug_session", { program }, /^ {2}i = 3/m), /^ {2}tens =/m);
    await refuses("expand_variable", { path: "tens" });
    await says("step_over", {}, /tens = 30 \(new\)/);
  });
}

test("Python: len runs no method of the program's", async (t) => {
  const text = "class Loud:\n    def __len__(self):\n        print('ran')\n        return 1\nloud = Loud()\npass\n";
  const { says } = await debugging(t, { files: { "loud.py": text } });
  await says("add_breakpoint", { path: "loud.py", line: 6, condition: "len(loud) > 0" });
  assert.doesNotMatch(await says("start_debug_session", { program: "loud.py" }, /only a built-in collection/), /ran/);
});

/** `half` starts on line 2. It returns for 4, and throws for 3. */
const halving = {
  "half.py":
    "def half(n):\n    if n % 2:\n        raise ValueError('odd')\n    return [n // 2]\nhalf(4)\ntry:\n    half(3)\nexcept ValueError:\n    pass\n",
  "half.js":
    "function half(n) {\n  if (n % 2)\n    throw new RangeError('odd');\n  return [n / 2];\n}\nhalf(4);\ntry { half(3); } catch {\n  half.failed = true;\n}\n",
};
for (const [path, text] of Object.entries(halving)) {
  test(`${path}: a step out says what was returned or thrown`, async (t) => {
    const { says } = await debugging(t, { files: { [path]: text } });
    await says("add_breakpoint", { path, line: 2 });
    await says("start_debug_session", { program: path });
    await says("step_out", {}, /\nhalf returned \[2\]\./);
    await says("continue_execution", {}, /n = 3/);
    await says("step_out", {}, /(Value|Range)Error: odd/);
    await says("continue_execution", {}, /^Exited with status 0/);
  });
}

test("a step out of an async function follows that call, while another returns first", async (t) => {
  const text = `async function double(n) {
  await new Promise((resolve) => setTimeout(resolve, n));
  if (n > 60) throw new RangeError("big");
  return [2 * n];
}
async function show(n) {
  try {
    console.log(await double(n));
  } catch (error) {
    console.log(error.message);
  }
}
Promise.all([show(50), show(1)]).then(() => show(70));
`;
  const { says } = await debugging(t, { files: { "double.js": text } });
  await says("add_breakpoint", { path: "double.js", line: 2, condition: "n > 1" });
  await says("start_debug_session", { program: "double.js" });
  await says("step_out", {}, /\ndouble returned \[100\]\.[^]*n = 50/);
  await says("continue_execution", {}, /n = 70/);
  assert.doesNotMatch(await says("step_out", {}), /returned/);
});

test("Go: a step out gives the results of that call, named or not, or its panic", async (t) => {
  const text = `package main
import ("errors"; "fmt")
func sum(n int) int {
	if n == 0 { return 0 }
	total := sum(n - 1)
	for i := 0; i < 100000*n; i++ { total++ }
	return total
}
func split(n int) (half int, _ string, err error) {
	defer func() { half++ }()
	if err := errors.New("odd"); n%2 == 1 {
		return n / 2, "rest", err
	}
	return
}
func risky(n int) int {
	defer func() { recover() }()
	panic("no")
}
func main() {
	go func() { for { sum(1) } }()
	fmt.Println(sum(3))
	fmt.Println(split(7))
	risky(1)
}
`;
  const { says } = await debugging(t, { files: { "sums/go.mod": "module sums\ngo 1.21\n", "sums/main.go": text } });
  const path = "sums/main.go";
  await says("add_breakpoint", { path, line: 22 });
  await says("start_debug_session", { program: path });
  await says("step_into", {}, /n = 3/);
  await says("step_out", {}, /^Stepped at sums.main.go:22.*\nmain.sum returned 600000\./);
  await says("add_breakpoint", { path, line: 11 });
  await says("add_breakpoint", { path, line: 18 });
  await says("continue_execution", {}, /\n600000/);
  await says("step_out", {}, /\nmain.split returned 4, "rest", .*"odd"/);
  await says("continue_execution", {}, /4 rest odd/);
  await says("step_out", {}, /\nmain.risky panicked with .*"no"/);
});

test("C: a step out says what was returned", async (t) => {
  const files = { "half.c": "int half(int n) {\n  return n / 2;\n}\nint main(void) { return half(14) - 7; }\n" };
  const { says, run } = await debugging(t, { files });
  run("cc -g half.c -o half");
  await says("add_breakpoint", { path: "half.c", line: 2 });
  await says("start_debug_session", { program: "half" });
  await says("step_out", {}, /\nhalf returned 7\./);
});

test("a Go test runs in its package's folder, and a Rust test is found in any module", async (t) => {
  const files = {
    "stock/testdata/a.txt": "",
    "stock/data_test.go":
      'package main\nimport ("os"; "testing")\nfunc TestData(t *testing.T) { if _, e := os.Stat("testdata/a.txt"); e != nil { t.Fail() } }\n',
    "shop.rs": "mod cart { mod tests {\n#[test] fn adds() {}\n#[test] fn adds_more() { panic!() }\n} }\n",
  };
  const { says, refuses, run } = await debugging(t, { files });
  await says(
    "start_debug_session",
    { program: "stock/data_test.go", test: "TestData" },
    /^Exited with status 0[^]*PASS: TestData/,
  );
  run("rustc -g --test shop.rs");
  await says("start_debug_session", { program: "shop", test: "adds" }, /1 passed; 0 failed/);
  await refuses("start_debug_session", { program: "shop", test: "gone" }, /There are: cart::tests::adds, /);
});

test("launch.json: envFile, null variables, stopOnEntry, pythonPath and the default task", async (t) => {
  const shared = { envFile: "${workspaceFolder}/dev.vars", env: { OWN: "mine", GONE: null }, stopOnEntry: true };
  const files = {
    ...launch(
      { name: "js", type: "node", program: "show.js", preLaunchTask: "${defaultBuildTask}", ...shared },
      { name: "py", type: "debugpy", request: "launch", program: "show.py", pythonPath: "python3", ...shared },
    ),
    "dev.vars": '\ufeff# Ours\r\nexport RATE="7 # 8"\r\nOWN=theirs\r\nKEY=$GONE # as written\r\n',
    "show.js":
      'const all = ["RATE", "OWN", "KEY", "GONE"].map((name) => process.env[name] ?? "-").join();\nall.at();\n',
    "show.py":
      'all = ",".join(__import__("os").environ.get(name, "-") for name in ["RATE", "OWN", "KEY", "GONE"])\npass\n',
  };
  const { says, asked } = await debugging(t, { files, env: { GONE: "here" } });
  for (const configuration of ["js", "py"])
    await says(
      "trace_values",
      { configuration, path: `show.${configuration}`, line: 2, watch: ["all"] },
      /7 # 8,mine,\$GONE,-/,
    );
  assert.doesNotMatch(asked.join(), /7 # 8/);
});

test("a breakpoint follows an edit, and a fix keeps its line's indentation", async (t) => {
  const { says, run } = await debugging(t);
  await says("add_breakpoint", { path: "basket.py", line: 8 });
  const changes = [
    { start_line: 1, old_text: run("head -1 basket.py"), new_text: `# New.\n${run("head -1 basket.py")}` },
    { start_line: 8, old_text: "total = price", new_text: "total += price" },
  ];
  await says("propose_code_fix", { path: "basket.py", changes, rationale: "It resets." });
  assert.equal(run("python3 basket.py"), "3155\n");
  await says("start_debug_session", { program: "basket.py" }, /^Hit a breakpoint at basket.py:9/);
});

test("a step out of a callback gives that call's value, masked if it is a secret", async (t) => {
  const text =
    "function token() {\n  return 'f3a9c1d27e5b48f0a6d41c';\n}\ntoken();\n[1, 2, 3].map((n) => {\n  return n * 2;\n});\ntoken.at = 1;\n";
  const { says, write } = await debugging(t, { files: { "map.js": text } });
  await says("add_breakpoint", { path: "map.js", line: 2 });
  await says("add_breakpoint", { path: "map.js", line: 6, condition: "n == 1" });
  await says("start_debug_session", { program: "map.js" });
  await says("step_out", {}, /token returned \[masked\]/);
  await says("continue_execution", {}, /n = 1/);
  write("map.js", `\n${text}`);
  await says("add_breakpoint", { path: "map.js", line: 9 }, /counts from the next start/);
  await says("step_out", {}, /returned 2\./, /changed since the start/);
});
