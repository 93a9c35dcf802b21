import { readFileSync, statSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { readBackupFile } from "../src/backup/file.ts";
import { callerOf } from "./support/caller.ts";
import { scratchFolder } from "./support/folders.ts";
import { wherry } from "./support/processes.ts";
import { startServed } from "./support/served.ts";

const path = "/api/v1/namespaces/default/configmaps";

test("a list in $KUBECONFIG is merged as kubectl merges it", async () => {
  const folder = scratchFolder();
  const [file, missing, empty, real] = ["backup", "missing", "empty", "real"].map((name) => join(folder, name));
  writeFileSync(empty, "kind: Config\n");
  writeFileSync(real, (await startServed()).kubeconfig);
  const env = { KUBECONFIG: [missing, empty, real].join(delimiter) };
  expect(await wherry(["backup", file], { env }).ended).toMatchObject({ code: 0, stderr: "" });
});

test("a backup restores to a new folder with its keys and port, and old watchers must list again", async () => {
  const folder = scratchFolder();
  const [file, kubeconfig, dataFolder] = ["backup", "kubeconfig", "data"].map((name) => join(folder, name));
  const source = await startServed();
  writeFileSync(kubeconfig, source.kubeconfig);
  const kept = (await source.call("POST", path, { body: { metadata: { name: "kept" }, data: { a: "é\n\u2028" } } }))
    .body;
  expect(await wherry(["backup", file], { env: { KUBECONFIG: kubeconfig } }).ended).toMatchObject({
    code: 0,
    stderr: "",
  });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const late = (await source.call("POST", path, { body: { metadata: { name: "late" } } })).body;

  const overwriting = await wherry(["backup", kubeconfig, "--kubeconfig", kubeconfig]).ended;
  expect(overwriting).toMatchObject({ code: 1, stderr: expect.stringContaining("not a backup") });
  expect(readFileSync(kubeconfig, "utf8")).toBe(source.kubeconfig);
  await source.stop();

  const restore = () => wherry(["restore", file, "--data-dir", dataFolder]).ended;
  expect(await restore()).toMatchObject({ code: 0, stderr: "" });
  expect(await restore()).toMatchObject({ code: 1, stderr: expect.stringContaining("holds a cluster already") });
  const { call } = callerOf((await startServed({ dataFolder })).kubeconfig);
  expect((await source.call("GET", `${path}/kept`)).body).toEqual(kept);
  expect((await call("GET", `${path}/late`)).code).toBe(404);
  for (const { metadata } of [kept, late]) {
    const { text } = await call("GET", `${path}?watch=1&resourceVersion=${metadata.resourceVersion}`);
    expect(JSON.parse(text)).toMatchObject({ type: "ERROR", object: { code: 410 } });
  }
});

test("only system:masters may take a backup, whatever the roles say", async () => {
  const { call } = await startServed();
  const body = {
    metadata: { name: "all" },
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "User", name: "monitor" }],
  };
  await call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", { body });
  const headers = { "impersonate-user": "monitor" };
  expect((await call("GET", path, { headers })).code).toBe(200);
  expect((await call("GET", "/wherry/backup", { headers })).code).toBe(403);
});

test.for([
  ["cut short", (bytes) => bytes.subarray(0, -20), "it is damaged"],
  [
    "changed in one bit",
    (bytes) => bytes.map((byte, at) => (at === bytes.length - 6 ? byte ^ 1 : byte)),
    "it is damaged",
  ],
  ["short of a line", (bytes) => gzipSync(`${gunzipSync(bytes)}`.replace(/\n.*/, "")), /it has \d+ of its \d+ objects/],
  ["newer", (bytes) => gzipSync(`${gunzipSync(bytes)}`.replace('"format":1', '"format":9')), "it has format 9"],
  ["something else", () => gzipSync("{}\n"), "not a Wherry backup"],
  ["empty", () => "", "not a Wherry backup"],
])("a backup that is %s is refused", async ([_name, change, message]) => {
  const file = join(scratchFolder(), "backup");
  writeFileSync(file, change(readFileSync("test/formats/backup-1")));
  await expect(readBackupFile(file)).rejects.toThrow(message);
});
