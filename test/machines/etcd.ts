// One etcd member on loopback, and servers on it.
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { eventually, folder, output } from "../containers/host.ts";
import { scratchFolder } from "../support/folders.ts";
import { start, up } from "../support/processes.ts";
import { freePorts } from "../support/reference.ts";

const newDataFolder = () => join(mkdtempSync(`${folder}-etcd-`), "data");

export async function startEtcd({ scheme = "http", flags = [], ctlFlags = [], atEnd = onTestFinished } = {}) {
  const port = await freePorts();
  const url = `${scheme}://127.0.0.1:${port}`;
  const urls = [
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    "--listen-peer-urls=http://127.0.0.1:0",
  ];
  const etcdctl = (...words) => output("etcdctl", [`--endpoints=${url}`, ...ctlFlags, ...words]);
  const status = async () => JSON.parse(await etcdctl("endpoint", "status", "-w", "json"))[0].Status;
  let dataFolder = newDataFolder();
  let member: ReturnType<typeof start> | undefined;

  /** Kills the member if it runs, and starts it with more flags. */
  async function restart(...more) {
    member?.child.kill("SIGKILL");
    await member?.ended;
    member = start("etcd", [`--data-dir=${dataFolder}`, ...urls, ...flags, ...more], { onTestFinished: atEnd });
    await eventually(async () => expect(await etcdctl("get", "/nothing")).toBe(""));
  }

  async function restore(snapshotPath) {
    dataFolder = newDataFolder();
    await etcdctl("snapshot", "restore", snapshotPath, `--data-dir=${dataFolder}`);
    await restart();
  }

  await restart();
  const storeFlags = ["--store", "etcd", "--etcd-endpoints", url];
  const startServer = (...more) => up([...storeFlags, "--data-dir", join(scratchFolder(), "data"), ...more]);
  return { url, etcdctl, status, restart, restore, storeFlags, startServer };
}

/** A way to etcd on which the test can lose answers, or everything. */
export async function faultyPathTo(url) {
  const path = { url: "", isCut: false, losesAnswerTo: undefined };
  const server = createServer((near) => {
    const far = connect(Number(new URL(url).port), "127.0.0.1");
    let isDoomed = false;
    near.on("data", (chunk) => {
      isDoomed ||= chunk.includes(path.losesAnswerTo ?? "\0nothing");
      if (isDoomed) path.losesAnswerTo = undefined;
      if (path.isCut) near.destroy();
      else far.write(chunk);
    });
    far.on("data", (chunk) => (path.isCut ? near.destroy() : isDoomed || near.write(chunk)));
    for (const [one, other] of [
      [near, far],
      [far, near],
    ])
      one.on("error", () => {}).on("close", () => other.destroy());
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(path, { url: `http://127.0.0.1:${server.address().port}` });
}
