import { request } from "node:https";

/** Sends HTTP/1.1 requests as the administrator of a kubeconfig that Wherry wrote, or with `token` as someone else. */
export function callerOf(kubeconfig) {
  const { clusters, users } = JSON.parse(kubeconfig);
  const { cluster } = clusters[0];
  const { user } = users[0];
  const admin = { cert: atob(user["client-certificate-data"]), key: atob(user["client-key-data"]) };

  function open(
    method,
    path,
    { body = undefined, type = "application/json", token = undefined, tls = admin, headers = {} } = {},
  ) {
    const identity = token === undefined ? tls : {};
    const allHeaders = { "content-type": type, ...(token && { authorization: `Bearer ${token}` }), ...headers };
    return new Promise((resolve, reject) => {
      request(
        cluster.server + path,
        { method, headers: allHeaders, ca: atob(cluster["certificate-authority-data"]), ...identity },
        resolve,
      )
        .on("error", reject)
        .end(typeof body === "object" ? JSON.stringify(body) : body);
    });
  }

  async function call(method, path, options = {}) {
    const response = await open(method, path, options);
    const text = Buffer.concat(await response.toArray()).toString();
    const isJson = response.headers["content-type"]?.startsWith("application/json") && !path.includes("watch=");
    return { code: response.statusCode, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }
  return { open, call };
}
