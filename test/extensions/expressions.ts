// A rule runs on its schema's default when the CRD is made, so a dry run tells what each expression comes to.
import { readFile } from "node:fs/promises";
import { customResourceDefinitions } from "../../src/model/generated/resources.ts";
import { array, definition, integer, object, open, rules, string, version } from "./support.ts";

const short = { type: "string", maxLength: 20 };
const fields = {
  text: [short, "hello"],
  count: [integer, 3],
  ratio: [{ type: "number" }, 2],
  absent: [short],
  nulled: [{ ...short, nullable: true }, null],
  "x-y": [integer, 1],
  namespace: [short, "n"],
  port: [{ "x-kubernetes-int-or-string": true }, 80],
  free: [{ type: "object", ...open }, { a: 1 }],
  inner: [object({ a: integer }), { a: 1 }],
  other: [object({ a: integer }), { a: 1 }],
  labels: [{ type: "object", maxProperties: 5, additionalProperties: short }, { a: "b" }],
  list: [array(integer, { maxItems: 5 }), [1, 2]],
  set: [array(integer, { maxItems: 5, "x-kubernetes-list-type": "set" }), [1, 2]],
  words: [array(short, { maxItems: 5 }), ["a", "b"]],
  when: [{ ...string, format: "date-time" }, "2030-01-01T00:00:00Z"],
  wait: [{ ...string, format: "duration" }, "1m30s"],
  data: [{ ...short, format: "byte" }, "aGk="],
};
const column = (index) => Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field[index]]));

function verdictOf({ message }) {
  if (/compilation failed|must evaluate to|instantiation failed/.test(message)) return "refused";
  if (/estimated rule cost/.test(message) && !/\.default: /.test(message)) return "too costly";
  return message.includes("failed rule: ") ? false : "error";
}

export async function ask({ client, note, minor }) {
  const lines = await readFile(new URL("expressions.txt", import.meta.url), "utf8");
  for (const line of lines.trim().split("\n")) {
    // An older release runs a function that it is yet to allow, and reports only the default's error.
    const [, since = 0, rule] = /^(?:from 1\.(\d+): )?(.*)$/.exec(line);
    if (minor < Number(since)) continue;
    const spec = object(column(0), { default: column(1), ...rules(rule) });
    const draft = definition("Expression", [version("v1", object({ spec }))]);
    note(rule, await client.create(customResourceDefinitions, draft, { dryRun: true }).then(() => true, verdictOf));
  }
}
