// TypeScript as projects build and test it. The true values are those that the program prints.

import assert from "node:assert/strict";
import { test } from "node:test";

import { debugging } from "./debugging.js";

/** Types and comments make the built lines differ, and `total` is also the name of an inner variable. */
const cart = `import { RATE, RATE as rate } from "./rates";

interface Item {
  price: number;
}

export function sum(items: Item[]): number {
  let total = 0;
  for (const item of items) {
    // The tax comes first.

    const total: number = item.price * rate;
    process.stdout.write(\`true: \${total} | \${RATE} | \${item.price}\\n\`);
  }
  for (const { price } of items) {
    total += price;
  }
  return total;
}
`;
const items = "[{ price: 3 }, { price: 4 }, { price: 5 }]";
const files = {
  "src/cart.ts": cart,
  "src/rates.ts": "export const RATE: number = 10;\n",
  "src/main.ts": `import { sum } from "./cart";\n\ntype Unused = 1;\nconsole.log(sum(${items}));\n`,
  "src/cart.test.ts": `import { sum } from "./cart";

describe("cart", () => {
  test("sums", () => {
    const found: number = sum(${items});
    expect(found).toBe(13);
  });
  test("sums nothing", () => expect(sum([{ price: 9 }])).toBe(9));
});
`,
};
const underJest = (jest) => ({ "package.json": JSON.stringify({ scripts: { test: "jest" }, jest }) });
const tsc = "node_modules/.bin/tsc src/main.ts --noCheck --outDir out --module commonjs";
const asTest = { program: "src/cart.test.ts", test: "sums" };
const ways = {
  "tsc, with a map in a file": { build: `${tsc} --sourceMap --target es2022`, target: { program: "out/main.js" } },
  "tsc for ES5, with the map inline": {
    build: `${tsc} --inlineSourceMap --target es5`,
    target: { program: "out/main.js" },
  },
  tsx: { target: { program: "src/main.ts" } },
  "Jest with Babel": {
    target: asTest,
    more: {
      ...underJest({ collectCoverage: true }),
      "babel.config.json":
        '{ "presets": [["@babel/preset-env", { "targets": "node 22" }], "@babel/preset-typescript"] }',
    },
  },
  "ts-jest": { target: asTest, more: underJest({ transform: { ts$: ["ts-jest", { diagnostics: false }] } }) },
  vitest: {
    target: asTest,
    more: {
      "package.json": '{ "devDependencies": { "vitest": "*" } }',
      // The sandbox hides it, and Vite looks for it.
      ".env": "VITE_KEY=low-tide\n",
      "vitest.config.mjs": 'export default { test: { globals: true, pool: "threads" } };',
    },
  },
};

async function prepare(t, { build, more }, options) {
  const session = await debugging(t, { files: { ...files, ...more }, ...options });
  session.install();
  if (build) session.run(build);
  return session;
}

for (const [name, { target, ...way }] of Object.entries(ways)) {
  test(`${name}: a trace has the values that the line prints`, async (t) => {
    const { says } = await prepare(t, way, { flags: ["--allow", "commands"] });
    const watch = ["total", "rate", "item.price"];
    const table = await says(
      "trace_values",
      { ...target, path: "src/cart.ts", line: 13, watch },
      /^src.cart.ts:13, just/,
    );
    const rows = (pattern) => [...table.matchAll(pattern)].map(([, row]) => row);
    assert.deepEqual(rows(/^\d \| (.*)$/gm), rows(/^true: (.*)$/gm));
    assert.equal(rows(/^\d \| (.*)$/gm).length, 3);
    if (target.test) assert.match(table, /exception at src.cart.test.ts:6[^]*found = 12/);
  });

  test(`${name}: a variable has no value before its declaration, in any iteration`, async (t) => {
    const { says } = await prepare(t, way);
    const trace = { ...target, path: "src/cart.ts", line: 12, watch: ["item.price", "total"] };
    await says("trace_values", trace, /\n1 \| 3 (\| <not declared yet>)\n2 \| 4 \1\n3 \| 5 \1\n/);
  });

  test(`${name}: breakpoints, frames and names are the source's`, async (t) => {
    const { says } = await prepare(t, way);
    await says("add_breakpoint", { path: "src/cart.ts", line: 10, condition: "item.price == 4 and RATE > 1" });
    const report = await says(
      "start_debug_session",
      target,
      /^Hit a breakpoint at src.cart.ts:12 in sum/,
      /moved to line 12/,
    );
    assert.match(report, /Called from: src.(main.ts:4|cart.test.ts:5)/);
    assert.doesNotMatch(report, /^ {2}(_|\w+_\d)/m);
    await says("step_over", {}, /^Stepped at src.cart.ts:13/, /total = 40/);
    await says("step_out", {}, /^Stepped at src.(main|cart.test).ts.*\nsum returned 12\./);
  });
}

