import assert from "node:assert/strict";
import { test } from "node:test";

import { matches } from "./match.js";

test("calls match in any order, with the values and types that the answer allows", () => {
  const functions = [{ name: "tide", parameters: { properties: { port: {}, days: {} }, required: ["port"] } }];
  const answer = [{ tide: { port: ["St. Ives"], days: [2, ""] } }, { tide: { port: ["Hull"], days: [3] } }];
  const score = (...inputs) =>
    matches(
      inputs.map((input) => ({ name: "tide", arguments: input })),
      answer,
      functions,
    );
  const hull = { port: "Hull", days: 3 };
  assert(score(hull, { port: "st ives" }));
  assert(score({ port: "St. Ives", days: 2 }, hull));
  for (const wrong of [hull, { port: "St. Ives", days: "2" }, { port: "St. Ives", moon: true }, { days: 2 }, "{"])
    assert(!score(hull, wrong), JSON.stringify(wrong));
  assert(!score(hull));
  assert(matches([], undefined, functions) && !matches([{ name: "tide", arguments: hull }], undefined, functions));
});
