// What released versions wrote must open for ever. These files never change, and their keys guard nothing.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { readBackupFile } from "../src/backup/file.ts";
import { restoreToFolder } from "../src/backup/restore.ts";
import { configMaps, deployments, pods, secrets, services } from "../src/model/generated/resources.ts";
import { scratchFolder } from "./support/folders.ts";
import { startServed } from "./support/served.ts";

const inDefault = (name) => ({ namespace: "default", name });

function unpack(source, folder) {
  for (const name of readdirSync(source)) {
    writeFileSync(join(folder, name.replace(/\.gz$/, "")), gunzipSync(readFileSync(join(source, name))));
  }
}

// test/machines/etcd-snapshots.test.ts opens those of etcd.
const names = readdirSync("test/formats").filter((name) => !name.startsWith("etcd"));

test.for(names)("%s starts, with its objects and keys", async (name) => {
  const source = join("test/formats", name);
  const dataFolder = scratchFolder();
  if (name.startsWith("backup")) await restoreToFolder(await readBackupFile(source), dataFolder);
  else unpack(source, dataFolder);
  const { authority } = JSON.parse(readFileSync(join(dataFolder, "settings.json"), "utf8")).identity;

  const { client, kubeconfig } = await startServed({ dataFolder, port: 0 });
  expect(kubeconfig).toContain(btoa(authority.cert));
  expect((await client.get(configMaps, inDefault("kube-root-ca.crt"))).data).toEqual({ "ca.crt": authority.cert });
  expect((await client.get(secrets, inDefault("word"))).data).toEqual({ word: btoa("sesame") });
  await expect(client.get(configMaps, inDefault("gone"))).rejects.toThrow("not found");
  const rival = { metadata: inDefault("rival"), spec: { type: "NodePort", ports: [{ port: 80, nodePort: 30080 }] } };
  await expect(client.create(services, rival)).rejects.toThrow("already allocated");

  const podUids = async () => (await client.list(pods)).items.map(({ metadata }) => metadata.uid);
  const before = await podUids();
  await client.patch(deployments, inDefault("web"), { type: "merge", body: { spec: { replicas: 3 } } });
  await expect.poll(podUids, { timeout: 30_000 }).toHaveLength(3);
  expect([before.length, await podUids()]).toEqual([2, expect.arrayContaining(before)]);
});

test("a folder whose database is missing is refused, and does not start an empty cluster", async () => {
  const dataFolder = scratchFolder();
  unpack("test/formats/data-folder-1", dataFolder);
  rmSync(join(dataFolder, "wherry.db"));
  await expect(startServed({ dataFolder })).rejects.toThrow(/wherry.db is missing.*`wherry restore`/);
  expect(readdirSync(dataFolder)).toEqual(["settings.json"]);
});
