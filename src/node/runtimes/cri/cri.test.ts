import { mkdirSync, mkdtempSync, renameSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { inspectCgroups } from "../../host/cgroups.ts";
import { decode, encode } from "./codec.ts";
import { resourcesOf } from "./configs.ts";
import { loginsFor } from "./logins.ts";
import { readLog } from "./logs.ts";
import { unsupportedInPod } from "./unsupported.ts";

test("a message keeps negative numbers, enums, lists and maps, and absent fields are zero", () => {
  const status = { exitCode: -1, state: "CONTAINER_EXITED", labels: { a: "", b: "c" }, mounts: [{ readonly: true }] };
  expect(decode("ContainerStatus", encode("ContainerStatus", status))).toMatchObject({
    ...status,
    reason: "",
    annotations: {},
  });
  expect(decode("PodSandbox", Buffer.of())).toMatchObject({ state: "SANDBOX_READY", metadata: undefined });
});

function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "cri-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

function logFile(content) {
  const path = join(scratchFolder(), "app.log");
  writeFileSync(path, content, "latin1");
  return path;
}

const at = "2026-01-01T00:00:00.12Z";
const whole = { sinceMs: 0, timestamps: false };

test("a log's pieces are joined, its bytes are kept, and only a line's first piece has a time", async () => {
  const path = logFile(
    `${at} stdout P caf\xc3\n${at} stdout F \xa9\r\n${at} stderr F \xff\n${at} stdout P end\n${at} std`,
  );
  expect((await buffer(readLog(path, whole))).toString("latin1")).toBe("caf\xc3\xa9\r\n\xff\nend");
  const stamp = "2026-01-01T00:00:00.120000000Z";
  expect(await text(readLog(path, { ...whole, timestamps: true }))).toBe(
    `${stamp} café\r\n${stamp} \ufffd\n${stamp} end`,
  );
  expect(await text(readLog(path, { ...whole, sinceMs: Date.parse(at) + 1 }))).toBe("");
});

test.for([0, 1, 2_500, 9_000, 9_001])("the last %i lines of a log are found across its blocks", async (tailLines) => {
  const lines = Array.from({ length: 9_000 }, (_, index) => `${index}\n`);
  const path = logFile(lines.map((line) => `${at} stdout F ${line}`).join(""));
  expect(await text(readLog(path, { ...whole, tailLines }))).toBe(lines.slice(Math.max(9_000 - tailLines, 0)).join(""));
});

test("the tail of a log that grows while it is read has no more lines than were asked for", async () => {
  const path = logFile(`${at} stdout F one\n${at} stdout F two\n`);
  const file = await open(path);
  const handles = Object.getPrototypeOf(file);
  await file.close();
  const { read } = handles;
  const reads = vi.spyOn(handles, "read").mockImplementation(function (...args) {
    writeFileSync(path, `${at} stdout F later\n`, { flag: "a" });
    return read.apply(this, args);
  });
  onTestFinished(() => reads.mockRestore());
  expect(await text(readLog(path, { ...whole, tailLines: 1 }))).toBe("two\n");
});

test("the tail of a log is read without the rest, which here is more than memory", async () => {
  const path = logFile("");
  truncateSync(path, 2 ** 40);
  writeFileSync(path, `\n${at} stdout F last\n`, { flag: "a" });
  expect(await text(readLog(path, { ...whole, tailLines: 1 }))).toBe("last\n");
});

test("a log is followed through a rotation", async () => {
  const path = logFile(`${at} stdout F one\n`);
  const rotate = () => {
    writeFileSync(path, `${at} stdout F two\n`, { flag: "a" });
    renameSync(path, `${path}.1`);
    writeFileSync(path, `${at} stdout F three\n`);
    return true;
  };
  const steps = [rotate];
  expect(await text(readLog(path, whole, async () => steps.shift()?.() ?? false))).toBe("one\ntwo\nthree\n");
});

test("lines that reach the old file just after a rotation are not lost", async () => {
  const path = logFile(`${at} stdout F one\n`);
  const steps = [
    () => renameSync(path, `${path}.1`),
    () => writeFileSync(path, `${at} stdout F three\n`),
    () => writeFileSync(`${path}.1`, `${at} stdout F two\n`, { flag: "a" }),
  ];
  async function awaitMore() {
    const step = steps.shift();
    step?.();
    return step !== undefined;
  }
  expect(await text(readLog(path, whole, awaitMore))).toBe("one\ntwo\nthree\n");
});

test("a log can be read in the middle of a rotation, and is empty once it is removed", async () => {
  const path = logFile(`${at} stdout F one\n`);
  renameSync(path, `${path}.1`);
  expect(await text(readLog(path, whole))).toBe("one\n");
  rmSync(`${path}.1`);
  expect(await text(readLog(path, whole))).toBe("");
});

test.for([
  ["nginx", ["https://index.docker.io/v1/"]],
  ["eu.images.test/team/app:1", ["eu.images.test/team", "e*.images.test", "*.images.test"]],
  ["us.images.test/team/app", ["https://us.images.test/v2/team/", "*.images.test"]],
  ["eu.images.test:5000/app", ["eu.images.*:5000"]],
  ["images.test/team/app", []],
  ["eu.images.test.other.test/app", []],
])("the logins for %s are %j", ([image, expected]) => {
  const keys = `https://index.docker.io/v1/ *.images.test e*.images.test eu.images.test/team eu.images.*:5000
    https://us.images.test/v2/team/ eu*u.images.test`.split(/\s+/);
  const config = { auths: Object.fromEntries(keys.map((key) => [key, { username: key }])) };
  const secrets = [{ data: { ".dockerconfigjson": btoa(JSON.stringify(config)) } }, { data: { other: "" } }];
  expect(loginsFor(image, secrets).map(({ username }) => username)).toEqual(expected);
});

test.for([
  [["memory/memory.limit_in_bytes"], undefined, undefined],
  [["memory/memory.memsw.limit_in_bytes"], 1024, undefined],
  [["cgroup.controllers", "system.slice/memory.max"], undefined, { "memory.oom.group": "1" }],
  [["cgroup.controllers", "system.slice/memory.swap.max"], 1024, { "memory.oom.group": "1", "memory.swap.max": "0" }],
])("control groups with the files %j get a swap limit of %s and the settings %j", ([files, swapLimit, unified]) => {
  const root = scratchFolder();
  for (const file of files) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), "");
  }
  const host = { memoryBytes: 2 ** 30, cgroups: inspectCgroups(root) };
  const resources = resourcesOf(host, { status: {} }, { resources: { limits: { memory: "1Ki" } } });
  expect([resources.memorySwapLimitInBytes, resources.unified]).toEqual([swapLimit, unified]);
});

test("every setting that cannot be honoured is named", () => {
  const spec = {
    hostUsers: false,
    volumes: [
      { name: "a", emptyDir: {} },
      { name: "b", nfs: {} },
    ],
    containers: [{ name: "app", volumeDevices: [{ name: "b" }] }],
  };
  expect(unsupportedInPod({ spec })).toEqual([
    "spec.hostUsers",
    "spec.volumes{b}.nfs",
    "volumeDevices of container app",
  ]);
});
