// Lists and watches: versions, pages, selectors, and the forms of a reply.
import { as, configMap, merge, objectOf } from "./support.ts";

const PROTOBUF = "application/vnd.kubernetes.protobuf";

async function listing({ ask, send, core }) {
  const maps = `${core}/podtemplates`;
  const template = { spec: { containers: [{ name: "a", image: "a" }] } };
  const made = [];
  for (const n of ["1", "2", "3"])
    made.push(await send("POST", maps, { metadata: { name: `l${n}`, labels: { n } }, template }));
  const version = made[1].metadata.resourceVersion;
  const brief = (list) => (list.items ? { ...list, items: list.items.map(({ metadata }) => metadata.name) } : list);
  const list = (query) =>
    ask(
      `list ${query.replace(version, "V").replace(/continue=.{9,}/, "continue")}`,
      "GET",
      `${maps}?${query}`,
      undefined,
      {},
      brief,
    );
  const next = `continue=${(await list("limit=1")).metadata.continue}`;
  const queries = `limit=3 limit=0 limit=-1 limit=x limit=1&labelSelector=n limit=1&labelSelector=n=1 limit=1&resourceVersion=0
    ${next} limit=1&${next} resourceVersion=0&${next} resourceVersion=${version}&${next} continue=x
    resourceVersion=x resourceVersion=-1 resourceVersion=${version} resourceVersion=${version}&limit=9
    resourceVersion=${version}&resourceVersionMatch=Exact resourceVersion=${version}&resourceVersionMatch=NotOlderThan&limit=1
    resourceVersionMatch=Exact resourceVersion=0&resourceVersionMatch=Exact resourceVersion=0&resourceVersionMatch=x
    sendInitialEvents=true watch=false watch=0 timeoutSeconds=x allowWatchBookmarks=true
    labelSelector=n>1 labelSelector=n<x labelSelector=n!=1 labelSelector=n+in+(1,2) labelSelector=n+notin+() labelSelector=n==
    labelSelector=n, labelSelector=n+in+1 labelSelector=a/b/c labelSelector=n=a+b labelSelector=!n=1 labelSelector=+
    fieldSelector=metadata.name!=l1 fieldSelector=metadata.name==l1, fieldSelector=x fieldSelector=x=y fieldSelector==
    fieldSelector=metadata.name=a=b fieldSelector=metadata.name=a/b fieldSelector=metadata.namespace=x`;
  for (const query of queries.split(/\s+/)) await list(query);
  for (const query of ["resourceVersion=0", "resourceVersion=x", "watch=true"]) {
    await ask(`get ${query}`, "GET", `${maps}/l1?${query}`, undefined, {}, ({ kind }) => kind);
  }
}

