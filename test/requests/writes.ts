// Creating, updating and deleting: options, preconditions, dry runs and the forms of a body.
import { configMap, jsonPatch, merge, objectOf, pod, strategic, typed } from "./support.ts";

async function creating({ ask, core }) {
  const maps = `${core}/configmaps`;
  const post = (title, body, query = "", headers = {}) => ask(`create ${title}`, "POST", maps + query, body, headers);
  await post("plain", configMap("a", { data: { a: "1" } }));
  await post("again", configMap("a"));
  await post("again, dry", configMap("a"), "?dryRun=All");
  await post("no name", configMap(undefined));
  await post("generated", configMap(undefined, { metadata: { generateName: "gen-" } }), "?dryRun=All");
  await post("both names", configMap("a", { metadata: { generateName: "gen-" } }));
  await post("a version", configMap("b", { metadata: { resourceVersion: "5" } }));
  await post("a version, dry", configMap("b", { metadata: { resourceVersion: "5" } }), "?dryRun=All");
  const metadata = { uid: "x", generation: 7, selfLink: "/x", deletionTimestamp: "2020-01-01T00:00:00Z" };
  await post("the server's fields", configMap("c", { metadata }));
  await post("another namespace", configMap("d", { metadata: { namespace: "default" } }));
  await post("no type", { metadata: { name: "e" } });
  await post("another kind", objectOf("v1", "Secret")("f"));
  await post("another group", objectOf("apps/v1", "ConfigMap")("f"));
  for (const body of ["", "null", "[]", "{", "{}"]) await post(`the body ${body}`, body);
  for (const query of ["dryRun=", "dryRun=x", "fieldValidation=x", "fieldManager=", "timeout=x", "force=true"]) {
    await post(query, configMap("a"), `?${query}`);
  }
  for (const type of ["xml", "x-www-form-urlencoded", "json; charset=utf-8", "cbor"]) {
    await post(type, configMap("a"), "", typed(type));
  }
  const yaml = "metadata:\n  name: y\ndata:\n  a: b\n  a: c\nother: 1\n".replace("y\n", "yy\n");
  for (const level of ["Strict", "Warn", "Ignore"]) {
    await post(`YAML ${level}`, yaml, `?dryRun=All&fieldValidation=${level}`, typed("yaml"));
  }
  for (const count of [3, 30]) {
    const unknown = Array.from({ length: count }, (_, index) => [`${index + 10}`.padEnd(1_200, "x"), 1]);
    await post(`${count} long warnings`, configMap("w", Object.fromEntries(unknown)), "?dryRun=All");
  }
  await ask("create in no namespace", "POST", "/api/v1/namespaces/a-none/configmaps", configMap("a"));
  await ask("create in all namespaces", "POST", "/api/v1/configmaps", configMap("a"));
  await ask("create at a name", "POST", `${maps}/z`, configMap("z"));
}

async function updating({ ask, core, group }) {
  const a = `${core}/configmaps/a`;
  const put = (title, body, query = "") => ask(`update ${title}`, "PUT", a + query, body);
  const live = await put("with no version", configMap("a", { data: { a: "2" } }));
  await put("to the same", live);
  await put("dry", { ...live, data: { a: "3" } }, "?dryRun=All");
  await put("another name", configMap("b"));
  await put("no name", configMap(undefined));
  const changes = {
    resourceVersion: "1",
    uid: "x",
    generation: 5,
    creationTimestamp: "2020-01-01T00:00:00Z",
    deletionTimestamp: "2020-01-01T00:00:00Z",
    deletionGracePeriodSeconds: 3,
    generateName: "x",
    namespace: "default",
    name: "other",
  };
  for (const [key, value] of Object.entries(changes)) {
    await put(key, { ...live, metadata: { ...live.metadata, [key]: value } }, "?dryRun=All");
    await ask(`patch ${key}`, "PATCH", `${a}?dryRun=All`, { metadata: { [key]: value } }, merge);
    await ask(`patch away ${key}`, "PATCH", `${a}?dryRun=All`, { metadata: { [key]: null } }, merge);
  }
  for (const [name, type] of Object.entries({ merge, strategic, jsonPatch })) {
    for (const body of ["", "null", "[]", "{}", '{"kind":"Secret"}', '{"other":1}', '{"data":{"a":1}}']) {
      await ask(`${name} ${body}`, "PATCH", `${a}?dryRun=All`, body, type);
    }
  }
  await ask("patch as JSON", "PATCH", a, {});
  await ask("patch what is missing", "PATCH", `${a}x`, {}, merge);
  const missing = {
    [`${core}/configmaps`]: {},
    [`${core}/endpoints`]: {},
    [`${core}/limitranges`]: {},
    [`${core}/serviceaccounts`]: {},
    [`${core}/services`]: { spec: { type: "ExternalName", externalName: "example.com" } },
    [`${core}/events`]: { involvedObject: { namespace: core.split("/").at(-1) } },
    [`${group("coordination.k8s.io")}/leases`]: {},
    [`${group("rbac.authorization.k8s.io")}/roles`]: {},
    [`${group("rbac.authorization.k8s.io")}/rolebindings`]: { roleRef: { kind: "Role", name: "x" } },
  };
  for (const [path, rest] of Object.entries(missing)) {
    for (const extra of [{ uid: "x" }, { resourceVersion: "5" }, {}]) {
      const body = { ...rest, metadata: { name: "new", ...extra } };
      await ask(`update missing ${path} ${Object.keys(extra)}`, "PUT", `${path}/new?dryRun=All`, body);
    }
  }
}

