import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { VirtualClock } from "../../../time/virtual-clock.ts";
import { GrpcError } from "../../../wire/grpc.ts";
import { PodSync } from "../../pod-sync.ts";
import * as programs from "../../programs.ts";
import { podFolderOf } from "./configs.ts";
import { measurePods } from "./pod-usage.ts";
import { CriRuntime } from "./runtime.ts";

const podOf = (uid) => ({
  metadata: { name: uid, uid },
  spec: { containers: [{ name: "app", image: "app:v1" }] },
  status: {},
});

function contextOf(call) {
  const folder = mkdtempSync(join(tmpdir(), "cri-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const { signal } = new AbortController();
  return { cri: { call }, host: { folder }, policies: { release() {} }, clock: new VirtualClock(0), signal };
}

test("a pod's sync, release and removal take turns, and another pod does not wait for them", async () => {
  const steps = [];
  const runtime = new CriRuntime(
    contextOf(async (name) => {
      steps.push(name);
      await setImmediate();
      return { items: [], containers: [] };
    }),
  );
  const pod = podOf("one");
  const failedSync = runtime.exclusively(pod, async () => {
    await runtime.exclusively(podOf("other"), async () => steps.push("other"));
    await setImmediate();
    steps.push("sync");
    throw new Error("failed");
  });
  await Promise.all([
    expect(failedSync).rejects.toThrow("failed"),
    runtime.removePod(pod),
    runtime.exclusively(pod, async () => steps.push("next sync")),
    runtime.releasePod(pod),
  ]);
  expect(steps).toEqual(["other", "sync", "ListContainers", "ListPodSandbox", "next sync", "ListPodSandbox"]);
});

async function measure(context, pod) {
  const { folder } = context.host;
  return measurePods(context, { nodefs: folder, imagefs: folder }, [pod]);
}

test("a pod whose volumes go while they are measured uses nothing", async () => {
  const context = contextOf(async () => ({ stats: [] }));
  const volumes = join(podFolderOf(context.host.folder, "one"), "volumes");
  mkdirSync(join(volumes, "work"), { recursive: true });
  const { runProgram } = programs;
  const du = vi.spyOn(programs, "runProgram").mockImplementation((...args) => {
    rmSync(volumes, { recursive: true });
    return runProgram(...args);
  });
  onTestFinished(() => du.mockRestore());
  expect((await measure(context, podOf("one")))[0].volumes).toEqual(new Map());
  expect(du).toHaveBeenCalledOnce();
});

test("statistics are asked for again when a container goes while the runtime lists them", async () => {
  const attributes = { labels: { "io.kubernetes.pod.uid": "one" }, metadata: { name: "app" } };
  const call = vi
    .fn()
    .mockRejectedValueOnce(new GrpcError("NOT_FOUND", "failed to get usage nano cores"))
    .mockResolvedValue({ stats: [{ attributes, writableLayer: { usedBytes: { value: 7 } } }] });
  expect((await measure(contextOf(call), podOf("one")))[0].containers).toEqual(new Map([["app", 7]]));
});

test("a failed pull stays in the status while the next attempt is under way", async () => {
  const runtime = {
    inspect: async () => ({ sandbox: { ip: "10.42.0.2" }, containers: new Map() }),
    ensureImage: vi.fn().mockRejectedValueOnce(new Error("denied")).mockResolvedValue("pulling"),
  };
  const syncState = {};
  const reasonAt = async (nowMs) =>
    (await new PodSync({ runtime }, podOf("one"), syncState, nowMs).run()).waiting.get("app")?.reason;
  expect([await reasonAt(0), await reasonAt(60_000)]).toEqual(["ErrImagePull", "ImagePullBackOff"]);
  expect(runtime.ensureImage).toHaveBeenCalledTimes(2);
});
