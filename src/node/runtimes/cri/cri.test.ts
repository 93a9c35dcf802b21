import { expect, test } from "vitest";
import { decode, encode } from "./codec.ts";
import { loginsFor } from "./images.ts";
import { LogParser } from "./logs.ts";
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

test("a log's pieces are joined by stream, even inside a character, and an unfinished line is kept", () => {
  const at = "2026-01-01T00:00:00.123456789Z";
  const log = Buffer.from(
    `${at} stdout P caf\xc3\n${at} stderr F \n${at} stdout F \xa9\n${at} stdout P end\n`,
    "latin1",
  );
  const parser = new LogParser();
  const atMs = Date.parse("2026-01-01T00:00:00.123Z");
  expect([...log].flatMap((byte) => parser.push(Buffer.of(byte)))).toEqual([
    { atMs, text: "" },
    { atMs, text: "café" },
  ]);
  expect(parser.end()).toEqual([{ atMs, text: "end", isUnfinished: true }]);
});

test.for([
  ["nginx", ["https://index.docker.io/v1/"]],
  ["eu.images.test/team/app:1", ["eu.images.test/team", "*.images.test"]],
  ["images.test/team/app", []],
  ["eu.images.test.other.test/app", []],
])("the logins for %s are %j", ([image, expected]) => {
  const keys = ["https://index.docker.io/v1/", "*.images.test", "eu.images.test/team"];
  const config = { auths: Object.fromEntries(keys.map((key) => [key, { username: key }])) };
  const secrets = [{ data: { ".dockerconfigjson": btoa(JSON.stringify(config)) } }, { data: { other: "" } }];
  expect(loginsFor(image, secrets).map(({ username }) => username)).toEqual(expected);
});

test("every setting that cannot be honoured is named", () => {
  const sysctls = [{ name: "net.ipv4.tcp_syncookies" }, { name: "kernel.msgmax" }];
  const spec = {
    hostUsers: false,
    securityContext: { seLinuxOptions: {}, sysctls },
    volumes: [
      { name: "a", emptyDir: {} },
      { name: "b", nfs: {} },
    ],
    containers: [{ name: "app", securityContext: { seLinuxOptions: { type: "t" } } }],
  };
  expect(unsupportedInPod({ spec })).toEqual([
    "spec.hostUsers",
    "sysctl kernel.msgmax",
    "spec.volumes{b}.nfs",
    "securityContext.seLinuxOptions of container app",
  ]);
});
