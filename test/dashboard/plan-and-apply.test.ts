// Reads plans off the Apply page, applies them, and compares them with what a watch of the pods saw.

import { createInterface } from "node:readline";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { seededRandom } from "../../src/model/interfaces/random.ts";
import { workload } from "../support/cluster.ts";
import { claims, customObject, rolling, running, yamlOf } from "../support/plan.ts";
import { eventually, launchChromium, openDashboard } from "./browser.ts";

const browser = await launchChromium();
afterAll(() => browser.close());

const PODS = "/api/v1/namespaces/default/pods";
const collectionOf = ({ kind }) => `/apis/apps/v1/namespaces/default/${kind.toLowerCase()}s`;
const pathOf = (object) => `${collectionOf(object)}/${object.metadata.name}`;

const templateChanges = [
  {},
  { image: "app:2" },
  { image: "app:2", minReadySeconds: 20 },
  { image: "app:2", annotations: { "sim.wherry/start-after": "10s", "sim.wherry/stop-after": "5s" } },
  { image: "app:does-not-exist" },
  running("app:1", { envFrom: [{ secretRef: { name: "missing" } }] }),
  running("app:1", { readinessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 7200 } }),
];

/** A workload, what happens to it before the plan, and the manifest that is then planned. */
function drawChange(random, name) {
  const pick = (choices) => choices[random.below(choices.length)];
  const kind = pick(["Deployment", "StatefulSet", "DaemonSet"]);
  const drawSize = () => (kind === "DaemonSet" ? {} : { replicas: pick([2, 3, 4]) });
  const start = pick(["absent", "running", "running", "orphaned"]);
  const storageClassName = start === "absent" ? pick(["standard", "foreign"]) : "standard";
  const fixed = {
    Deployment: { strategy: pick([rolling(1, 0), rolling(0, 1), rolling(2, 1), { type: "Recreate" }]) },
    StatefulSet: {
      volumeClaimTemplates: claims("1Gi").map((each) => ({ ...each, spec: { ...each.spec, storageClassName } })),
    },
  }[kind];
  return {
    start,
    before: workload(kind, name, { ...fixed, ...drawSize() }),
    after: workload(kind, name, { ...fixed, ...drawSize(), ...pick(templateChanges) }),
  };
}

const isServing = ({ metadata, status }) =>
  !metadata.deletionTimestamp && status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");

/** Follows the pods from now on. The function that it gives tells what has happened to those of one workload. */
async function watchPods({ cluster, request }) {
  const { items, metadata } = await request("GET", PODS);
  const stream = await cluster.open(
    "GET",
    `${PODS}?watch=true&timeoutSeconds=86400&resourceVersion=${metadata.resourceVersion}`,
  );
  onTestFinished(() => stream.destroy());
  const events = [];
  createInterface(stream)
    .on("line", (line) => events.push(JSON.parse(line)))
    .on("error", () => {});

  function replay(isWanted) {
    const pods = new Map(items.filter(isWanted).map((pod) => [pod.metadata.uid, pod]));
    const serving = () => [...pods.values()].filter(isServing).length;
    const seen = { created: 0, deleted: 0, leastReady: serving(), pods };
    for (const { type, object } of events.filter(({ object }) => isWanted(object))) {
      if (type === "DELETED") pods.delete(object.metadata.uid);
      else pods.set(object.metadata.uid, object);
      seen.created += Number(type === "ADDED");
      seen.deleted += Number(type === "DELETED");
      seen.leastReady = Math.min(seen.leastReady, serving());
    }
    return seen;
  }

  return async (name) => {
    const isOwn = (pod) => pod.metadata.labels.app === name;
    const versionsOf = (pods) => [...pods].map(({ metadata }) => metadata.resourceVersion).sort();
    const latest = (await request("GET", `${PODS}?labelSelector=app=${name}`)).items;
    await eventually(() => versionsOf(replay(isOwn).pods.values())).toEqual(versionsOf(latest));
    return replay(isOwn);
  };
}

/** What `kubectl rollout status` waits for. */
function hasRolledOut({ kind, spec, status }) {
  const counts =
    kind === "DaemonSet"
      ? [status.desiredNumberScheduled, status.updatedNumberScheduled, status.numberAvailable]
      : [spec.replicas, status.replicas, status.updatedReplicas, status.availableReplicas];
  return new Set(counts).size === 1;
}

