// One etcd member on loopback, and servers on it.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { eventually, folder, output } from "../containers/host.ts";
import { scratchFolder } from "../support/folders.ts";
import { start, up } from "../support/processes.ts";
import { freePorts } from "../support/reference.ts";

export async function startEtcd({ scheme = "http", flags = [], ctlFlags = [], atEnd = onTestFinished } = {}) {
  const port = await freePorts();
  const url = `${scheme}://127.0.0.1:${port}`;
  const urls = [
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    "--listen-peer-urls=http://127.0.0.1:0",
  ];
  const { child } = start("etcd", [`--data-dir=${mkdtempSync(`${folder}-etcd-`)}`, ...urls, ...flags], {
    onTestFinished: atEnd,
  });
  const etcdctl = (...words) => output("etcdctl", [`--endpoints=${url}`, ...ctlFlags, ...words]);
  await eventually(async () => expect(await etcdctl("put", "/other", "program")).toBe("OK\n"));
  const storeFlags = ["--store", "etcd", "--etcd-endpoints", url];
  const startServer = (...more) => up([...storeFlags, "--data-dir", join(scratchFolder(), "data"), ...more]);
  return { url, child, etcdctl, storeFlags, startServer };
}
