// Asks an OpenAI-compatible API the leaderboard's questions, with native tools, and scores its calls.
// Usage: run.js BASE_URL MODEL QUESTIONS ANSWERS RESULTS. It goes on from the results that are there.

import { appendFileSync, existsSync, readFileSync } from "node:fs";

import { asJsonSchema, matches } from "./match.js";

const MAX_TOKENS = 400;

const [baseUrl, model, questionFile, answerFile, resultFile] = process.argv.slice(2);
const rowsOf = (file) => readFileSync(file, "utf8").split("\n").filter(Boolean).map(JSON.parse);
const answers = new Map(rowsOf(answerFile).map(({ id, ground_truth }) => [id, ground_truth]));
const results = existsSync(resultFile) ? rowsOf(resultFile) : [];

function callOf({ function: { name, arguments: text } }) {
  try {
    return { name, arguments: JSON.parse(text) };
  } catch {
    return { name, arguments: text };
  }
}

for (const { id, question, function: functions } of rowsOf(questionFile)) {
  if (results.some((result) => result.id === id)) continue;
  const tools = functions.map((one) => ({
    type: "function",
    function: { ...one, parameters: asJsonSchema(one.parameters) },
  }));
  const request = {
    model,
    messages: question[0],
    tools,
    parallel_tool_calls: true,
    temperature: 0,
    max_tokens: MAX_TOKENS,
  };
  const response = await fetch(`${baseUrl}/chat/completions`, { method: "POST", body: JSON.stringify(request) });
  const { choices, error } = await response.json();
  const { content, tool_calls } = choices?.[0].message ?? {};
  const calls = (tool_calls ?? []).map(callOf);
  results.push({ id, isRight: !error && matches(calls, answers.get(id), functions), calls, content, error });
  appendFileSync(resultFile, `${JSON.stringify(results.at(-1))}\n`);
}

const byKind = Map.groupBy(results, ({ id }) => id.replace(/_\d+$/, ""));
for (const [kind, rows] of [...byKind, ["all", results]])
  console.log(`${kind}: ${rows.filter(({ isRight }) => isRight).length} of ${rows.length}`);
