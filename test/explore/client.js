// The least that an operator needs of a Kubernetes client. It loads in a fraction of the time that a library takes.
import { readFileSync } from "node:fs";
import { request } from "node:https";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

const { clusters, users } = JSON.parse(readFileSync(process.env.KUBECONFIG, "utf8"));
const [{ cluster }] = clusters;
const [{ user }] = users;
const decoded = (text) => text && atob(text);
const options = {
  ca: decoded(cluster["certificate-authority-data"]),
  cert: decoded(user["client-certificate-data"]),
  key: decoded(user["client-key-data"]),
  headers: { "content-type": "application/json", ...(user.token && { authorization: `Bearer ${user.token}` }) },
};

const open = (method, path, body) =>
  new Promise((resolve, reject) => {
    request(cluster.server + path, { ...options, method }, resolve)
      .on("error", reject)
      .end(JSON.stringify(body));
  });

export async function call(method, path, body) {
  const response = await open(method, path, body);
  const reply = await json(response);
  if (response.statusCode >= 400) throw Object.assign(new Error(reply.message), { code: reply.code });
  return reply;
}

/** For `.catch()`. */
export const ignoring = (code) => (error) => {
  if (error.code !== code) throw error;
};

/** Lists and watches for ever. `onEvent` gets each event, and `onList` each list. */
export async function follow(path, onList, onEvent) {
  for (;;) {
    const { items, metadata } = await call("GET", path);
    onList(items);
    const events = await open("GET", `${path}?watch=true&resourceVersion=${metadata.resourceVersion}`);
    for await (const line of createInterface({ input: events })) {
      const event = JSON.parse(line);
      if (event.type !== "ERROR") onEvent(event);
    }
  }
}