async function promiseOn(page, { kind, metadata }) {
  const heading = page.getByRole("heading", { name: `${kind} default/${metadata.name}`, exact: true });
  const text = await page.locator("section", { has: heading }).innerText();
  if (text.includes("No pod comes or goes.")) return { ends: true, created: 0, deleted: 0, leastReady: 1 };
  const [, ending, ...counts] =
    /(Complete in|Stuck after) \S+: (\d+) pods? created, (\d+) deleted; at least (\d+)/.exec(text);
  const [created, deleted, leastReady] = counts.map(Number);
  return { ends: ending === "Complete in", created, deleted, leastReady };
}

const seed = Number(process.env.SEED ?? 2);

test(`the apply does what the plan said, with SEED=${seed}`, { timeout: 240_000 }, async () => {
  const dashboard = await openDashboard(browser, ["--memory"]);
  const { page, open, paste, press, request, submitDialog, waitForText } = dashboard;
  const random = seededRandom(seed);
  const changes = Array.from({ length: 16 }, (_, index) => drawChange(random, `w${index}`));
  await request("POST", "/apis/storage.k8s.io/v1/storageclasses", {
    metadata: { name: "foreign" },
    provisioner: "example.com/disks",
  });
  for (const { before } of changes.filter(({ start }) => start !== "absent"))
    await request("POST", collectionOf(before), before);
  await submitDialog("Wind", "1m");
  for (const { before } of changes.filter(({ start }) => start === "orphaned"))
    await request("DELETE", `${pathOf(before)}?propagationPolicy=Orphan`);
  await submitDialog("Wind", "1m");

  await open("/apply");
  await paste(yamlOf(changes.map(({ after }) => after)));
  await press("Plan");
  await waitForText(/\d+ warnings?\./);
  const promises = await Promise.all(changes.map(({ after }) => promiseOn(page, after)));
  expect(await page.locator(".stack").innerText()).not.toMatch(/ --[a-z]/);
  expect(new Set(promises.map(({ ends }) => ends))).toEqual(new Set([true, false]));

  const historyOf = await watchPods(dashboard);
  await press("Apply anyway");
  await page.getByRole("list", { name: "Result" }).waitFor();
  await submitDialog("Wind", "11m");
  for (const [index, change] of changes.entries()) {
    const { leastReady, ...promised } = promises[index];
    const seen = await historyOf(change.after.metadata.name);
    const ends = hasRolledOut(await request("GET", pathOf(change.after)));
    expect({ ends, created: seen.created, deleted: seen.deleted }, JSON.stringify(change)).toEqual(promised);
    expect(seen.leastReady, JSON.stringify(change)).toBeGreaterThanOrEqual(leastReady);
  }
});

test("a plan that no longer holds is made again, and the editor shows the lines at fault and keeps its draft", async () => {
  const { page, button, open, paste, press, request, waitForText } = await openDashboard(browser, ["--memory"]);
  const web = workload("Deployment", "web", { replicas: 2 });
  const text = yamlOf([web, customObject("ServiceMonitor", "web")]);
  const markedLines = () => page.locator(".has-error").allTextContents();
  await request("POST", collectionOf(web), web);
  await open("/apply");
  await paste("kind: Pod\n\tname: web\n");
  await press("Plan");
  await press("Line 2");
  expect(await markedLines()).toEqual(["\tname: web"]);
  expect(await page.locator(".cm-lineNumbers").innerText()).toMatch(/1\s+2\s+3$/);

  // Typing over several lines must not make the browser add a style, which the security policy would report.
  const editor = page.getByRole("textbox", { name: "Manifest" });
  await paste(text);
  await editor.press("ControlOrMeta+A");
  await editor.press("x");
  expect(await editor.textContent()).toBe("x");

  await paste(text);
  await page.getByLabel("Namespace").fill(" default ");
  await page.reload();
  await editor.waitFor();
  await button("Plan").press("Enter");
  await waitForText("1 to update, 1 rejected. 1 error");
  await waitForText("No pod comes or goes.");
  await eventually(markedLines).toEqual(["apiVersion: example.com/v1"]);
  expect(await page.locator(":focus").textContent()).toBe("Plan");

  await request("PATCH", pathOf(web), { spec: { replicas: 8 } });
  await eventually(async () => hasRolledOut(await request("GET", pathOf(web)))).toBe(true);
  await press("Apply anyway");
  await waitForText("Nothing was applied");
  await waitForText("0 pods created, 6 deleted");
  expect((await request("GET", pathOf(web))).spec.replicas).toBe(8);
  await press("Apply anyway");
  await waitForText("deployment.apps/web configured");
  expect((await request("GET", pathOf(web))).spec.replicas).toBe(2);
});
