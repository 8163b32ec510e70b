// Writes the wire types and the settings block from the schemas that the Rust types generate. `--check` only compares.

import { readFileSync, writeFileSync } from "node:fs";

import { compile } from "json-schema-to-typescript";

/** A repository may set these. Every other setting names a provider, sets a limit or allows something. */
const WORKSPACE_SETTINGS = ["effort", "mcp.port"];
/** Objects whose fields are shown as settings of their own. */
const GROUPS = ["goals", "mcp", "sandbox", "serve"];

const here = (path) => new URL(`../${path}`, import.meta.url);
const readJson = (path) => JSON.parse(readFileSync(here(path), "utf8"));

/** The settings editor follows no `$ref`, and draws a form only for a schema with one type. */
function simplified(schema, definitions) {
  if (Array.isArray(schema)) return schema.map((item) => simplified(item, definitions));
  if (schema === null || typeof schema !== "object") return schema;
  const { $ref, anyOf, oneOf, ...rest } = schema;
  if ($ref) return simplified({ ...definitions[$ref.split("/").pop()], ...rest }, definitions);
  const forms = (anyOf ?? oneOf)?.filter((form) => form.type !== "null");
  if (forms?.length === 1) return simplified({ ...forms[0], ...rest }, definitions);
  if (forms?.every((form) => form.const ?? form.enum)) {
    return { type: "string", enum: forms.flatMap((form) => form.const ?? form.enum), ...rest };
  }
  const fields = Object.entries({ ...rest, ...(forms && { anyOf: forms }) })
    .filter(([key, value]) => key !== "format" && !(key === "default" && value === null))
    .map(([key, value]) => [key, simplified(value, definitions)]);
  const result = Object.fromEntries(fields);
  if (Array.isArray(result.type)) result.type = result.type.find((type) => type !== "null");
  return result;
}

function setting([name, { description, ...schema }], order) {
  const scope = WORKSPACE_SETTINGS.includes(name) ? "window" : "application";
  // Without this the editor would show 0 for a number that is not set, which means "no limit".
  const unset = schema.type === "integer" && { type: ["integer", "null"], default: null };
  const markdownDescription = description.replaceAll("\n", " ");
  return [`helve.${name}`, { ...schema, ...unset, markdownDescription, scope, order }];
}

function manifest() {
  const { $defs, ...config } = readJson("../schemas/config.json");
  const settings = Object.entries(simplified(config, $defs).properties).flatMap(([name, schema]) =>
    GROUPS.includes(name)
      ? Object.entries(schema.properties).map(([field, inner]) => [`${name}.${field}`, inner])
      : [[name, schema]],
  );
  const manifest = readJson("package.json");
  manifest.version = /^version = "(.*)"/m.exec(readFileSync(here("../Cargo.toml"), "utf8"))[1];
  manifest.contributes.configuration = { title: "Helve", properties: Object.fromEntries(settings.map(setting)) };
  return `${JSON.stringify(manifest, null, 2)}\n`;
}

/** A field that takes any JSON would otherwise be typed as an object. */
function protocol() {
  const schema = readJson("../schemas/acp.json");
  const takesAnything = (field) => Object.keys(field).every((keyword) => ["description", "default"].includes(keyword));
  for (const { properties = {} } of Object.values(schema.definitions)) {
    for (const [name, field] of Object.entries(properties))
      if (takesAnything(field)) properties[name] = { tsType: "unknown" };
  }
  return schema;
}

const files = {
  "package.json": manifest(),
  "src/common/protocol.generated.ts": await compile(protocol(), "Protocol", {
    bannerComment: "// Generated from schemas/acp.json by scripts/generate.",
    additionalProperties: false,
    style: { printWidth: 120 },
  }),
};
for (const [path, text] of Object.entries(files)) {
  if (!process.argv.includes("--check")) writeFileSync(here(path), text);
  else if (readFileSync(here(path), "utf8") !== text) throw new Error(`${path} has drifted. Run scripts/generate.`);
}
