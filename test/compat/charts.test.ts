import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/folders.ts";
import { start, up } from "../support/processes.ts";
import { withTools } from "../support/reference.ts";

const corpus = "../shared/corpus/charts-current";
const charts = existsSync(corpus)
  ? readdirSync(corpus).flatMap((source) => readdirSync(join(corpus, source)).map((chart) => join(source, chart)))
  : [];

test.for(charts.length > 0 ? charts : ["a chart"])(
  "Helm installs, upgrades and uninstalls %s",
  { timeout: 180_000 },
  async (chart, { skip }) => {
    skip(charts.length === 0, `there is no corpus at ${corpus}`);
    const cluster = await up(["--memory"]);
    const options = withTools({ KUBECONFIG: cluster.path, HOME: scratchFolder() });
    const helm = async (...args) => {
      const { code, stdout, stderr } = await start(
        "helm",
        [...args, "--namespace", "release", "--wait", "--timeout", "60s"],
        options,
      ).ended;
      expect(code, stderr).toBe(0);
      return stdout;
    };
    const pods = async () => (await cluster.call("GET", "/api/v1/pods")).body.items.map(({ status }) => status.phase);

    expect(await helm("install", "trial", join(corpus, chart), "--create-namespace")).toContain("STATUS: deployed");
    expect(await pods()).toContain("Running");
    expect(await helm("upgrade", "trial", join(corpus, chart), "--set", "podAnnotations.revision=second")).toContain(
      "REVISION: 2",
    );
    await helm("uninstall", "trial");
    await expect.poll(pods, { timeout: 20_000 }).toEqual([]);
    cluster.child.kill("SIGINT");
    expect((await cluster.ended).stderr).toBe("");
  },
);
