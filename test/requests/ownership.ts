// managedFields as whole requests leave them, and server-side apply at its edges.
import { apply, configMap, merge, objectOf, pod, template } from "./support.ts";

async function applying({ ask, core }) {
  const send = (title, body, query = "", name = "s") =>
    ask(`apply ${title}`, "PATCH", `${core}/configmaps/${name}?fieldManager=one${query}`, body, apply);
  const faulty = {
    "no kind": { apiVersion: "v1", metadata: { name: "s" } },
    "no version": { kind: "ConfigMap", metadata: { name: "s" } },
    "another kind": objectOf("v1", "Secret")("s"),
    "another version": objectOf("v2", "ConfigMap")("s"),
    "no name": configMap(undefined),
    "no metadata": { apiVersion: "v1", kind: "ConfigMap" },
    "another name": configMap("t"),
    "another namespace": configMap("s", { metadata: { namespace: "default" } }),
    "a uid": configMap("s", { metadata: { uid: "x" } }),
    "a version": configMap("s", { metadata: { resourceVersion: "1" } }),
    managedFields: configMap("s", { metadata: { managedFields: [{ manager: "x" }] } }),
    "empty managedFields": configMap("s", { metadata: { managedFields: [] } }),
    "a null time": configMap("s", { metadata: { creationTimestamp: null } }),
    "an unknown field": configMap("s", { other: 1 }),
    "a number": configMap("s", { data: { a: 1 } }),
    "a null": configMap("s", { data: { a: null } }),
    "null data": configMap("s", { data: null }),
    "empty data": configMap("s", { data: {} }),
    nothing: "",
    "a list": "[]",
  };
  const twice = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: s}\ndata:\n  a: b\n  a: c\n";
  for (const state of ["new", "old"]) {
    for (const [title, body] of Object.entries(faulty)) await send(`${title} to ${state}`, body, "&dryRun=All");
    for (const level of ["Strict", "Warn", "Ignore"]) {
      const query = `&dryRun=All&fieldValidation=${level}`;
      await send(`a key twice to ${state}, ${level}`, twice, query);
      await send(`an unknown field to ${state}, ${level}`, faulty["an unknown field"], query);
    }
    await send(`to ${state}`, configMap("s", { data: { a: "1", b: "2" } }));
  }
  const path = `${core}/configmaps/s?dryRun=All&fieldManager=two`;
  await ask("conflicts", "PATCH", path, configMap("s", { data: { a: "x", b: "x" } }), apply);
  await ask("force", "PATCH", `${path}&force=true`, configMap("s", { data: { a: "x", b: "2" } }), apply);
  const entry = {
    manager: "x",
    operation: "Update",
    apiVersion: "v1",
    fieldsType: "FieldsV1",
    fieldsV1: { "f:data": {} },
  };
  for (const managedFields of [[], [{}], [{}, {}], null, [entry], [{ ...entry, operation: "x" }], [{ manager: "x" }]]) {
    for (const data of [{}, { c: "3" }]) {
      const body = { metadata: { managedFields }, data };
      await ask(`patch ${JSON.stringify(body)}`, "PATCH", path, body, merge);
    }
    const created = configMap("m", { metadata: { managedFields }, data: { a: "1" } });
    await ask(`create ${JSON.stringify(managedFields)}`, "POST", `${core}/configmaps?dryRun=All`, created);
  }
  await ask("reset", "PATCH", `${core}/configmaps/s`, { metadata: { managedFields: [{}] } }, merge);
  await ask("patch after a reset", "PATCH", path, { data: { a: "x" } }, merge);
  await send("after a reset", configMap("s", { data: { a: "x" } }));
  await send("the same after a reset", configMap("s", { data: { a: "1" } }));
  const secret = objectOf("v1", "Secret")("s", { stringData: { a: "b" } });
  await ask("apply stringData", "PATCH", `${core}/secrets/s?fieldManager=one`, secret, apply);
  await ask("create stringData", "POST", `${core}/secrets?dryRun=All`, { ...secret, metadata: { name: "t" } });
}

