// A reporter for `node --test`, which gives the tests' names by their outcomes.

const { relative, resolve } = require("node:path");

/** @param {AsyncIterable<{type: string, data: any}>} events */
module.exports = async function* report(events) {
  const tests = { passed: [], failed: [], skipped: [], broken: [] };
  const titles = [];
  for await (const { type, data } of events) {
    if (type === "test:start") titles[data.nesting] = data.name;
    if (!["test:pass", "test:fail"].includes(type) || data.details?.type === "suite") continue;
    // A file that registers no test, as when it cannot be loaded, is reported as one.
    const isFile = resolve(data.name) === data.file;
    const own = isFile ? [] : [...titles.slice(0, data.nesting), data.name];
    const failure = isFile ? "broken" : "failed";
    const outcome = data.skip || data.todo ? "skipped" : type === "test:pass" ? "passed" : failure;
    tests[outcome].push([relative(".", data.file ?? "."), ...own].join(" > "));
  }
  yield JSON.stringify(tests);
};