async function deleting({ ask, send, core, group }) {
  const maps = `${core}/configmaps`;
  const options = [
    { preconditions: { uid: "x" } },
    { preconditions: { resourceVersion: "1" } },
    { preconditions: { uid: "" } },
    { propagationPolicy: "x" },
    { propagationPolicy: "" },
    { propagationPolicy: "Orphan" },
    { propagationPolicy: "Foreground" },
    { propagationPolicy: "Orphan", orphanDependents: true },
    { orphanDependents: false },
    { orphanDependents: true },
    { gracePeriodSeconds: 9 },
    { gracePeriodSeconds: "x" },
    { kind: "Pod", apiVersion: "v1" },
    { kind: "DeleteOptions", apiVersion: "meta.k8s.io/v1" },
    { ignoreStoreReadErrorWithClusterBreakingPotential: true },
    { dryRun: ["x"] },
  ];
  for (const each of options) {
    await ask(`delete ${JSON.stringify(each)}`, "DELETE", `${maps}/a`, { dryRun: ["All"], ...each });
  }
  await send("POST", maps, configMap("held", { metadata: { finalizers: ["a.b/c"], labels: { x: "y" } } }));
  await ask("delete held", "DELETE", `${maps}/held`);
  await ask("delete held again", "DELETE", `${maps}/held`, { orphanDependents: false });
  await ask("create over held", "POST", maps, configMap("held"));
  await ask("add a finalizer", "PATCH", `${maps}/held`, { metadata: { finalizers: ["a.b/d"] } }, merge);
  await ask("undelete", "PATCH", `${maps}/held`, { metadata: { deletionTimestamp: null } }, merge);
  for (const query of ["labelSelector=x", "fieldSelector=metadata.name=c", "labelSelector=!!", "limit=1&dryRun=All"]) {
    await ask(`delete all ${query}`, "DELETE", `${maps}?${query}`);
  }
  await ask("delete all, with a precondition", "DELETE", `${maps}?labelSelector=x`, { preconditions: { uid: "x" } });
  await ask("release", "PATCH", `${maps}/held`, { metadata: { finalizers: null } }, merge);
  await ask("delete missing", "DELETE", `${maps}/held`);
  await ask("delete all namespaces", "DELETE", "/api/v1/namespaces?dryRun=All&labelSelector=a-none");
  await ask("delete default", "DELETE", "/api/v1/namespaces/default?dryRun=All");

  const pods = `${core}/pods`;
  await send("POST", pods, pod("free"));
  await ask("delete an unbound pod, dry", "DELETE", `${pods}/free?dryRun=All`);
  await ask("delete an unbound pod", "DELETE", `${pods}/free`);
  await send("POST", pods, pod("bound", { nodeName: "a-none" }));
  for (const query of ["dryRun=All", "gracePeriodSeconds=99", "", "gracePeriodSeconds=200", "gracePeriodSeconds=50"]) {
    await ask(`delete a bound pod ${query}`, "DELETE", `${pods}/bound?${query}`);
  }
  await ask("delete a bound pod at once", "DELETE", `${pods}/bound?gracePeriodSeconds=0`);
  const others = {
    [`${core}/serviceaccounts`]: {},
    [`${core}/secrets`]: {},
    [`${core}/limitranges`]: {},
    [`${core}/services`]: { spec: { type: "ExternalName", externalName: "example.com" } },
    [`${group("coordination.k8s.io")}/leases`]: {},
    [`${group("rbac.authorization.k8s.io")}/roles`]: {},
  };
  for (const [path, rest] of Object.entries(others)) {
    await send("POST", path, { metadata: { name: "gone" }, ...rest });
    await ask(`delete from ${path}`, "DELETE", `${path}/gone`);
  }
}

export const topics = [creating, updating, deleting];
