const assert = require("node:assert/strict");
const { test } = require("node:test");

const { totalOf } = require("./basket.js");

test("a cheap item", () => {
  const total = totalOf([450, 75]);
  assert.equal(total, 525);
});
