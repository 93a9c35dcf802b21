// NetworkPolicies between three pods in two namespaces.
import { expect } from "vitest";
import { eventually } from "./host.ts";
import { object, pod, service, staying, webServer, workspace } from "./workspace.ts";

const policy = (name, spec) => object("networking.k8s.io/v1", "NetworkPolicy", name, { spec });
const app = (name) => ({ podSelector: { matchLabels: { app: name } } });
const inNamespace = (name) => ({ namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } } });

/** `placements` has what puts the server on one node, and its clients on another. */
export async function enforcesPolicies(placements = { server: {}, clients: {} }) {
  const [shop, office] = await Promise.all([workspace("shop"), workspace("office")]);
  const server = webServer();
  server.command[2] = `httpd -p 8081 -h /bin; ${server.command[2]}`;
  const client = (name, script = "true") => pod(name, { ...placements.clients, containers: [staying(script)] });
  await shop.apply(
    pod("db", { ...placements.server, containers: [server] }),
    service("db", { ports: [{ port: 80, targetPort: 8080 }] }),
    client("api"),
  );
  await office.apply(client("desk"));
  await Promise.all([shop.ready("db", "api"), office.ready("desk")]);
  const db = (await shop.get("pod/db")).status.podIP;
  const dbService = (await shop.get("service/db")).spec.clusterIP;
  const probes = {
    db: `nc -w 1 ${db} 8080`,
    other: `nc -w 1 ${db} 8081`,
    service: `nc -w 1 ${dbService} 80`,
    dns: "timeout 2 nslookup -type=a db.shop.svc.cluster.local",
    kubernetes: "nc -w 1 10.96.0.1 443",
  };
  const script = Object.entries(probes).map(
    ([name, probe]) => `(${probe} </dev/null >/dev/null 2>&1 && echo ${name}) &`,
  );
  const reachedBy = async (space, name) =>
    (await space.shell(name, `${script.join(" ")} wait`)).split(/\s+/).sort().join(" ").trim();
  const settlesOn = (api, desk) =>
    eventually(async () =>
      expect(await Promise.all([reachedBy(shop, "api"), reachedBy(office, "desk")])).toEqual([api, desk]),
    );
  const all = "db dns kubernetes other service";
  await settlesOn(all, all);

  await shop.apply(
    policy("db", { ...app("db"), ingress: [{ from: [app("api"), app("desk")], ports: [{ port: "http" }] }] }),
  );
  await settlesOn("db dns kubernetes service", "dns kubernetes");
  // The node's probes and the pod itself still get through.
  expect(await reachedBy(shop, "db")).toBe(all);
  await shop.ready("db");

  const ports = [{ port: 8081, endPort: 8090 }];
  await shop.apply(
    policy("office", { ...app("db"), ingress: [{ from: [inNamespace("office")], ports }] }),
    policy("api", { ...app("api"), policyTypes: ["Egress"] }),
  );
  await settlesOn("", "dns kubernetes other");

  const dns = { ...inNamespace("kube-system"), podSelector: { matchLabels: { "k8s-app": "kube-dns" } } };
  const egress = [{ to: [dns], ports: [{ port: 53, protocol: "UDP" }] }, { ports: [{ port: "http" }] }];
  const allButDb = { to: [{ ipBlock: { cidr: "0.0.0.0/0", except: [`${db}/32`] } }] };
  await shop.apply(policy("api", { ...app("api"), policyTypes: ["Egress"], egress }));
  await office.apply(policy("all", { podSelector: {}, policyTypes: ["Egress"], egress: [allButDb] }));
  await settlesOn("db dns service", "dns kubernetes");

  // A new pod is isolated from its first instruction.
  await shop.apply(policy("late", { ...app("late"), policyTypes: ["Egress"] }));
  await shop.apply(client("late", `${probes.kubernetes} </dev/null; echo "result $?"`));
  await eventually(async () => expect(await shop.kubectl("logs late")).toContain("result"));
  expect(await shop.kubectl("logs late")).toContain("result 1");

  await Promise.all([shop, office].map(({ kubectl }) => kubectl("delete networkpolicies --all")));
  await settlesOn(all, all);
  expect(await shop.kubectl("get endpointslices -A -o name")).not.toContain("policy-peers");
}
