export const description = "Count the lines of a file.";
export const inputSchema = { type: "object", properties: { path: { type: "string" } }, required: ["path"] };
export const tests = [{ name: "two lines", files: { "a.txt": "1\n2\n" }, input: { path: "a.txt" }, expect: { lines: 2 } }];

export default async function (input, tools) {
  const text = await tools.read_file({ path: input.path });
  console.log("read", text.length);
  return { lines: text.split("\n").length - 1 };
}
