import { Resolver } from "node:dns/promises";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import dns from "dns-packet";
import { expect, onTestFinished, test } from "vitest";
import { dnsConfigOf, parseResolvConf } from "./pod-names.ts";
import { serveDns } from "./server.ts";

/** A view of a headless Service with `count` endpoints on a real node, and one on a simulated node. */
function viewOf(count) {
  const endpoints = Array.from({ length: count }, (_, at) => ({
    addresses: [`10.42.0.${at + 2}`],
    hostname: `db-${at}`,
    nodeName: "real",
  }));
  endpoints.push(
    { addresses: ["10.244.0.1"], nodeName: "node-0" },
    { addresses: ["10.42.0.250"], conditions: { ready: false } },
  );
  const objects = {
    db: { metadata: { name: "db", namespace: "a" }, spec: { clusterIP: "None", ports: [{ name: "sql", port: 1 }] } },
    real: { metadata: {} },
    "node-0": { metadata: { labels: { "sim.wherry/node": "true" } } },
  };
  const metadata = { namespace: "a", labels: { "kubernetes.io/service-name": "db" } };
  const slice = { metadata, endpoints, ports: [{ name: "sql", port: 5432 }] };
  const web = { metadata: { name: "web", namespace: "a" }, spec: { clusterIP: "10.96.0.7" } };
  return {
    get: (_resource, { name }) => objects[name],
    select: () => [slice],
    lookup: ({ plural }, index, value) =>
      [plural === "services" ? web : slice].filter((each) => index.valuesOf(each).includes(value)),
  };
}

async function serve(view) {
  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  return serveDns({ view, host: "127.0.0.1", upstreams: [], signal: stopping.signal });
}

test("a headless Service has the addresses of its ready, real endpoints", async () => {
  const resolver = new Resolver({ tries: 1 });
  resolver.setServers([`127.0.0.1:${(await serve(viewOf(2))).udp}`]);
  expect(await resolver.resolve4("DB.a.svc.cluster.local")).toEqual(["10.42.0.2", "10.42.0.3"]);
  expect(await resolver.resolve4("10-42-0-9.a.pod.cluster.local")).toEqual(["10.42.0.9"]);
  await expect(resolver.resolve6("db.a.svc.cluster.local")).rejects.toMatchObject({ code: "ENODATA" });
  await expect(resolver.resolve4("outside.test")).rejects.toMatchObject({ code: "ESERVFAIL" });
});

test("addresses have reverse records, and a Service's own name has the locations of its ports", async () => {
  const resolver = new Resolver({ tries: 1 });
  resolver.setServers([`127.0.0.1:${(await serve(viewOf(1))).udp}`]);
  expect(await resolver.resolvePtr("7.0.96.10.in-addr.arpa")).toEqual(["web.a.svc.cluster.local"]);
  expect(await resolver.resolvePtr("2.0.42.10.in-addr.arpa")).toEqual(["db-0.db.a.svc.cluster.local"]);
  await expect(resolver.resolvePtr("1.2.0.192.in-addr.arpa")).rejects.toMatchObject({ code: "ESERVFAIL" });
  expect(await resolver.resolveSrv("db.a.svc.cluster.local")).toMatchObject([
    { name: "db-0.db.a.svc.cluster.local", port: 5432 },
  ]);
});

test("TCP carries an answer that is too long for UDP", async () => {
  const query = dns.streamEncode({ type: "query", questions: [{ type: "A", name: "db.a.svc.cluster.local" }] });
  const socket = connect((await serve(viewOf(50))).tcp, "127.0.0.1").end(query);
  expect(dns.streamDecode(await buffer(socket)).answers).toHaveLength(50);
});

test.for([
  [{ dnsPolicy: "ClusterFirst", dnsConfig: { options: [{ name: "ndots", value: "2" }] } }, ["10.96.0.10"], ["ndots:2"]],
  [{ dnsPolicy: "Default" }, ["10.96.0.10"], ["edns0"]],
  [{ dnsPolicy: "ClusterFirst", hostNetwork: true }, ["127.0.0.53"], ["edns0"]],
  [{ dnsPolicy: "None", dnsConfig: { nameservers: ["192.0.2.1"] } }, ["192.0.2.1"], []],
])("a pod with %j asks %j", ([spec, servers, options]) => {
  const host = parseResolvConf("nameserver 127.0.0.53 # a stub\noptions edns0\n");
  expect(dnsConfigOf({ metadata: { namespace: "a" }, spec }, { clusterIp: "10.96.0.10", host })).toMatchObject({
    servers,
    options,
  });
});
