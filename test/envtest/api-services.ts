// Which changes to local APIServices the API server undoes, and which it leaves.
import { merge } from "../requests/support.ts";

const API_SERVICES = "/apis/apiregistration.k8s.io/v1/apiservices";
const MANAGED = "kube-aggregator.kubernetes.io/automanaged";
const lowPriority = { spec: { versionPriority: 3 } };
const summary = ({ metadata, spec }) => [metadata.labels, spec];

export async function managedApiServices({ ask, send, install, until, settle }) {
  const path = `${API_SERVICES}/v1.example.com`;
  await install("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    metadata: { name: "stars.example.com" },
    spec: {
      group: "example.com",
      scope: "Cluster",
      names: { plural: "stars", kind: "Star" },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
    },
  });
  await until(path, ({ spec }) => spec);
  async function askAfter(title, method, body, versionPriority = 100) {
    await send(method, path, body, body && merge);
    await until(path, ({ spec }) => spec?.versionPriority === versionPriority);
    await settle();
    await ask(title, "GET", path, undefined, {}, summary);
  }
  await askAfter("a definition's, once changed", "PATCH", lowPriority);
  await askAfter("a definition's, once deleted", "DELETE");
  await askAfter("a definition's, without its label", "PATCH", { metadata: { labels: null }, ...lowPriority }, 3);

  for (const label of ["true", "onstart"]) {
    const group = `${label}.example.com`;
    const metadata = { name: `v1.${group}`, labels: { [MANAGED]: label } };
    const spec = { group, version: "v1", groupPriorityMinimum: 1, versionPriority: 1 };
    await send("POST", API_SERVICES, { metadata, spec });
    if (label === "true") await until(`${API_SERVICES}/${metadata.name}`, ({ code }) => code === 404);
    await settle();
    await ask(`a user's, labelled ${label}`, "GET", `${API_SERVICES}/${metadata.name}`, undefined, {}, summary);
  }
}

export async function builtInApiServices({ ask, send, settle, group }) {
  await send("PATCH", `${API_SERVICES}/v1.batch`, lowPriority, merge);
  for (const name of ["v1.apps", "v2.autoscaling"]) await send("DELETE", `${API_SERVICES}/${name}`);
  await settle();
  for (const name of ["v1.batch", "v1.apps"]) await ask(name, "GET", `${API_SERVICES}/${name}`, undefined, {}, summary);

  const changed = ["apps", "autoscaling"];
  const older = ({ groups }) => groups.filter(({ name }) => changed.includes(name));
  await ask("the older list of groups", "GET", "/apis", undefined, {}, older);
  for (const name of changed) await ask(`the group ${name}`, "GET", `/apis/${name}`);
  const aggregated = { accept: "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList" };
  await ask("aggregated discovery", "GET", "/apis", undefined, aggregated, ({ items }) =>
    changed.map((name) => items.find(({ metadata }) => metadata.name === name).versions.map(({ version }) => version)),
  );
  await ask("Deployments", "GET", `${group("apps")}/deployments`);
}
