import { once } from "node:events";
import { get } from "node:http";
import { afterAll, expect, test } from "vitest";
import { WebSocket } from "ws";
import { scratchFolder } from "../support/folders.ts";
import { up } from "../support/processes.ts";
import { eventually, launchChromium, openDashboard, upWithDashboard } from "./browser.ts";

const browser = await launchChromium();
afterAll(() => browser.close());

test("an image is changed, the pods are replaced, it is undone, and a stuck rollout is explained", async () => {
  const { page, press, submitDialog, waitForText } = await openDashboard(browser, [
    "--memory",
    "-f",
    "examples/workloads/web.yaml",
  ]);
  await page.getByRole("link", { name: "web Deployment" }).click();
  const labels = () => page.locator(".tile").evaluateAll((tiles) => tiles.map((tile) => tile.ariaLabel));
  const replicaSetsOfPods = async () => (await labels()).map((label) => label.replace(/-\w+: /, " "));
  await waitForText("4/4 available");
  const first = await replicaSetsOfPods();
  expect(first).toEqual(Array(4).fill(expect.stringMatching(/^web-\w+ Ready$/)));

  await submitDialog("Set image", "nginx:1.29");
  const newPod = expect.stringMatching(new RegExp(`^(?!${first[0]})web-\\w+ Ready$`));
  await eventually(replicaSetsOfPods).toEqual(Array(4).fill(newPod));
  expect(await page.locator(".difference .added").textContent()).toContain("image: nginx:1.29");
  await waitForText("At least 3 available");

  await press("Undo to revision 1");
  await eventually(replicaSetsOfPods).toEqual(first);

  await submitDialog("Set image", "nginx:does-not-exist");
  await eventually(() => page.getByRole("alert").allTextContents()).toEqual([
    expect.stringMatching(/^Pod web-\S+ cannot pull the image nginx:does-not-exist\.$/),
  ]);
});

test("the pages of a workload and of its pod show the writes that led to them, and keep up", async () => {
  const { page, submitDialog, waitForText } = await openDashboard(browser, [
    "--memory",
    "-f",
    "examples/workloads/web.yaml",
  ]);
  const steps = () => page.getByRole("list", { name: "Why" }).getByRole("listitem").allTextContents();
  const step = (pattern) => expect.stringMatching(pattern);
  const imageChange = step(/^wherry-admin changed deployment\/web.*image: ".*" → "nginx:does-not-exist"/);
  await page.getByRole("link", { name: "web Deployment" }).click();
  await eventually(steps).toContainEqual(step(/^wherry-admin created deployment\/web/));

  await submitDialog("Set image", "nginx:does-not-exist");
  await eventually(steps).toContainEqual(imageChange);

  await waitForText("cannot pull the image");
  await page.locator(".tile.is-failing").first().click();
  await eventually(steps).toEqual(
    expect.arrayContaining([
      imageChange,
      step(/^deployment-controller created replicaset\/web-/),
      step(/^replicaset-controller created pod\/web-/),
      step(/^default-scheduler scheduled pod\/web-/),
    ]),
  );
  await waitForText(/Now: Stuck\. Pod web-\S+ cannot pull the image/);
});

test("a pasted manifest is planned and applied, its markup stays text, and its Secret stays hidden", async () => {
  const { page, paste, press, waitForText } = await openDashboard(browser, ["--memory"]);
  const markup = "<img id=planted src=x><b id=planted>bold</b>";
  const annotations = { note: markup, "sim.wherry/logs": markup };
  const containers = [{ name: "app", image: "app:1", envFrom: [{ secretRef: { name: "key" } }] }];
  const objects = [
    { apiVersion: "v1", kind: "Secret", metadata: { name: "key" }, stringData: { word: "open-sesame" } },
    { apiVersion: "v1", kind: "Pod", metadata: { name: "marked", annotations }, spec: { containers } },
  ];
  await waitForText("Nothing runs here yet");
  await page.getByRole("link", { name: "Apply" }).click();
  await paste(JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }));
  await press("Plan");
  await waitForText("2 to create");
  await press("Apply");
  await waitForText("pod/marked created");

  await page.goto(page.url().replace("#/apply", "#/Pod/default/marked"));
  await page.reload();
  await eventually(() => page.locator(".log").allTextContents()).toEqual([expect.stringContaining(markup)]);
  expect(await page.locator("dd").allTextContents()).toContain(markup);
  expect(await page.locator("#planted").count()).toBe(0);
  expect(await page.content()).not.toContain("open-sesame");
  await press("Reveal");
  await waitForText("open-sesame");
});

test("the page says when the server is lost, and carries on once the new link is opened", async () => {
  const args = ["--data-dir", scratchFolder()];
  const { cluster, page, waitForText } = await openDashboard(browser, args);
  await waitForText("Nothing runs here yet");
  cluster.child.kill("SIGINT");
  await waitForText("The server is lost");
  await cluster.ended;

  const restarted = await upWithDashboard([...args, "-f", "examples/workloads/web.yaml"]);
  await waitForText("Open the link that Wherry printed");
  await page.goto(restarted.link);
  await waitForText("4/4 available");
  expect(page.url()).not.toContain(restarted.secret);
});

test("a request without the secret, from another origin or for another host is refused", async () => {
  const { origin, secret } = await upWithDashboard(["--memory"]);
  async function httpGet(path, headers) {
    const [response] = await once(get(origin + path, { headers }), "response");
    return response.resume();
  }
  const statusOfUpgrade = (offered, headers) =>
    new Promise((resolve) => {
      const socket = new WebSocket(`${origin}/live`, ["wherry-dashboard", ...offered], { headers });
      socket.on("error", ({ message }) => resolve(Number(/\d+$/.exec(message))));
      socket.on("open", () => {
        socket.terminate();
        resolve(200);
      });
    });

  for (const [offered, headers, status] of [
    [[secret], { origin }, 200],
    [[], { origin }, 401],
    [["x".repeat(secret.length)], { origin }, 401],
    [[secret], { origin: "http://127.0.0.1:1" }, 403],
    [[secret], { origin: "null" }, 403],
    [[secret], { host: `rebound.test:${new URL(origin).port}` }, 403],
  ]) {
    const { statusCode } = await httpGet("/live", { ...headers, authorization: `Bearer ${offered}` });
    expect([statusCode, await statusOfUpgrade(offered, headers)], JSON.stringify(headers)).toEqual([status, status]);
  }
  expect((await httpGet("/")).headers["content-security-policy"]).toContain("default-src 'none'; script-src 'self';");
});

test("--no-dashboard serves none", async () => {
  const cluster = await up(["--memory", "--no-dashboard", "-f", "examples/workloads/web.yaml"]);
  await cluster.printed(/deployment.apps\/web created/);
  expect(cluster.output.stdout).not.toContain("Dashboard");
});
