// The transcripts that upstream gave, played through a server that does not lead.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { start } from "../support/processes.ts";
import { startEtcd } from "./etcd.ts";

test("scenarios/core and scenarios/api pass on etcd", { timeout: 600_000 }, async () => {
  async function play(name) {
    const etcd = await startEtcd();
    await etcd.startServer("--no-addons");
    const { path } = await etcd.startServer("--no-addons");
    const folder = `test/scenarios/${name}`;
    const { stdout } = await start("test/scenarios/run", [folder], { env: { KUBECONFIG: path } }).ended;
    const count = readdirSync(folder).filter((file) => file.endsWith(".sh")).length;
    expect(stdout).toContain(`\n${count} passed, 0 failed\n`);
  }
  await Promise.all(["core", "api"].map(play));
});
