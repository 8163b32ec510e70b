// Each Node process of a check loads this first. If it is a test runner, it is made to write its results.

const { spawnSync } = require("node:child_process");
const { writeFileSync } = require("node:fs");
const { join, parse } = require("node:path");

const { argv, env, execArgv, execPath } = process;

/** Creates the file, so that a runner that finds no test is known to have run. @param {string} format */
function claim(format) {
  const file = join(env.HELVE_RESULTS, `${format}-${process.pid}`);
  writeFileSync(file, "");
  // A runner that a test starts is not the check's.
  env.HELVE_IN_TEST = "1";
  return file;
}

/** @param {string[]} words @param {string} option */
const count = (words, option) => words.filter((word) => word.split("=")[0] === option).length;

/** Node has read its options already, so it is started again. */
function runNodeTest() {
  const options = [...execArgv, ...(env.NODE_OPTIONS ?? "").split(" ")];
  const added = [
    ...(count(options, "--test-reporter") ? [] : ["--test-reporter=spec"]),
    ...(count(options, "--test-reporter-destination") ? [] : ["--test-reporter-destination=stdout"]),
    `--test-reporter=${join(__dirname, "node-reporter.cjs")}`,
    `--test-reporter-destination=${claim("own")}`,
  ];
  process.exit(spawnSync(execPath, [...execArgv, ...added, ...argv.slice(1)], { stdio: "inherit" }).status ?? 1);
}

function hook() {
  const program = parse(argv[1] ?? "").name;
  const hasOwnReport = argv.some((word) => word === "--json" || word.startsWith("--outputFile"));
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  if (execArgv.includes("--test")) {
    runNodeTest();
  } else if (program === "jest" && !hasOwnReport) {
    argv.splice(end, 0, "--json", `--outputFile=${claim("jest")}`);
  } else if (program === "vitest" && !hasOwnReport) {
    const shown = count(argv, "--reporter") ? [] : ["--reporter=default"];
    argv.splice(end, 0, ...shown, "--reporter=json", `--outputFile.json=${claim("jest")}`);
  }
}

if (env.HELVE_RESULTS && !env.HELVE_IN_TEST && !env.PYTEST_CURRENT_TEST) hook();
