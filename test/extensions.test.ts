// Asks Wherry what upstream was asked, and compares the answers. To record them again:
//   RECORD_KUBECONFIG=path/to/reference/kubeconfig npx vitest run test/extensions.test.ts
import { readFile, writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { httpClient } from "../src/client/http-client.ts";
import { HttpTransport } from "../src/client/http-transport.ts";
import { readKubeconfig } from "../src/client/kubeconfig.ts";
import { namespaces } from "../src/model/generated/resources.ts";
import { ignoring } from "../src/model/meta/errors.ts";
import { deepEqual, stringifyJson } from "../src/model/values/json.ts";
import { realClock } from "../src/time/real-clock.ts";
import { NAMESPACE } from "./extensions/support.ts";
import { startCluster } from "./support/cluster.ts";

const kubeconfig = process.env.RECORD_KUBECONFIG;

async function upstream() {
  const transport = new HttpTransport(await readKubeconfig(kubeconfig), realClock);
  onTestFinished(() => transport.close());
  return {
    client: httpClient(transport, "wherry"),
    settle: () => sleep(1_200),
    pass: (seconds) => sleep(seconds * 1000),
  };
}

async function wherry() {
  // Controllers cannot list objects that are stored in a removed version, and rightly say so.
  const expectedFaults = /request to convert CR from an invalid/;
  const { client, clock, advance } = await startCluster({ nodes: 0, expectedFaults });
  return { client, settle: () => clock.settle(), pass: (seconds) => advance(`${seconds}s`) };
}

for (const topic of [
  "expressions",
  "costs",
  "running-costs",
  "selectors",
  "definitions",
  "resources",
  "lifecycle",
  "versions",
  "configurations",
  "policies",
  "webhooks",
  "replies",
  "trust",
  "services",
  "unserved",
  "misfits",
]) {
  test(`${topic} are answered as upstream answers them`, async () => {
    const { client, settle, pass } = await (kubeconfig ? upstream() : wherry());
    await client.create(namespaces, { metadata: { name: NAMESPACE } }).catch(ignoring("AlreadyExists"));
    const answers = {};
    const note = (question, answer) => {
      answers[question] = JSON.parse(stringifyJson(answer ?? null));
    };
    /** Creates an object that goes again with the test. */
    const install = async (resource, object) => {
      const created = await client.create(resource, object);
      onTestFinished(() => client.delete(resource, created.metadata).catch(ignoring("NotFound")));
      return created;
    };
    await (await import(`./extensions/${topic}.ts`)).ask({ client, settle, pass, note, install });

    const file = new URL(`extensions/${topic}.recorded.json`, import.meta.url);
    const lines = Object.entries(answers).map((entry) => entry.map((part) => JSON.stringify(part)).join(": "));
    if (kubeconfig) return writeFile(file, `{\n${lines.join(",\n")}\n}\n`);
    const recorded = JSON.parse(await readFile(file, "utf8"));
    const differences = Object.keys({ ...recorded, ...answers })
      .filter((question) => !deepEqual(recorded[question], answers[question]))
      .map(
        (question) =>
          `${question}\n  upstream: ${stringifyJson(recorded[question])}\n  wherry: ${stringifyJson(answers[question])}`,
      );
    expect(differences.length, differences.join("\n")).toBe(0);
  });
}
