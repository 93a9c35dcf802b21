// Asks Wherry what upstream was asked, and compares the answers. To record them again:
//   KUBE_VERSION=1.NN RECORD_KUBECONFIG=path/to/reference/kubeconfig npx vitest run test/extensions.test.ts
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { httpClient } from "../src/client/http-client.ts";
import { HttpTransport } from "../src/client/http-transport.ts";
import { readKubeconfig } from "../src/client/kubeconfig.ts";
import { namespaces } from "../src/model/generated/resources.ts";
import { ignoring } from "../src/model/meta/errors.ts";
import { existsIn } from "../src/model/release/versioned.ts";
import { deepEqual, stringifyJson } from "../src/model/values/json.ts";
import { realClock } from "../src/time/real-clock.ts";
import { NAMESPACE } from "./extensions/support.ts";
import { startCluster } from "./support/cluster.ts";
import { readRecording, withReleases, writeRecording } from "./support/recordings.ts";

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

async function wherry(minor) {
  // Controllers cannot list objects that are stored in a removed version, and rightly say so.
  const expectedFaults = /request to convert CR from an invalid/;
  const { client, clock, advance } = await startCluster({ nodes: 0, releaseChoice: { minor }, expectedFaults });
  return { client, settle: () => clock.settle(), pass: (seconds) => advance(`${seconds}s`) };
}

/** The questions that Wherry answers otherwise, and in which releases. See "Limits" in docs/extending.md. */
const knownDifferences = [
  { question: /^\[quantity\('1'\)\]\.all/ },
  {
    question: /^(self == oldSelf && self\.inner == oldSelf\.inner|no version|Keyless: an apply of a label)$/,
    until: 33,
  },
  {
    question: /^isSemver\(self\.(x__dash__y|\?part\.\?name\.orValue\(self\.long\))\)$/,
    topic: "running-costs",
    since: 33,
    until: 33,
  },
  { question: /^\[1, 1\]\.transformMapEntry/, until: 32 },
  { question: /^(\(self\.parts \+ self\.parts\)|self\.parts)\.existsOne\(v0, v1/, topic: "running-costs", until: 32 },
  { question: /^busy-past-the-timeout/, until: 32 },
  // Before 1.34, a message shows a list or a null as Go prints it.
  { question: /^f(58|97) /, topic: "junctors", until: 33 },
  {
    question: /^(a namespace's deletion while|getting an object of a removed|listing them$|(patching|deleting) it$)/,
    since: 37,
  },
];
const isKnownToDiffer = (topic, question, minor) =>
  knownDifferences.some(
    (each) => existsIn(each, minor) && (each.topic ?? topic) === topic && each.question.test(question),
  );

const topics = [
  "expressions",
  "costs",
  "running-costs",
  "list-costs",
  "selectors",
  "definitions",
  "resources",
  "junctors",
  "lifecycle",
  "versions",
  "conversions",
  "configurations",
  "policies",
  "mutations",
  "webhooks",
  "replies",
  "trust",
  "services",
  "unserved",
  "misfits",
];

for (const [topic, minor] of withReleases(topics, ["expressions", "junctors", "lifecycle", "mutations"])) {
  test(`${topic} are answered as 1.${minor} answers them`, async () => {
    const { client, settle, pass } = await (kubeconfig ? upstream() : wherry(minor));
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
    await (await import(`./extensions/${topic}.ts`)).ask({ client, settle, pass, note, install, minor });

    if (kubeconfig) return writeRecording(`extensions/${topic}`, minor, answers);
    const recorded = readRecording(`extensions/${topic}`, minor);
    const differences = Object.keys({ ...recorded, ...answers })
      .filter(
        (question) => deepEqual(recorded[question], answers[question]) === isKnownToDiffer(topic, question, minor),
      )
      .map(
        (question) =>
          `${question}\n  upstream: ${stringifyJson(recorded[question])}\n  wherry: ${stringifyJson(answers[question])}`,
      );
    expect(differences.length, differences.join("\n")).toBe(0);
  });
}
