// The same pipeline for custom resources, and for the kinds with rules of their own about deletion.
import { apply, as, jsonPatch, merge, objectOf, pod, strategic } from "./support.ts";

async function boats({ ask, send, install, until, settle, group, namespace }) {
  const name = `${namespace}.example.com`;
  const count = { type: "object", properties: { count: { type: "integer" }, note: { type: "string" } } };
  const version = {
    name: "v1",
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { type: "object", properties: { spec: count, status: count } } },
    subresources: { status: {}, scale: { specReplicasPath: ".spec.count", statusReplicasPath: ".status.count" } },
  };
  const spec = { group: name, scope: "Namespaced", names: { kind: "Boat", plural: "boats" }, versions: [version] };
  await install("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    metadata: { name: `boats.${name}` },
    spec,
  });
  const all = `${group(name)}/boats`;
  const boat = objectOf(`${name}/v1`, "Boat");
  const scale = objectOf("autoscaling/v1", "Scale");
  await until(all, ({ items }) => items);
  await settle();
  const one = `${all}/b`;
  const dry = "?dryRun=All&fieldManager=two";
  await ask(
    "apply",
    "PATCH",
    `${one}?fieldManager=one`,
    boat("b", { spec: { count: 2 }, status: { count: 1 } }),
    apply,
  );
  await ask("create", "POST", all, boat("bare", { status: { count: 1 } }));
  await ask("create with no type", "POST", all, { metadata: { name: "x" } });
  await ask("create with no version", "POST", all, { kind: "Boat", metadata: { name: "x" } });
  await ask("update with no version", "PUT", one, boat("b"));
  await ask("update missing", "PUT", `${all}/none`, boat("none", { metadata: { resourceVersion: "1" } }));
  await ask("strategic", "PATCH", one, {}, strategic);
  await ask("reset", "PATCH", one + dry, { metadata: { managedFields: [] } }, merge);
  await ask("a failed test", "PATCH", one, [{ op: "test", path: "/spec/count", value: 9 }], jsonPatch);
  const mixed = { metadata: { labels: { a: "b" } }, spec: { note: "n" }, status: { note: "n" } };
  await ask("apply status", "PATCH", `${one}/status${dry}`, boat("b", mixed), apply);
  await ask("patch status", "PATCH", `${one}/status${dry}`, mixed, merge);
  await ask("patch the rest", "PATCH", one + dry, mixed, merge);
  await ask("get scale", "GET", `${one}/scale`);
  await ask("get scale as a table", "GET", `${one}/scale`, undefined, as("Table"));
  await ask("get the scale of no count", "GET", `${all}/bare/scale`);
  await ask("patch the scale of no count", "PATCH", `${all}/bare/scale`, { spec: { replicas: 1 } }, merge);
  await ask("scaled from no count", "GET", `${all}/bare`);
  await ask("apply scale", "PATCH", `${one}/scale${dry}&force=true`, scale("b", { spec: { replicas: 3 } }), apply);
  await ask("strategic scale", "PATCH", `${one}/scale${dry}`, { spec: { replicas: 3 } }, strategic);
  for (const replicas of [-1, 3, 0]) {
    await ask(`scale to ${replicas}`, "PUT", `${one}/scale`, scale("b", { spec: { replicas } }));
    await ask(`scaled to ${replicas}`, "GET", one);
  }
  await ask("list", "GET", `${all}?limit=1`);
  await ask("list none", "GET", `${all}?labelSelector=none`);
  await ask("list by an unknown field", "GET", `${all}?fieldSelector=spec.count=1`);
  await ask("table", "GET", one, undefined, as("Table"));
  await ask("protobuf", "GET", one, undefined, { accept: "application/vnd.kubernetes.protobuf" });
  for (const path of [`${group(name)}/ships`, `/apis/${name}/v2`]) await ask(`get ${path}`, "GET", path);
  await ask("delete", "DELETE", one);
  await send("PATCH", `${all}/bare`, { metadata: { finalizers: ["a.b/c"] } }, merge);
  await ask("delete all", "DELETE", all);
  await ask("release", "PATCH", `${all}/bare`, { metadata: { finalizers: [] } }, merge);
}

async function ending({ ask, send, settle, core }) {
  await send("POST", `${core}/pods`, pod("p"));
  const eviction = (rest) => objectOf("policy/v1", "Eviction")("p", rest);
  await ask("evict another name", "POST", `${core}/pods/q/eviction`, eviction());
  await ask(
    "evict with a wrong uid",
    "POST",
    `${core}/pods/p/eviction`,
    eviction({ deleteOptions: { preconditions: { uid: "x" } } }),
  );
  await ask("evict, dry", "POST", `${core}/pods/p/eviction?dryRun=All`, eviction());
  await ask("evict", "POST", `${core}/pods/p/eviction`, eviction());
  await ask("evict again", "POST", `${core}/pods/p/eviction`, eviction());

  await send("POST", `${core}/configmaps`, { metadata: { name: "held", finalizers: ["a.b/c"] } });
  await ask("patch a namespace's finalizers", "PATCH", core, { spec: { finalizers: [] } }, merge);
  await ask("delete a namespace with a wrong uid", "DELETE", core, { preconditions: { uid: "x" } });
  await ask("delete a namespace", "DELETE", core);
  await settle();
  await ask("delete a namespace again", "DELETE", core, undefined, {}, ({ status }) => status.phase);
  await ask("create in it", "POST", `${core}/configmaps`, { metadata: { name: "late" } });
  await ask(
    "apply in it",
    "PATCH",
    `${core}/configmaps/late?fieldManager=m`,
    objectOf("v1", "ConfigMap")("late"),
    apply,
  );
  await send("PATCH", `${core}/configmaps/held`, { metadata: { finalizers: null } }, merge);
}

export const topics = [boats, ending];
