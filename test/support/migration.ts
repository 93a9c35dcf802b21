import { expect } from "vitest";
import { migrateText } from "../../src/migrate/text.ts";
import { realClock } from "../../src/time/real-clock.ts";

export const migrated = (text, settings = {}) =>
  migrateText(text, { target: 34, defaults: "safe", clock: realClock, ...settings });

/** The two sides of a text in which each line starts with a space, `-` or `+`, as in a diff. */
export function sidesOf(diff) {
  const lines = diff.replace(/^\n/, "").split("\n");
  const side = (other) => lines.flatMap((line) => (line.startsWith(other) ? [] : line.slice(1))).join("\n");
  return [side("+"), side("-")];
}

/** Expects exactly this change, the same with CRLF and a byte order mark, and none from a second run. */
export async function expectChange(diff, settings = {}) {
  const [before, after] = sidesOf(diff);
  const result = await migrated(before, settings);
  expect(result.text, JSON.stringify(result.findings)).toBe(after);
  const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  expect((await migrated(windows(before), settings)).text).toBe(windows(after));
  expect((await migrated(after, settings)).text).toBe(after);
  return result;
}

export const oldDeployment = (name = "web", spec = "") => `apiVersion: extensions/v1beta1
kind: Deployment
metadata:
  name: ${name}
spec:
${spec}  template:
    metadata:
      labels:
        app: ${name}
    spec:
      containers: [{name: main, image: "app:1"}]
`;
