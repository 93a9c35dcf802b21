// What a node may do, and bootstrap tokens.
import { createSigningRequest } from "../../src/pki/requests.ts";
import { container, merge, pod } from "./support.ts";

const nothing = () => "allowed";

async function rights({ ask, send, install, settle, namespace, core, group }) {
  const own = `${namespace}-own`;
  const other = `${namespace}-other`;
  const asNode = { "impersonate-user": `system:node:${own}`, "impersonate-group": "system:nodes" };
  const attempt = (
    method,
    path,
    body = undefined,
    title = `a node: ${method} ${path} ${JSON.stringify(body) ?? ""}`,
  ) => {
    const target = method === "GET" ? path : `${path}?dryRun=All`;
    return ask(title, method, target, body, { ...asNode, ...(method === "PATCH" && merge) }, nothing);
  };
  const named = (name) => ({ name, optional: true });
  const uses = {
    nodeName: own,
    imagePullSecrets: [{ name: "pull" }],
    initContainers: [
      container({ name: "init", envFrom: [{ secretRef: named("from") }, { configMapRef: named("from") }] }),
    ],
    containers: [container({ env: [{ name: "A", valueFrom: { secretKeyRef: { name: "key", key: "a" } } }] })],
    volumes: [
      { name: "a", secret: { secretName: "volume" } },
      {
        name: "b",
        projected: {
          sources: [{ secret: named("projected") }, { serviceAccountToken: { path: "t", audience: "vault" } }],
        },
      },
      { name: "c", configMap: named("volume") },
    ],
  };
  const foreign = { nodeName: other, volumes: [{ name: "a", secret: { secretName: "foreign" } }] };
  await attempt("POST", "/api/v1/nodes", { metadata: { name: other } });
  for (const label of [
    "kubernetes.io/os",
    "example.com/a",
    "node-role.kubernetes.io/a",
    "a.node.kubernetes.io/b",
    "k8s.io/a",
  ]) {
    await attempt("POST", "/api/v1/nodes", { metadata: { name: own, labels: { [label]: "a" } } });
  }
  for (const name of [own, other]) await install("/api/v1/nodes", { metadata: { name } });
  const pods = [
    await send("POST", `${core}/pods`, pod("own", uses)),
    await send("POST", `${core}/pods`, pod("foreign", foreign)),
  ];
  await send("POST", `${core}/serviceaccounts`, { metadata: { name: "unused" } });
  const claimed = [{ name: "a", persistentVolumeClaim: { claimName: "volume" } }];
  await send("POST", `${core}/pods`, pod("claiming", { nodeName: own, volumes: claimed }));
  await settle();

  for (const name of ["pull", "from", "key", "volume", "projected", "foreign", "unused"]) {
    for (const plural of ["secrets", "configmaps", "persistentvolumeclaims"])
      await attempt("GET", `${core}/${plural}/${name}`);
    await attempt("GET", `${core}/secrets?fieldSelector=metadata.name=${name}`);
  }
  const leases = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";
  for (const path of [
    ...[
      "secrets",
      "pods",
      "pods/own",
      "pods/foreign",
      "pods/own/log",
      "services",
      "serviceaccounts/default",
      "serviceaccounts/unused",
    ].map((rest) => `${core}/${rest}`),
    ...[
      "secrets",
      "secrets?fieldSelector=metadata.name=pull",
      "namespaces/default/secrets/pull",
      "namespaces",
      "persistentvolumes",
      "persistentvolumes/a",
      "nodes",
    ].map((rest) => `/api/v1/${rest}`),
    ...[own, other].flatMap((name) => [
      `/api/v1/nodes/${name}`,
      `/api/v1/pods?fieldSelector=spec.nodeName=${name}`,
      `${leases}/${name}`,
    ]),
    `/api/v1/pods?fieldSelector=spec.nodeName!=${own}`,
    `${group("apps")}/deployments`,
    `${group("coordination.k8s.io")}/leases/${own}`,
    leases,
  ]) {
    await attempt("GET", path);
  }

  await attempt("PATCH", `${core}/secrets/pull`, {});
  await attempt("POST", `${core}/pods`, pod("new", { nodeName: own }));
  const annotations = { "kubernetes.io/config.mirror": "a" };
  await attempt("POST", `${core}/pods`, pod("new", { nodeName: own }, { annotations }), "a node creates a mirror pod");
  for (const {
    metadata: { name, uid },
  } of pods) {
    const path = `${core}/pods/${name}`;
    await attempt("PATCH", path, {});
    await attempt("PATCH", `${path}/status`, { status: { message: "a" } });
    await attempt("PATCH", `${path}/status`, { metadata: { labels: { a: "b" } } });
    await attempt("POST", `${path}/eviction`, { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } });
    await attempt("POST", `${path}/binding`, { metadata: { name }, target: { name: own } });
    await attempt("DELETE", path);
    const boundObjectRef = { apiVersion: "v1", kind: "Pod", name, uid };
    for (const spec of [
      {},
      { boundObjectRef },
      { boundObjectRef: { ...boundObjectRef, uid: "" } },
      ...["vault", "bank"].map((audience) => ({ boundObjectRef, audiences: [audience] })),
    ]) {
      await attempt("POST", `${core}/serviceaccounts/default/token`, { spec });
    }
  }
  await attempt("POST", `${core}/serviceaccounts/unused/token`, { spec: {} });
  for (const name of [own, other]) {
    const path = `/api/v1/nodes/${name}`;
    await attempt("PATCH", path, { metadata: { labels: { a: "b" } } });
    await attempt("PATCH", path, { spec: { taints: [{ key: "a", effect: "NoSchedule" }] } });
    await attempt("PATCH", path, {
      metadata: { ownerReferences: [{ apiVersion: "v1", kind: "Node", name: "a", uid: "a" }] },
    });
    await attempt("PATCH", `${path}/status`, { status: { phase: "Running" } });
    await attempt("PATCH", `${path}/status`, { metadata: { labels: { "node-restriction.kubernetes.io/a": "b" } } });
    await attempt("DELETE", path);
    await attempt("POST", leases, { metadata: { name } });
    const request = btoa(
      createSigningRequest({ commonName: `system:node:${name}`, organization: "system:nodes" }).request,
    );
    const spec = { request, signerName: "kubernetes.io/kube-apiserver-client-kubelet", usages: ["client auth"] };
    await attempt(
      "POST",
      "/apis/certificates.k8s.io/v1/certificatesigningrequests",
      { metadata: { name }, spec },
      `a node asks for the certificate of ${name}`,
    );
  }
}

