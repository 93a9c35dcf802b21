import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { up, wherry } from "../support/processes.ts";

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
 * Starts a cluster and opens its dashboard. The test fails if the page throws, or sends a request to another origin.
 */
export async function openDashboard(browser, args) {
  const cluster = await upWithDashboard(args);
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith(cluster.origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(cluster.link);

  const press = (name) => page.getByRole("button", { name, exact: true }).first().click();
  return {
    cluster,
    page,
    press,
    waitForText: (text) => page.getByText(text).first().waitFor(),
    async submitDialog(button, text) {
      await press(button);
      await page.locator("dialog input").fill(text);
      await page.keyboard.press("Enter");
      await page.locator("dialog").waitFor({ state: "detached" });
    },
  };
}
