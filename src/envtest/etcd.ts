// Stands in for etcd. It holds no data: it answers health checks, and lends its data folder to kube-apiserver.
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { resolve } from "node:path";
import { LEASE_PATH, lendFolder } from "./data-folder-lease.ts";
import { etcdFlags } from "./etcd-flags.ts";
import { parseFlags } from "./flags.ts";
import { runStandIn } from "./stand-in.ts";

runStandIn("etcd", async (args) => {
  const flags = parseFlags(etcdFlags, args);
  const folder = resolve(flags["data-dir"]);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const lend = lendFolder(folder);
  const answer: RequestListener = ({ url = "" }, response) => {
    const [path] = url.split("?");
    if (path === LEASE_PATH) lend(response);
    else if (path === "/health")
      response.writeHead(200, { "content-type": "application/json" }).end('{"health":"true"}');
    else response.writeHead(404).end("Wherry's etcd serves only /health\n");
  };
  for (const { hostname, port } of flags["listen-client-urls"]) {
    await once(createServer(answer).listen(Number(port || 80), hostname.replace(/^\[|\]$/g, "")), "listening");
  }
});