test("a line whose place in the running code is not known is refused", async (t) => {
  const more = {
    ...underJest({ transform: { "shifted.js$": "./shift.cjs" } }),
    "shift.cjs": 'exports.process = (text) => ({ code: "\\n" + text });',
    "shifted.js": "let count = 1;\ncount = 2;\ncount = 3;\n",
    "shifted.test.js": 'test("loads", () => void require("./shifted"));',
  };
  const { says, write } = await prepare(t, { more, build: `${tsc} --sourceMap` });
  const trace = { program: "shifted.test.js", path: "shifted.js", line: 3, watch: ["count"] };
  await says("trace_values", trace, /^shifted.js:3 could not be watched/, /transformed, with no source map/);
  write("src/cart.ts", `\n${cart}`);
  const stale = { program: "out/main.js", path: "src/cart.ts", line: 14, watch: ["total"] };
  await says("trace_values", stale, /could not be watched/, /changed since it was built/);
  write("crash.js", 'require("./out/cart").sum([null]);');
  await says("start_debug_session", { program: "crash.js" }, /exception at out.cart.js/, /item = null/);
  await says("trace_values", { ...stale, path: "out/rates.js", line: 4, watch: ["exports"] }, /Hits: 1/);
});

test("Jest: a package of a monorepo uses the root's settings, and a library that it transforms has true lines", async (t) => {
  const more = {
    ...underJest({ transformIgnorePatterns: [] }),
    "babel.config.json": '{ "presets": ["@babel/preset-env"] }',
    "node_modules/tally/index.js": "export function tally(n) {\n  n += 1;\n  n *= 10;\n  return n;\n}\n",
    "parts/a/package.json": "{}",
    "parts/a/a.test.js": 'import { tally } from "tally";\ntest("counts", () => void tally(1));\n',
  };
  const { says } = await prepare(t, { more });
  const trace = { program: "parts/a/a.test.js", path: "node_modules/tally/index.js", line: 3, watch: ["n"] };
  await says("trace_values", trace, /Hits: 1\n.*\n1 \| 2\n/);
});

test("a vitest entry of launch.json is followed through all of its files", async (t) => {
  const entry = { name: "All", type: "node", program: "node_modules/vitest/vitest.mjs", args: ["run"] };
  const more = {
    ...ways.vitest.more,
    ".vscode/launch.json": JSON.stringify({ configurations: [entry] }),
    "vitest.config.mjs": 'export default { test: { globals: true, include: ["two/*"] } };',
    ...Object.fromEntries(
      ["a", "b"].map((name) => [
        `two/${name}.test.ts`,
        'import { sum } from "../src/cart";\ntest("sums", () => void sum([]));',
      ]),
    ),
  };
  const { says } = await prepare(t, { more });
  await says("trace_values", { configuration: "All", path: "src/cart.ts", line: 18, watch: ["total"] }, /Hits: 2\n/);
});
