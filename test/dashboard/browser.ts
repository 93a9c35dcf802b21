import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { up, wherry } from "../support/processes.ts";

export const eventually = (read) => expect.poll(read, { timeout: 60_000 });

export function launchChromium() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!executablePath) throw new Error("these tests need chromium on the PATH");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export async function upWithDashboard(args) {
  const cluster = await up(args);
  const { stdout } = await wherry(["dashboard", "--kubeconfig", cluster.path]).ended;
  const [, link, origin, secret] = /^((\S+)\/#secret=(\S+))\n$/.exec(stdout);
  return { ...cluster, link, origin, secret };
}

/**
 * Starts a cluster and opens its dashboard. The test fails if the page throws, breaks its content security policy, or
 * sends a request to another origin.
 */
export async function openDashboard(browser, args, pageOptions = {}) {
  const cluster = await upWithDashboard(args);
  const page = await browser.newPage(pageOptions);
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "console",
    (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  page.on("request", (request) => request.url().startsWith(cluster.origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(cluster.link);

  const button = (name) => page.getByRole("button", { name, exact: true }).first();
  const press = (name) => button(name).click();
  return {
    cluster,
    page,
    button,
    press,
    open: (path) => page.goto(`${cluster.origin}/#${path}`),
    async paste(text) {
      const editor = page.getByRole("textbox", { name: "Manifest" });
      await editor.press("ControlOrMeta+A");
      await editor.evaluate((element, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", text);
        element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
      }, text);
    },
    /** Sends a request as another client would, and gives the object that it answers with. */
    async request(method, path, body = undefined) {
      const type = method === "PATCH" ? "application/strategic-merge-patch+json" : "application/json";
      const response = await cluster.call(method, path, { body, type });
      expect(response.code, response.text).toBeLessThan(300);
      return response.body;
    },
    waitForText: (text) => page.getByText(text).first().waitFor(),
    async submitDialog(button, text) {
      await press(button);
      await page.locator("dialog input").fill(text);
      await page.keyboard.press("Enter");
      await page.locator("dialog").waitFor({ state: "detached" });
    },
  };
}
