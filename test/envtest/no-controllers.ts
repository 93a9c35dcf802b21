// What the API server does by itself, and what it leaves undone, when no controller runs.
import { configMap, merge } from "../requests/support.ts";

const RBAC = "rbac.authorization.k8s.io";
const API_SERVICES = "/apis/apiregistration.k8s.io/v1/apiservices";
const nothing = () => null;

export async function aggregatedRoles({ ask, send, settle, core, group }) {
  const summary = ({ rules, metadata }) => [rules, metadata.managedFields.map(({ manager }) => manager)];
  for (const name of ["view", "edit", "admin"]) {
    await ask(name, "GET", `/apis/${RBAC}/v1/clusterroles/${name}`, undefined, {}, summary);
    const binding = { roleRef: { kind: "ClusterRole", name }, subjects: [{ kind: "User", name: "ann" }] };
    await send("POST", `${group(RBAC)}/rolebindings`, { metadata: { name }, ...binding });
  }
  await settle();
  await ask("pods, for a holder of those", "GET", `${core}/pods`, undefined, { "impersonate-user": "ann" }, nothing);
}

export async function quotaAsWritten({ ask, send, settle, core }) {
  const hard = { configmaps: "1" };
  await send("POST", `${core}/configmaps`, configMap("uncounted"));
  await send("POST", `${core}/resourcequotas`, { metadata: { name: "a" }, spec: { hard } });
  await send("PATCH", `${core}/resourcequotas/a/status`, { status: { hard, used: { configmaps: "0" } } }, merge);
  await settle();
  for (const name of ["first", "second"]) {
    await ask(`the ${name} under a quota`, "POST", `${core}/configmaps`, configMap(name), {}, nothing);
    await settle();
  }
}

export async function unavailableApis({ ask, send, until, settle, namespace, core }) {
  const name = "v1.far.example.com";
  const service = { namespace, name: "far" };
  const spec = { group: "far.example.com", version: "v1", service, groupPriorityMinimum: 1, versionPriority: 1 };
  await send("POST", API_SERVICES, { metadata: { name }, spec });
  await until(`${API_SERVICES}/${name}`, ({ status }) => status.conditions);
  const aggregated = { accept: "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList" };
  for (let turn = 0; turn < 4; turn++) await settle();
  await ask("aggregated discovery", "GET", "/apis", undefined, aggregated, ({ items }) => items.at(-1));
  await ask("the last group", "GET", "/apis", undefined, {}, ({ groups }) => groups.at(-1));
  for (const path of ["", "/v1", "/v1/stars", "/v2"]) await ask(`far${path}`, "GET", `/apis/far.example.com${path}`);

  await send("POST", `${core}/services`, {
    metadata: { name: "far" },
    spec: { type: "ExternalName", externalName: "localhost" },
  });
  await until(`${API_SERVICES}/${name}`, ({ status }) => status.conditions[0].reason !== "ServiceNotFound");
  const verdict = ({ status }) => status.conditions.map(({ status, reason }) => [status, reason]);
  await ask("a Service that gives no answer", "GET", `${API_SERVICES}/${name}`, undefined, {}, verdict);
  await send("DELETE", `${API_SERVICES}/${name}`);
}

export async function ownService({ ask, send, until, settle }) {
  const path = "/api/v1/namespaces/default/services/kubernetes";
  await until(path, ({ spec }) => spec);
  await send("DELETE", path);
  await until(path, ({ spec }) => spec);
  // It has just been made, so upstream's next check is ten seconds away.
  await send("DELETE", path);
  await settle();
  await ask("the Service, just after it is deleted", "GET", path);
  await until(path, ({ spec }) => spec);
  await ask("the Service, once deleted", "GET", path, undefined, {}, ({ metadata, spec }) => [
    metadata.labels,
    spec.clusterIP,
  ]);
}