async function bootstrapTokens({ ask, install, settle }) {
  const secret = "0123456789abcdef";
  const variants = {
    aaaaaa: {},
    bbbbbb: { "auth-extra-groups": "system:bootstrappers:b,system:bootstrappers:a" },
    cccccc: { "auth-extra-groups": "system:masters" },
    dddddd: { expiration: "2020-01-01T00:00:00Z" },
    eeeeee: { expiration: "2999-01-01T00:00:00Z" },
    ffffff: { expiration: "soon" },
    gggggg: { "usage-bootstrap-authentication": "false" },
    hhhhhh: { "token-id": "aaaaaa" },
    iiiiii: { "token-secret": "fedcba9876543210" },
  };
  for (const [id, fields] of Object.entries(variants)) {
    const stringData = { "token-id": id, "token-secret": secret, "usage-bootstrap-authentication": "true", ...fields };
    const metadata = { name: `bootstrap-token-${id}` };
    await install("/api/v1/namespaces/kube-system/secrets", {
      metadata,
      type: "bootstrap.kubernetes.io/token",
      stringData,
    });
  }
  await settle();
  for (const [id, fields] of Object.entries(variants)) {
    const path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
    const headers = { authorization: `Bearer ${id}.${secret}` };
    await ask(`a bootstrap token with ${JSON.stringify(fields)}`, "POST", path, {}, headers, ({ status }) => status);
  }
}

export const topics = [rights, bootstrapTokens];
