import { afterAll, expect, test } from "vitest";
import { controllerReferenceTo } from "../../src/model/meta/object.ts";
import { workload } from "../support/cluster.ts";
import { customObject, customResourceDefinition } from "../support/plan.ts";
import { eventually, launchChromium, openDashboard } from "./browser.ts";

const browser = await launchChromium();
afterAll(() => browser.close());

const APPS = "/apis/apps/v1/namespaces/default";
const withContainers = (...containers) => ({ spec: { template: { spec: { containers } } } });

test("a double click acts once, and a dialog changes only what was typed", async () => {
  const { page, button, open, press, request, waitForText } = await openDashboard(browser, ["--memory"]);
  const containers = [
    { name: "main", image: "app:1" },
    { name: "side", image: "side:1" },
  ];
  const images = async () =>
    (await request("GET", `${APPS}/deployments/web`)).spec.template.spec.containers.map(({ image }) => image);
  async function clickAgain() {
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
  }
  /** The second click comes once the page offers the opposite action, and its button is no longer disabled. */
  async function doubleClick(label, nextLabel) {
    await press(label);
    await button(nextLabel).click({ trial: true });
    await clickAgain();
  }
  await request("POST", `${APPS}/deployments`, workload("Deployment", "web", { podSpec: { containers } }));
  await open("/Deployment/default/web");

  await press("Set image");
  await request("PATCH", `${APPS}/deployments/web`, withContainers({ name: "side", image: "side:2" }));
  await waitForText("app:1, side:2");
  await page.getByLabel("Container main").fill("app:2");
  await page.keyboard.press("Enter");
  await waitForText("now has app:2.");
  expect(await images()).toEqual(["app:2", "side:2"]);

  await doubleClick("Undo to revision 2", "Undo to revision 3");
  await waitForText("This ReplicaSet is reused. It was revision 2.");
  await button("Roll back to 1").press("Enter");
  await waitForText(/ReplicaSet web-\w+ is reused, so revision 1 becomes revision 5\./);
  await eventually(() => page.locator("section:focus h2").allTextContents()).toEqual(["History"]);

  await press("Delete");
  await page.getByRole("checkbox").hover();
  await clickAgain();
  expect(await page.getByRole("checkbox").isChecked()).toBe(false);
  await page.locator("dialog").getByRole("button", { name: "Delete" }).press("Enter");
  await waitForText("There is no Deployment web");
  expect(await page.locator("main:focus").count()).toBe(1);

  await open("/nodes");
  await doubleClick("Kill", "Revive");
  await press("Cordon");
  await waitForText("Cordoned");
  expect((await request("GET", "/api/v1/nodes/node-0")).metadata.annotations).toMatchObject({
    "sim.wherry/down": "true",
  });
});

test("on a phone, a StatefulSet that stays stuck after Undo offers its pod, and every control suits a finger", async () => {
  const phone = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };
  const { page, open, press, request, submitDialog, waitForText } = await openDashboard(browser, ["--memory"], phone);
  const smallControls = () =>
    page
      .locator("a, button, select, summary, input")
      .evaluateAll((all) =>
        all.filter((each) => Math.min(each.offsetWidth, each.offsetHeight) < 44).map((each) => each.outerHTML),
      );
  await request("POST", `${APPS}/statefulsets`, workload("StatefulSet", "db", { replicas: 2 }));
  await open("/StatefulSet/default/db");
  await waitForText("2/2 available");
  await submitDialog("Set image", "app:does-not-exist");
  await waitForText("cannot pull the image");
  await press("Undo to revision 1");
  await waitForText("Delete pod db-1: ");
  expect(await smallControls()).toEqual([]);
  await press("Delete pod db-1");
  await waitForText("2/2 available");

  await open("/nodes");
  await page.locator(".small .tile").first().waitFor();
  expect(await smallControls()).toEqual([]);
});

test("a custom object is listed with its columns and conditions, and leads to what it owns and back", async () => {
  const { page, open, request, waitForText } = await openDashboard(browser, ["--memory"]);
  const definition = customResourceDefinition("Widget", "widgets");
  definition.spec.versions[0].additionalPrinterColumns = [{ name: "Size", type: "integer", jsonPath: ".spec.size" }];
  const conditions = [{ type: "Ready", status: "False", message: "The gears are missing" }];
  await request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition);
  await open("/custom");
  await waitForText("Widget (example.com/v1)");
  const widget = await request(
    "POST",
    "/apis/example.com/v1/namespaces/default/widgets",
    customObject("Widget", "one", { spec: { size: 7 }, status: { conditions } }),
  );
  const metadata = { name: "gears", ownerReferences: [controllerReferenceTo(widget)] };
  await request("POST", `${APPS}/deployments`, { ...workload("Deployment", "gears"), metadata });
  await eventually(() => page.locator("th, td").allTextContents()).toEqual([
    ...["Name", "Namespace", "Size", "Conditions"],
    ...["one", "default", "7", "!Ready: False"],
  ]);

  await page.getByRole("link", { name: "one" }).click();
  await page.getByRole("link", { name: "Deployment gears" }).click();
  await page.getByRole("link", { name: "Widget.example.com one" }).click();
  await eventually(() => page.getByRole("alert").allTextContents()).toEqual(["The gears are missing"]);
});