async function subresources({ ask, send, until, core, group }) {
  const path = `${group("apps")}/deployments/d`;
  const deployment = objectOf("apps/v1", "Deployment");
  const scale = objectOf("autoscaling/v1", "Scale");
  const spec = { replicas: 2, paused: true, selector: { matchLabels: { a: "b" } }, template };
  const observed = () =>
    until(
      path,
      ({ metadata, status }) => status.conditions?.length === 2 && status.observedGeneration === metadata.generation,
    );
  const to = (title, where, body, type = apply) => ask(title, "PATCH", path + where, body, type);
  await to("apply a missing status", "/status?fieldManager=s", deployment("d"));
  await to("apply a missing scale", "/scale?fieldManager=s", scale("d"));
  await to("apply with a status", "?fieldManager=one", deployment("d", { spec, status: { replicas: 1 } }));
  await observed();
  const dry = "?fieldManager=two&dryRun=All";
  const mixed = {
    metadata: { labels: { x: "y" }, annotations: { x: "y" } },
    spec: { replicas: 5 },
    status: { collisionCount: 1 },
  };
  await to("apply status", `/status${dry}`, deployment("d", mixed));
  await to("patch status", `/status${dry}`, mixed, merge);
  await to("reset through status", `/status${dry}`, { metadata: { managedFields: [{}] } }, merge);
  await ask("get scale", "GET", `${path}/scale`);
  const scales = {
    conflict: scale("d", { spec: { replicas: 3 } }),
    same: scale("d", { spec: { replicas: 2 } }),
    empty: scale("d"),
    negative: scale("d", { spec: { replicas: -1 } }),
    unknown: scale("d", { spec: { replicas: 2, other: 1 } }),
    stale: scale("d", { metadata: { resourceVersion: "1" }, spec: { replicas: 2 } }),
    uid: scale("d", { metadata: { uid: "x" }, spec: { replicas: 2 } }),
    deployment: deployment("d", { spec: { replicas: 2 } }),
  };
  for (const [title, body] of Object.entries(scales)) {
    await to(`apply scale: ${title}`, `/scale${dry}`, body);
    await ask(`update scale: ${title}`, "PUT", `${path}/scale${dry}`, body);
  }
  const owners = async (title) => {
    await observed();
    await ask(title, "GET", path, undefined, {}, ({ spec, metadata }) => [
      spec.replicas,
      metadata.managedFields
        .filter(({ subresource }) => subresource !== "status")
        .map((entry) => [
          entry.manager,
          entry.operation,
          entry.subresource,
          entry.apiVersion,
          "f:replicas" in entry.fieldsV1["f:spec"],
        ])
        .sort(),
    ]);
  };
  await send("PATCH", `${path}/scale?fieldManager=two&force=true`, scales.conflict, apply);
  await owners("owners after a forced scale");
  await send("PATCH", `${path}/scale?fieldManager=three`, { spec: { replicas: 0 } }, merge);
  await owners("owners after a patched scale");
  await to("apply over a scale", "?fieldManager=one", deployment("d", { spec }));

  const pods = `${core}/pods`;
  await ask("create a pod", "POST", pods, pod("p"));
  const conditions = [{ type: "a.b/c", status: "True" }];
  const status = objectOf("v1", "Pod")("p", { metadata: { labels: { a: "b" } }, status: { conditions } });
  await ask("apply a pod's status", "PATCH", `${pods}/p/status?fieldManager=s`, status, apply);
  const debug = objectOf("v1", "Pod")("p", { spec: { ephemeralContainers: [{ name: "e", image: "x" }] } });
  await ask("apply a debugger", "PATCH", `${pods}/p/ephemeralcontainers?fieldManager=e`, debug, apply);
  await ask("bind", "POST", `${pods}/p/binding`, { metadata: { name: "p" }, target: { name: "a-none" } });
  await ask("bind again", "POST", `${pods}/p/binding`, { metadata: { name: "p" }, target: { name: "a-none" } });
  await ask("a bound pod", "GET", `${pods}/p`);
  await send("DELETE", `${pods}/p?gracePeriodSeconds=0`);
}

export const topics = [applying, subresources];
