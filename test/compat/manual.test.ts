// Runs the commands of the README and the tutorial, as their reader would.
import { readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/folders.ts";
import { start, wherryPath } from "../support/processes.ts";
import { toolsFolder } from "../support/reference.ts";

/** The lines of `sh` blocks, and the `$` lines of `console` blocks, each with what it is shown to print. */
function stepsOf(page) {
  return [...readFileSync(page, "utf8").matchAll(/^```(sh|console)\n(.*?)^```/gms)].flatMap(([, type, block]) =>
    block
      .split(type === "sh" ? "\n" : /^\$ /m)
      .filter(Boolean)
      .map((step) => step.trimEnd().split("\n"))
      .map(([command, ...shown]) => ({ command, shown })),
  );
}

const patternOf = (shown) => {
  const lines = shown.map((line) => line.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll("…", ".*"));
  return new RegExp(lines.map((line) => `^${line}$`).join("\\n"), "m");
};

test.each(["README.md", "docs/tutorial.md"])("%s works as it is written", { timeout: 180_000 }, async (page) => {
  const bin = scratchFolder();
  symlinkSync(wherryPath, join(bin, "wherry"));
  const env = { XDG_DATA_HOME: scratchFolder(), PATH: [bin, toolsFolder(), process.env.PATH].join(delimiter) };
  // CI itself runs the `npm` lines. This is what `npm start` runs once it has built.
  const { scripts } = JSON.parse(readFileSync("package.json", "utf8"));
  const cluster = start("bash", ["-c", `exec ${scripts.start}`], { env });
  const [exportLine] = await cluster.printed(/^export KUBECONFIG=.*$/m);
  await cluster.printed(/^Deployment web: 4\/4 ready$/m);

  const steps = stepsOf(page).filter(({ command }) => !command.startsWith("npm "));
  expect(steps.length).toBeGreaterThan(5);
  for (const { command, shown } of steps) {
    const { code, stdout } = await start("bash", ["-c", `${exportLine}; exec 2>&1; ${command}`], { env }).ended;
    expect({ command, code, stdout }).toEqual({ command, code: 0, stdout: expect.stringMatching(patternOf(shown)) });
  }
});
