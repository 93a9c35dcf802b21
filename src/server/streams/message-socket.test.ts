// The codes, messages and subprotocols are the reference's.
import { on, once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { startServed } from "../../../test/support/served.ts";

const maps = "/api/v1/namespaces/default/configmaps";

async function start(options = { nodes: 0, controllers: ["none"] }) {
  const cluster = await startServed(options);
  const { clusters, users } = JSON.parse(cluster.kubeconfig);
  const [ca, cert, key] = [
    clusters[0].cluster["certificate-authority-data"],
    users[0].user["client-certificate-data"],
    users[0].user["client-key-data"],
  ].map(atob);
  function watch(query = "", { protocols = [], path = `${maps}?watch=1&${query}`, ...options } = {}) {
    const url = cluster.url.replace("https", "wss") + path;
    const socket = new WebSocket(url, protocols, { ca, cert, key, origin: cluster.url, ...options });
    onTestFinished(() => socket.on("error", () => {}).terminate());
    return socket;
  }
  return { ...cluster, watch, create: (name) => cluster.call("POST", maps, { body: { metadata: { name } } }) };
}

test("each event is a text message, and a watch whose client leaves is over", async () => {
  const { watch, create, call } = await start();
  await Promise.all(["a", "b"].map(create));
  const socket = watch("", { protocols: ["any"] });
  const messages = on(socket, "message");
  await once(socket, "open");
  await create("c");
  for (const name of ["a", "b", "c"]) {
    const [bytes, isBinary] = (await messages.next()).value;
    expect([JSON.parse(bytes), isBinary]).toMatchObject([{ type: "ADDED", object: { metadata: { name } } }, false]);
  }
  expect(socket.protocol).toBe("any");
  const openWatches = async () =>
    /^apiserver_longrunning_requests\{.*"configmaps".*\} (\d+)$/m.exec((await call("GET", "/metrics")).text)[1];
  expect(await openWatches()).toBe("1");
  socket.close();
  await expect.poll(openWatches, { timeout: 30_000 }).toBe("0");
});

test("a protobuf event is a binary message with no length, and a timeout closes normally", async () => {
  const { watch, create } = await start();
  await create("a");
  const socket = watch("timeoutSeconds=1", { headers: { accept: "application/vnd.kubernetes.protobuf" } });
  const [[bytes, isBinary], [code]] = await Promise.all([once(socket, "message"), once(socket, "close")]);
  expect([bytes.toString("latin1", 0, 7), isBinary, code]).toEqual(["\n\x05ADDED", true, 1000]);
});

test.for([
  [403, "", { origin: undefined }],
  [400, "", { protocols: ["a", "b"] }],
  [400, "labelSelector=%3D%3D", {}],
  [401, "", { cert: undefined, key: undefined, headers: { authorization: "Bearer wrong" } }],
])("a handshake is refused with %i (%#)", async ([code, query, options]) => {
  const [{ message }] = await once((await start()).watch(query, options), "error");
  expect(message).toBe(`Unexpected server response: ${code}`);
});

test.for([
  [[], ["", "one\n"]],
  [["binary.k8s.io"], ["", "one\n"]],
  [
    ["other", "base64.binary.k8s.io"],
    ["", btoa("one\n")],
  ],
])("a log with the subprotocols %j is the messages %j", async ([protocols, expected]) => {
  const { watch, call } = await start({ behaviors: [{ image: "app:1", logs: ["one"] }] });
  const pods = "/api/v1/namespaces/default/pods";
  await call("POST", pods, {
    body: { metadata: { name: "a" }, spec: { containers: [{ name: "a", image: "app:1" }] } },
  });
  await expect.poll(async () => (await call("GET", `${pods}/a/log`)).text, { timeout: 20_000 }).toBe("one\n");
  const messages = [];
  const socket = watch("", { protocols, path: `${pods}/a/log` }).on("message", (bytes) => messages.push(String(bytes)));
  await once(socket, "close");
  expect(messages).toEqual(expected);
});
