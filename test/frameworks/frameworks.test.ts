// A kopf operator and a fabric8 client under `wherry run`, with no network. It needs python3, java and mvn.
// Both print the same on the reference, but for the log and the command, which its nodes do not have.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/folders.ts";
import { start, wherryPath } from "../support/processes.ts";
import { toolsFolder } from "../support/reference.ts";

const here = (path) => join(import.meta.dirname, path);
const cache = resolve("node_modules/.cache/wherry/frameworks");

async function linesOf(command, ...folders) {
  // fabric8 would send even a request to loopback through a proxy that the environment names.
  const env = { PATH: [...folders, toolsFolder(), process.env.PATH].join(delimiter), NO_PROXY: "127.0.0.1" };
  const words = [process.execPath, wherryPath, "run", "--", ...command];
  const { code, stdout, stderr } = await start(resolve("test/go/isolated"), words, { env, cwd: scratchFolder() }).ended;
  expect(code, stdout + stderr).toBe(0);
  return stdout.trim().split("\n");
}

test("a kopf operator admits, creates, scales and finalizes", async () => {
  const bin = join(cache, "kopf/bin");
  execFileSync("python3", ["-m", "venv", join(cache, "kopf")]);
  execFileSync(join(bin, "pip"), ["install", "--quiet", "--requirement", here("kopf/requirements.txt")]);
  expect(await linesOf([here("kopf/play")], bin)).toEqual([
    "website.example.com/shop created",
    "attempts 2, finalizer kopf.zalando.org/KopfFinalizerMarker",
    "denied the request: five at most",
    "website.example.com/shop patched",
    "Handler 'created' failed temporarily: not yet",
    "Handler 'created' succeeded.",
    'website.example.com "shop" deleted from default namespace',
    "configmap/shop-archive",
  ]);
});

test("a fabric8 client applies, waits, informs, elects a leader and runs a command", async () => {
  const listing = join(scratchFolder(), "classpath");
  const goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
  execFileSync("mvn", [
    "--quiet",
    "--batch-mode",
    "--file",
    here("fabric8/pom.xml"),
    goal,
    `-Dmdep.outputFile=${listing}`,
  ]);
  const classpath = readFileSync(listing, "utf8");
  expect(await linesOf(["java", "-cp", classpath, here("fabric8/Tour.java"), here("websites.yaml")])).toEqual([
    "version 34",
    "ready 3",
    "page 2",
    "evicted true",
    "pods left 0",
    "stale update Conflict",
    "informer added",
    "informer updated {mode=edited}",
    "informer deleted",
    "website {replicas=1} {ready=1}",
    "leader me",
    "log started",
    "exec 2 not ready",
  ]);
});