async function forms({ ask, send, core, group }) {
  const maps = `${core}/configmaps`;
  const { metadata } = await send("POST", maps, configMap("f", { metadata: { labels: { f: "1" } }, data: { a: "1" } }));
  await send("PATCH", `${maps}/f`, { metadata: { labels: { f: "2" } } }, merge);
  const accepts = [
    ...[
      "application/yaml",
      "text/html",
      "*/*",
      PROTOBUF,
      "application/json;stream=watch",
      "text/html, application/yaml;q=0.5, application/json;q=0.9",
    ].map((accept) => ({ accept })),
    ...["Table", "PartialObjectMetadata", "PartialObjectMetadataList", "Other"].flatMap((kind) => [
      as(kind),
      as(kind, PROTOBUF),
    ]),
  ];
  const watch = `?watch=1&timeoutSeconds=1&resourceVersion=${metadata.resourceVersion}&labelSelector=`;
  const paths = {
    one: "/f",
    list: "?labelSelector=f",
    none: "?labelSelector=none",
    missing: "/none",
    watch: `${watch}f`,
  };
  const reads = accepts.flatMap((headers) =>
    Object.entries(paths).map(([title, path]) =>
      ask(`${title} as ${headers.accept}`, "GET", maps + path, undefined, headers),
    ),
  );
  const watches = {
    leaving: `${watch}f=1`,
    entering: `${watch}f=2`,
    streaming: "?watch=1&timeoutSeconds=1&labelSelector=f&sendInitialEvents=true&resourceVersionMatch=NotOlderThan",
    "no start": "?watch=1&timeoutSeconds=1&labelSelector=f&sendInitialEvents=false&resourceVersionMatch=NotOlderThan",
    "a bad version": "?watch=1&timeoutSeconds=1&resourceVersion=x",
    "a limit": "?watch=1&timeoutSeconds=1&labelSelector=f&limit=1",
    "a bad field": "?watch=1&timeoutSeconds=1&fieldSelector=a=b",
  };
  await Promise.all([
    ...reads,
    ...Object.entries(watches).map(([title, query]) => ask(`watch ${title}`, "GET", maps + query)),
  ]);
  for (const include of ["None", "Object", "x"])
    await ask(`a table with ${include}`, "GET", `${maps}/f?includeObject=${include}`, undefined, as("Table"));
  await ask("create as a table", "POST", `${maps}?dryRun=All`, configMap("g"), as("Table"));
  const review = { spec: { nonResourceAttributes: { path: "/", verb: "get" } } };
  await ask(
    "a review as a table",
    "POST",
    "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
    review,
    as("Table"),
  );
  await ask(
    "an eviction as a table",
    "POST",
    `${core}/pods/none/eviction`,
    { metadata: { name: "none" } },
    as("Table"),
  );
  for (const target of ["pods/none", "pods/a:b:c:d", "pods/ftp:a:1", "services/none:80", "services/:80"])
    await ask(`proxy to ${target}`, "GET", `${core}/${target}/proxy/`);
  await ask("delete as a table", "DELETE", `${maps}/f?dryRun=All`, undefined, as("Table"));
  await ask("delete as metadata", "DELETE", `${maps}/f?dryRun=All`, undefined, as("PartialObjectMetadata"));
  for (const path of [
    `${maps}/f/status`,
    `${maps}/f/`,
    `${core}/nothings`,
    `${core}/nodes`,
    "/api/v1/configmaps/f",
    "/api/v2",
    "/apis/none/v1",
    "/apis/none/v1/things",
    "/apis/apps/v9",
    `${maps}/a%2Fb`,
    `${maps}/a%25b`,
    `${group("apps")}/deployments/x/scale`,
  ]) {
    await ask(`get ${path}`, "GET", path);
  }
  for (const method of ["OPTIONS", "PUT", "PATCH"]) await ask(`${method} a collection`, method, maps);
}

async function views({ ask, send, core, group, namespace }) {
  const events = `${group("events.k8s.io")}/events`;
  const scalers = `${group("autoscaling")}/horizontalpodautoscalers`;
  const event = objectOf("events.k8s.io/v1", "Event")("e", {
    metadata: { labels: { mine: "1" } },
    eventTime: "2020-01-01T00:00:00.000000Z",
    regarding: { kind: "Pod", name: "v", namespace },
    reportingController: "a.b/c",
    reportingInstance: "i",
    action: "Act",
    reason: "Why",
    type: "Normal",
    note: "n",
  });
  await ask("create an event", "POST", events, event);
  await ask("the core view", "GET", `${core}/events/e`);
  await ask("patch an event", "PATCH", `${events}/e?dryRun=All`, { metadata: { labels: { a: "b" } } }, merge);
  const names = (list) => list.items?.map(({ metadata }) => metadata.name);
  for (const field of [
    "regarding.name=v",
    "involvedObject.name=v",
    "reason=Why",
    "reportingController=a.b/c",
    "reportingComponent=a.b/c",
    "source=a.b/c",
    "type=Normal",
    "action=Act",
  ]) {
    for (const path of [events, `${core}/events`])
      await ask(`${path} ${field}`, "GET", `${path}?labelSelector=mine&fieldSelector=${field}`, undefined, {}, names);
  }
  const spec = {
    scaleTargetRef: { kind: "Deployment", name: "x", apiVersion: "apps/v1" },
    maxReplicas: 3,
    targetCPUUtilizationPercentage: 50,
  };
  await ask("create an autoscaler", "POST", `${scalers}?dryRun=All`, { metadata: { name: "h" }, spec });
  await send("POST", scalers, { metadata: { name: "h" }, spec });
  const watch = "?watch=1&timeoutSeconds=1";
  await Promise.all([
    ask("watch events", "GET", `${events + watch}&fieldSelector=regarding.name=v`, undefined, {}, (all) =>
      all.map(({ type, object }) => [type, object.apiVersion, object.note]),
    ),
    ask("watch autoscalers", "GET", scalers + watch, undefined, {}, ([{ type, object }]) => [
      type,
      object.apiVersion,
      object.spec,
    ]),
  ]);
}

export const topics = [listing, forms, views];
