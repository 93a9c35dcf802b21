import { relative } from "node:path";
import { expect } from "vitest";
import { migratePaths } from "../../src/migrate/index.ts";
import { migrateText } from "../../src/migrate/text.ts";
import { realClock } from "../../src/time/real-clock.ts";
import { scratchFolder } from "./folders.ts";
import { writeFiles } from "./repository.ts";

export const settings = { target: 34, defaults: "safe", clock: realClock };

export const migrated = (text, choices = {}) => migrateText(text, { ...settings, ...choices });

export function folderWith(files) {
  const folder = scratchFolder();
  writeFiles(folder, files);
  return folder;
}

/** `findings` has a line for each, with its place, level and rule. `errorText` has the errors' messages. */
export async function migratedFolder(files, choices = {}) {
  const folder = folderWith(files);
  const results = await migratePaths([folder], { ...settings, ...choices });
  const all = results.flatMap(({ name, findings }) => findings.map((each) => ({ ...each, name })));
  const placeOf = ({ name, line }) => [relative(folder, name).replaceAll("\\", "/"), line].filter(Boolean).join(":");
  return {
    results,
    findings: all.map((each) => `${placeOf(each)} ${each.level} ${each.rule}`),
    errorText: all.flatMap(({ level, message }) => (level === "error" ? message : [])).join("\n"),
  };
}

/** The two sides of a text in which each line starts with a space, `-` or `+`, as in a diff. */
export function sidesOf(diff) {
  const lines = diff.replace(/^\n/, "").split("\n");
  const side = (other) => lines.flatMap((line) => (line.startsWith(other) ? [] : line.slice(1))).join("\n");
  return [side("+"), side("-")];
}

/** Expects exactly this change, the same with CRLF and a byte order mark, and none from a second run. */
export async function expectChange(diff, choices = {}) {
  const [before, after] = sidesOf(diff);
  const result = await migrated(before, choices);
  expect(result.text, JSON.stringify(result.findings)).toBe(after);
  const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  expect((await migrated(windows(before), choices)).text).toBe(windows(after));
  expect((await migrated(after, choices)).text).toBe(after);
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
