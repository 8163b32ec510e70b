// Finds out how a script that Node is about to run relates to the files on disk. It runs inside the program, so that
// it can read no more than the program can.

const { readFileSync, realpathSync, statSync } = require("node:fs");
const { dirname, isAbsolute, resolve } = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");

/** A longer message would not be read. */
const MAX_BYTES = 60 << 20;

/** @template T @param {() => T} work @returns {T | undefined} */
function unlessItFails(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** @param {string} url */
const fileOf = (url) => (isAbsolute(url) ? url : url.startsWith("file:") && unlessItFails(() => fileURLToPath(url)));

/** @param {string} text */
const linesOf = (text) => text.replace(/^\uFEFF/, "").split(/\r?\n/);

/**
 * Whether each of the file's lines is at its place in `code`. A wrapper may lengthen the first, and Node's own way of
 * running TypeScript blanks the types out.
 * @param {string} code @param {string} text
 */
function keepsLines(code, text) {
  const running = linesOf(code);
  const isKept = (line, kept) => kept.startsWith(line) || (kept.length === line.length && fits(kept, line));
  const fits = (kept, line) => kept.split("").every((part, index) => part === line[index] || /[\s;()]/.test(part));
  return linesOf(text).every((line, index) => index === 0 || isKept(line, running[index] ?? ""));
}

/** @param {string} file @param {string} address */
function readMap(file, address) {
  const [, encoding, data] = /^data:[^,]*?(base64)?,(.*)/s.exec(address) ?? [];
  const place = data === undefined ? fileURLToPath(new URL(address, pathToFileURL(file))) : file;
  const inline = () => (encoding ? Buffer.from(data, "base64").toString() : decodeURIComponent(data));
  const map = JSON.parse(data === undefined ? readFileSync(place, "utf8") : inline());
  const locate = (source) => {
    const bundled = /^webpack:\/\/[^/]*\/(.*)/.exec(source)?.[1];
    const path = bundled ? resolve(bundled) : fileOf(source) || resolve(dirname(place), map.sourceRoot ?? "", source);
    return unlessItFails(() => realpathSync(path)) ?? path;
  };
  const sources = map.sources.map(locate).map((path, index) => {
    const text = unlessItFails(() => readFileSync(path, "utf8"));
    const built = map.sourcesContent?.[index];
    if (text === undefined) return { path };
    const isStale =
      typeof built === "string"
        ? linesOf(built).join("\n").trimEnd() !== linesOf(text).join("\n").trimEnd()
        : statSync(path).mtimeMs > statSync(file).mtimeMs;
    return { path, isStale, text: isStale ? undefined : text.replace(/^\uFEFF/, "") };
  });
  const { names = [], mappings } = map;
  return { sources, map: JSON.stringify({ version: 3, sources: sources.map(({ path }) => path), names, mappings }) };
}

/**
 * `undefined` for a script that is simply its file.
 * @param {{scriptId: string, url: string, sourceMapURL?: string, startLine: number, startColumn: number}} script
 * @param {string} source
 */
function describe({ scriptId, url, sourceMapURL, startLine, startColumn }, source = "") {
  // A runner can have its wrapper not counted in the script's positions.
  const lines = source.slice(startLine === 0 ? Math.max(-startColumn, 0) : 0).split("\n");
  const code = "\n".repeat(Math.max(startLine, 0)) + lines.slice(Math.max(-startLine, 0)).join("\n");
  const file = unlessItFails(() => realpathSync(fileOf(url)));
  const text = file && unlessItFails(() => readFileSync(file, "utf8"));
  if (text === undefined) return undefined;
  const isTransformed = !keepsLines(code, text);
  const read = sourceMapURL ? unlessItFails(() => readMap(file, sourceMapURL)) : undefined;
  const mapped = read && Buffer.byteLength(JSON.stringify([read, code])) < MAX_BYTES ? read : undefined;
  return mapped || isTransformed ? { scriptId, file, isTransformed, code: mapped && code, ...mapped } : undefined;
}

module.exports = { describe, fileOf };
