// Compares the audit log with upstream's. To record that again:
//   test/reference/cluster up DIR --audit-policy $PWD/test/audit/policy.yaml
//   RECORD_FOLDER=DIR npx vitest run test/audit.test.ts

import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openAuditLog } from "../src/audit/log-file.ts";
import { RecordStream } from "../src/model/telemetry/records.ts";
import { AGENT, topics } from "./audit/requests.ts";
import { askAll } from "./requests/session.ts";
import { scratchFolder } from "./support/folders.ts";
import { startServed } from "./support/served.ts";

const policy = join(import.meta.dirname, "audit/policy.yaml");
const recording = join(import.meta.dirname, "audit/events.recorded.json");
const reference = process.env.RECORD_FOLDER;

/** The administrator has another name and another credential in each cluster. */
function steady(key, value) {
  if (key === "user" && value.groups?.includes("system:masters")) return "ADMIN";
  // Upstream adds these to a request that was slow.
  if (key.startsWith("apiserver.latency.k8s.io/")) return undefined;
  // Wherry words the descriptions of columns itself.
  if (key === "description") return undefined;
  return key === "resourceVersion" ? "*" : value;
}

/** The events of the marked requests, by title. */
async function eventsIn(file) {
  const text = (await readFile(file, "utf8"))
    .replace(/\ba-[0-9a-z]{8}\b/g, "NS")
    .replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, "UID")
    .replace(/\d{4}-\d\d-\d\dT[\d:]+(\.\d{6})?Z/g, (_, fraction) => (fraction ? "MICROTIME" : "TIME"))
    .replace(/\bgen-\w{5}\b/g, "gen-*");
  const byTitle = {};
  for (const line of text.trim().split("\n")) {
    const { userAgent, ...event } = JSON.parse(line, steady);
    if (!userAgent?.startsWith(AGENT)) continue;
    const title = userAgent.slice(AGENT.length);
    byTitle[title] = [...(byTitle[title] ?? []), event];
  }
  return byTitle;
}

test("the audit log has upstream's events", async () => {
  if (reference) {
    await askAll(await readFile(join(reference, "kubeconfig"), "utf8"), topics);
    const events = Object.entries(await eventsIn(join(reference, "audit.log")));
    const lines = events.map((entry) => entry.map((part) => JSON.stringify(part)).join(": "));
    return writeFile(recording, `{\n${lines.join(",\n")}\n}\n`);
  }
  const file = join(scratchFolder(), "audit.log");
  const records = new RecordStream();
  const close = await openAuditLog(file, policy, records, expect.unreachable);
  await askAll((await startServed({ nodes: 0, records })).kubeconfig, topics, 0);
  close();
  const recorded = JSON.parse(await readFile(recording, "utf8"));
  const events = await eventsIn(file);
  expect(Object.keys(events)).toEqual(Object.keys(recorded));
  for (const [title, expected] of Object.entries(recorded)) expect.soft(events[title], title).toEqual(expected);
});
