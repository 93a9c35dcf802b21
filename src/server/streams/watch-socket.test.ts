// The codes, messages and subprotocols are the reference's.
import { on, once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { startServed } from "../../../test/support/served.ts";

const maps = "/api/v1/namespaces/default/configmaps";

async function start() {
  const cluster = await startServed({ nodes: 0, controllers: ["none"] });
  const { clusters, users } = JSON.parse(cluster.kubeconfig);
  const [ca, cert, key] = [
    clusters[0].cluster["certificate-authority-data"],
    users[0].user["client-certificate-data"],
    users[0].user["client-key-data"],
  ].map(atob);
  function watch(query = "", { protocols = [], ...options } = {}) {
    const url = `${cluster.url.replace("https", "wss")}${maps}?watch=1&${query}`;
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
