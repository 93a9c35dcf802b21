// A data folder on a real file system that has no room left.
import { mkdirSync, readdirSync, readFileSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { eventually, output, runWherry } from "../containers/host.ts";
import { scratchFolder } from "../support/folders.ts";
import { up } from "../support/processes.ts";

const core = "/api/v1/namespaces/default";

async function mountDisk() {
  const disk = scratchFolder();
  await output("mount", ["-t", "tmpfs", "-o", "size=8m", "tmpfs", disk]);
  onTestFinished(() => output("umount", ["--lazy", disk]));
  return disk;
}

test("a full disk fails writes with a 500, loses nothing, and heals", async () => {
  const disk = await mountDisk();
  const flags = ["--data-dir", join(disk, "data"), "--nodes", "0"];
  writeFileSync(join(disk, "ballast"), Buffer.alloc(5 * 2 ** 20));
  const server = await up(flags);
  const create = (name) =>
    server.call("POST", `${core}/secrets`, { body: { metadata: { name }, stringData: { a: "x".repeat(100_000) } } });
  const countOn = async ({ call }) => (await call("GET", `${core}/secrets`)).body.items.length;
  let count = 0;
  while ((await create(`s${count}`)).code === 201) count++;
  expect((await create(`s${count}`)).body).toMatchObject({
    code: 500,
    message: expect.stringContaining("disk is full"),
  });
  expect(await countOn(server)).toBe(count);

  rmSync(join(disk, "ballast"));
  expect((await create(`s${count++}`)).code).toBe(201);
  while ((await create(`s${count}`)).code === 201) count++;
  server.child.kill("SIGINT");
  expect((await server.ended).code).toBe(0);
  await output("mount", ["-o", "remount,size=32m", disk]);
  expect(await countOn(await up(flags))).toBe(count);
});

const stoppedBy = (signal) => async (folder) => {
  const { call, child, ended } = await up(["--data-dir", folder]);
  await call("POST", `${core}/secrets`, { body: { metadata: { name: "word" }, stringData: { word: "sesame" } } });
  // The next start will want to make these again.
  await call("DELETE", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/system:monitoring");
  await call("DELETE", "/apis/storage.k8s.io/v1/storageclasses/standard");
  child.kill(signal);
  await ended;
};

async function inFormat1(folder) {
  mkdirSync(folder);
  writeFileSync(join(folder, "kubeconfig"), '{ "server": "outdated", "user": "wherry-admin" }', { mode: 0o600 });
  const source = "test/formats/data-folder-1";
  for (const name of readdirSync(source)) {
    writeFileSync(join(folder, name.replace(".gz", "")), gunzipSync(readFileSync(join(source, name))));
  }
}

test.for([
  ["was stopped", stoppedBy("SIGINT")],
  ["was killed", stoppedBy("SIGKILL")],
  ["has format 1", inFormat1],
])("a cluster that %s starts on a full disk, serves reads and a backup, and heals", async ([, prepare]) => {
  const disk = await mountDisk();
  const folder = join(disk, "data");
  await prepare(folder);
  expect(() => writeFileSync(join(disk, "ballast"), Buffer.alloc(8 * 2 ** 20))).toThrow("ENOSPC");
  expect(statfsSync(disk).bavail).toBe(0);

  const flags = ["--data-dir", folder];
  const { call, path, child, ended } = await up(flags);
  const create = () => call("POST", `${core}/configmaps`, { body: { metadata: { name: "later" } } });
  expect((await call("GET", `${core}/secrets/word`)).body.data).toEqual({ word: btoa("sesame") });
  expect((await create()).body).toMatchObject({ code: 500, message: expect.stringContaining("disk is full") });
  expect(await runWherry("backup", join(scratchFolder(), "backup"), "--kubeconfig", path)).toMatchObject({ code: 0 });
  expect((await runWherry("up", "--data-dir", folder)).stderr).toContain("in use by another process");

  rmSync(join(disk, "ballast"));
  expect((await create()).code).toBe(201);
  for (const path of [
    "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/system:monitoring",
    "/apis/storage.k8s.io/v1/storageclasses/standard",
  ]) {
    await eventually(async () => expect((await call("GET", path)).code).toBe(200));
  }
  child.kill("SIGKILL");
  await ended;
  expect((await (await up(flags)).call("GET", `${core}/configmaps/later`)).code).toBe(200);
});
