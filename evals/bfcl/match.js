// Whether a reply's calls match an answer, by the rules of the Berkeley Function Calling Leaderboard.

const TYPES = { dict: "object", float: "number", tuple: "array", any: "string" };
const OMITTED = "";

/** The leaderboard's types are not JSON Schema's. */
export function asJsonSchema({ type, properties, items, ...rest }) {
  const fields = properties && Object.entries(properties).map(([name, schema]) => [name, asJsonSchema(schema)]);
  return {
    type: TYPES[type] ?? type,
    ...rest,
    ...(fields && { properties: Object.fromEntries(fields) }),
    ...(items && { items: asJsonSchema(items) }),
  };
}

/** Each call is `{ name, arguments }`. Without an `answer`, the right reply makes none. */
export function matches(calls, answer = [], functions) {
  const left = [...calls];
  const take = (expected) => {
    const index = left.findIndex((call) => isCall(call, expected, functions));
    return index >= 0 && left.splice(index, 1);
  };
  return calls.length === answer.length && answer.every(take);
}

function isCall(call, expected, functions) {
  const [[name, fields]] = Object.entries(expected);
  const { properties, required = [] } = functions.find((one) => one.name === name).parameters;
  const given = call.arguments;
  if (call.name !== name || !isObject(given)) return false;
  const isInSchema = Object.keys(given).every((key) => key in properties) && required.every((key) => key in given);
  return isInSchema && hasFields(given, fields);
}

/** Each field has a list of the values that it may have. */
function hasFields(given, fields) {
  const isRight = ([key, values]) =>
    key in given ? values.some((value) => isValue(given[key], value)) : values.includes(OMITTED);
  return Object.keys(given).every((key) => key in fields) && Object.entries(fields).every(isRight);
}

function isValue(given, expected) {
  if (Array.isArray(given) && expected === OMITTED) return given.length === 0;
  if (Array.isArray(expected))
    return (
      Array.isArray(given) &&
      given.length === expected.length &&
      expected.every((item, index) => isValue(given[index], item))
    );
  if (isObject(expected)) return isObject(given) && hasFields(given, expected);
  return typeof expected === "string" && typeof given === "string"
    ? plain(given) === plain(expected)
    : given === expected;
}

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const plain = (text) =>
  text
    .toLowerCase()
    .replace(/[ ,./\-_*^]/g, "")
    .replaceAll("'", '"');
