// Helve beside its peers: benchmark.js [agents] [mcp] [search] [growth] [proxy]

import assert from "node:assert/strict";
import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

import { agents } from "./peers.js";
import { measureProxy } from "./proxy.js";
import { helve, median, overStdio, peakMib, service, site } from "./support.js";

const RUNS = 5;
const READS = 20;
const notes = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${n}.txt`, `Note number ${n}.\n`.repeat(20)]));
const rounded = (row) => Object.fromEntries(Object.entries(row).map(([name, value]) => [name, +value.toPrecision(3)]));
const gaps = (steps) => steps.slice(1).map((step, index) => step.asked - steps[index].answered);

/** The first run only warms the caches. */
async function medians(measure, runs = RUNS) {
  const rows = [];
  for (let run = 0; run <= runs; run++) rows.push(await measure());
  return rounded(
    Object.fromEntries(Object.keys(rows[0]).map((name) => [name, median(rows.slice(1).map((row) => row[name]))])),
  );
}

/** One turn with this many reads, timed as the service sees it. */
async function turn(agent, place, reads, flags = []) {
  let child, peak, last;
  const model = await service((step, chunks) => {
    if (step < reads) return agent.read(join(place.cwd, `${step}.txt`), step);
    [peak, last] = [peakMib(child.pid), Buffer.concat(chunks).toString()];
    return agent.answer();
  });
  const [program, ...words] = agent.start(place, model.url);
  const started = performance.now();
  child = spawn(program, [...words, ...flags], { ...place, stdio: "ignore", timeout: 30_000 });
  await once(child, "exit");
  model.close();
  assert(last && (!reads || last.includes(`Note number ${reads - 1}.`)), `${program} did not do the reads`);
  return { start: model.steps[0].asked - started, steps: model.steps.slice(0, reads + 1), peak, last };
}

async function compareAgents() {
  const table = {};
  for (const [name, agent] of Object.entries(agents)) {
    const [place, empty] = [site(notes(22)), site()];
    const { messages, input, instructions = "", tools } = JSON.parse((await turn(agent, empty, 0)).last);
    const texts = (messages ?? input).flatMap(({ content }) => content ?? []).map((part) => part.text ?? part);
    table[name] = await medians(async () => {
      const { start, peak } = await turn(agent, place, 0);
      const step = median(gaps((await turn(agent, place, READS)).steps));
      return { "start, ms": start, "read step, ms": step, "peak, MiB": peak };
    });
    table[name]["first request, characters"] = (instructions + texts.join("") + (JSON.stringify(tools) ?? "")).length;
  }
  console.table(table);
}

async function compareServers() {
  const place = site({ "a.txt": `${"x".repeat(63)}\n`.repeat(64) });
  const reference = join(import.meta.dirname, "../suites/node_modules/.bin/mcp-server-filesystem");
  const servers = {
    Helve: [[helve, "mcp", "--stdio"], "read_file"],
    "server-filesystem": [[reference, "."], "read_text_file"],
  };
  const table = {};
  for (const [name, [words, tool]] of Object.entries(servers)) {
    table[name] = await medians(async () => {
      const [{ child, startMs, call }, times] = [await overStdio(words, place), []];
      for (let read = 0; read < 1000; read++) {
        const started = performance.now();
        const { content } = await call(tool, { path: join(place.cwd, "a.txt") });
        times.push(performance.now() - started);
        assert.equal(content[0].text.length, 4096);
      }
      const peak = peakMib(child.pid);
      child.kill();
      return { "start, ms": startMs, "4 KB read, ms": median(times), "peak, MiB": peak };
    });
  }
  console.table(table);
}

function plantTree(place) {
  for (let n = 0; n < 100_000; n++) {
    const lines = `export function part${n}(value) {\n  return value * ${n};\n}\n`.repeat(20);
    place.write(`src/${n % 40}/${n % 1000}/${n}.js`, lines + (n % 2000 ? "" : "// needle_42\n"));
  }
  spawnSync("sync");
  return place;
}

let tree;
async function compareSearch() {
  const place = (tree ??= plantTree(site()));
  const time = async (program, ...words) => {
    const started = performance.now();
    const { stdout } = await promisify(execFile)(program, words, place);
    assert.equal(stdout.match(/needle_42/g).length, 50);
    return performance.now() - started;
  };
  const pattern = "needle_\\d+";
  const measure = async () => ({
    "Helve, ms": await time(helve, "tools", "call", "search", JSON.stringify({ pattern })),
    "rg, ms": await time("rg", "--line-number", pattern, "."),
  });
  console.table({ "search of 100,000 files": await medians(measure, 9) });
}

/** What it takes to send a body of this size to the same service, from a process that has it ready. */
async function resendingMs(bytes) {
  const model = await service(agents.Helve.answer);
  const client = `const body = Buffer.alloc(${bytes}, 120);
    for (let n = 0; n < 300; n++) await new Promise((done) => http.request("${model.url}", { method: "POST" }, (reply) => reply.resume().on("end", done)).end(body));`;
  await once(
    spawn(process.execPath, ["--input-type=module", "-e", `import http from "node:http"; ${client}`], {
      stdio: "inherit",
    }),
    "exit",
  );
  model.close();
  return median(gaps(model.steps).slice(100));
}

async function measureGrowth() {
  const place = site(notes(510));
  const flags = ["--max-steps", "600", "--token-budget", "0", "--context-size", "1000000"];
  let bytes;
  const steps = await medians(async () => {
    const { steps } = await turn(agents.Helve, place, 510, flags);
    bytes = steps[500].bytes;
    return { "step 10, ms": median(gaps(steps).slice(0, 20)), "step 500, ms": median(gaps(steps).slice(490)) };
  });
  console.table([
    { ...steps, ...rounded({ "its request, KB": bytes / 1000, "only sending that, ms": await resendingMs(bytes) }) },
  ]);

  const [history, toolbox] = [site(), site()];
  for (const one of [history, toolbox]) one.write("../home/config.jsonc", '{"historyLimit": 100000}');
  await turn(agents.Helve, history, 0);
  const [workspace] = readdirSync(join(history.home, "data/workspaces"));
  for (let n = 0; n < 10_000; n++) {
    history.write(
      `../home/data/workspaces/${workspace}/conversations/${n}.jsonl`,
      '{"format":"helve-conversation","version":1}\n',
    );
    toolbox.write(`.helve/toolbox/tool${n}.js`, "export default async () => 1;\n");
  }
  const places = {
    empty: site(),
    "100,000 files": (tree ??= plantTree(site())),
    "10,000 conversations": history,
    "10,000 saved tools": toolbox,
  };
  // They take turns, so that a slow moment of the machine weighs on all alike.
  const starts = async () => {
    const row = {};
    for (const [name, one] of Object.entries(places)) row[name] = (await turn(agents.Helve, one, 0)).start;
    return row;
  };
  console.table({ "start, ms": await medians(starts, 21) });
}

const parts = {
  agents: compareAgents,
  mcp: compareServers,
  search: compareSearch,
  growth: measureGrowth,
  proxy: async () => console.table([rounded(await measureProxy())]),
};
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) await parts[name]();
