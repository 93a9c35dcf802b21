// RBAC, the review APIs, tokens and impersonation.
import { as, configMap, merge, pod } from "./support.ts";

const RBAC = "rbac.authorization.k8s.io";
const rule = (verbs, resources, rest = {}) => ({ verbs, apiGroups: [""], resources, ...rest });
const binding = (name, role, subjects, kind = "Role") => ({
  metadata: { name },
  roleRef: { kind, name: role },
  subjects,
});
const user = (name) => ({ "impersonate-user": name });

async function kinds({ ask, send, group, namespace }) {
  const rules = [
    {},
    { verbs: ["get"] },
    { verbs: ["get"], nonResourceURLs: ["/x"] },
    rule(["get"], ["pods"], { nonResourceURLs: ["/x"] }),
    rule([""], [""]),
  ];
  const subjects = [
    {},
    { kind: "User", name: "u" },
    { kind: "Group", name: "g", apiGroup: "x" },
    { kind: "ServiceAccount", name: "s" },
    { kind: "ServiceAccount", name: "S!", namespace: "N!", apiGroup: RBAC },
    { kind: "Other", name: "o" },
    { kind: "User", name: "u", namespace: "n" },
  ];
  const references = [
    {},
    { kind: "Role", name: "r" },
    { kind: "ClusterRole", name: "a/b" },
    { kind: "ClusterRole", name: "r", apiGroup: "x" },
  ];
  for (const prefix of [`${group(RBAC)}/`, `/apis/${RBAC}/v1/cluster`]) {
    const post = (plural, rest, headers = {}) =>
      ask(
        `${prefix}${plural} ${JSON.stringify([rest, headers])}`,
        "POST",
        `${prefix}${plural}?dryRun=All`,
        { metadata: { name: namespace }, ...rest },
        headers,
      );
    for (const each of rules) await post("roles", { rules: [each] });
    for (const name of ["A: b", "a%b", ".."]) await post("roles", { metadata: { name } });
    for (const aggregationRule of [
      {},
      { clusterRoleSelectors: [{}] },
      { clusterRoleSelectors: [{ matchLabels: { "!": "" } }] },
    ])
      await post("roles", { aggregationRule });
    const roleRef = { kind: "ClusterRole", name: "view" };
    for (const each of subjects) await post("rolebindings", { roleRef, subjects: [each] });
    for (const each of references) await post("rolebindings", { roleRef: each });
    await post("roles", {}, as("Table"));
    await post(
      "rolebindings",
      { roleRef, subjects: [subjects[1], { kind: "Group", name: "g" }, { ...subjects[3], namespace: "n" }] },
      as("Table"),
    );
  }
  await send("POST", `${group(RBAC)}/rolebindings`, binding("fixed", "none"));
  await ask("change a roleRef", "PATCH", `${group(RBAC)}/rolebindings/fixed`, { roleRef: { name: "x" } }, merge);
}

async function authorizing({ ask, send, install, until, settle, core, group, namespace }) {
  const roles = `${group(RBAC)}/roles`;
  const bindings = `${group(RBAC)}/rolebindings`;
  const rules = [
    rule(["get", "list"], ["configmaps"], { resourceNames: ["a"] }),
    rule(["get"], ["*/status", "pods"]),
    rule(["patch"], ["secrets"]),
    rule(["create", "update"], ["roles", "rolebindings"], { apiGroups: [RBAC] }),
    rule(["impersonate"], ["serviceaccounts"]),
  ];
  await send("POST", roles, { metadata: { name: "r" }, rules });
  await send(
    "POST",
    bindings,
    binding("b", "r", [
      { kind: "User", name: "ann" },
      { kind: "ServiceAccount", name: "default" },
    ]),
  );
  await send("POST", bindings, binding("dangling", "none", [{ kind: "User", name: "bob" }]));
  const clusterRoles = `/apis/${RBAC}/v1/clusterroles`;
  await install(clusterRoles, {
    metadata: { name: `${namespace}-part`, labels: { [namespace]: "1" } },
    rules: [rule(["get"], ["pods"])],
  });
  await install(clusterRoles, {
    metadata: { name: namespace },
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: { [namespace]: "1" } }] },
  });
  await until(`${clusterRoles}/${namespace}`, ({ rules }) => rules);
  await settle();
  await ask("an aggregate", "GET", `${clusterRoles}/${namespace}`);
  const paths = [
    `${core}/configmaps`,
    `${core}/configmaps/a`,
    `${core}/configmaps?fieldSelector=metadata.name=a`,
    `${core}/pods/p/status`,
    `${core}/pods/p/log`,
    `${core}/nothings`,
    `${group("apps")}/deployments/d`,
    core,
    "/api/v1/nodes",
    "/metrics",
    "/apis/none",
    "/x",
  ];
  for (const name of ["ann", "bob"])
    for (const path of paths) await ask(`${name} gets ${path}`, "GET", path, undefined, user(name));
  const ann = (title, path, body) => ask(`ann ${title}`, "POST", `${path}?dryRun=All`, body, user("ann"));
  await ann("grants what she has", roles, { metadata: { name: "x" }, rules: [rules[0]] });
  await ann("grants more", roles, {
    metadata: { name: "x" },
    rules: [rule(["get", "delete"], ["configmaps", "pods"]), rule(["*"], ["x"], { resourceNames: ["n"] })],
  });
  await ann("binds her role", bindings, binding("x", "r"));
  await ann("binds a missing role", bindings, binding("x", "none"));
  await ann("binds cluster-admin", bindings, binding("x", "cluster-admin", [], "ClusterRole"));
  await ask(
    "ann applies without create",
    "PATCH",
    `${core}/secrets/s?fieldManager=m`,
    { ...configMap("s"), kind: "Secret" },
    { ...user("ann"), "content-type": "application/apply-patch+yaml" },
  );

  const review = (plural, spec, headers = {}, base = "/apis/authorization.k8s.io/v1", metadata = {}) =>
    ask(
      `${plural} ${JSON.stringify([spec, headers, metadata])}`,
      "POST",
      `${base}/${plural}`,
      { metadata, spec },
      headers,
    );
  const resourceAttributes = { namespace, verb: "get", resource: "pods" };
  const nonResourceAttributes = { verb: "get", path: "/apis" };
  const specs = [
    {},
    { resourceAttributes },
    { nonResourceAttributes },
    { resourceAttributes, nonResourceAttributes },
    { resourceAttributes: { verb: "x" } },
    { resourceAttributes: { ...resourceAttributes, fieldSelector: {} } },
    {
      resourceAttributes: {
        ...resourceAttributes,
        labelSelector: { rawSelector: "a", requirements: [{ key: "a", operator: "In" }] },
      },
    },
  ];
  for (const spec of specs) {
    for (const who of [{}, { user: "ann" }, { user: "bob" }, { groups: ["system:masters"] }])
      await review("subjectaccessreviews", { ...spec, ...who });
    await review("selfsubjectaccessreviews", spec, user("ann"));
    await review("localsubjectaccessreviews", { ...spec, user: "ann" }, {}, group("authorization.k8s.io"));
  }
  await review("subjectaccessreviews", { resourceAttributes, user: "ann" }, {}, undefined, { name: "x" });
  await review("selfsubjectrulesreviews", {}, user("ann"));
  for (const name of ["ann", "bob"]) {
    await ask(
      `the rules of ${name}`,
      "POST",
      "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews",
      { spec: { namespace } },
      user(name),
      (body) => ({
        ...body,
        status: {
          ...body.status,
          resourceRules: body.status.resourceRules.map((each) => JSON.stringify(each)).sort(),
          nonResourceRules: body.status.nonResourceRules.map((each) => JSON.stringify(each)).sort(),
        },
      }),
    );
  }
}

async function authenticating({ ask, send, core, namespace }) {
  const whoami = (title, headers) =>
    ask(`whoami ${title}`, "POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {}, headers);
  const account = `system:serviceaccount:${namespace}:default`;
  const guises = [
    user("u"),
    user(account),
    user("system:anonymous"),
    { ...user("u"), "impersonate-group": ["g", "system:unauthenticated"] },
    { ...user(account), "impersonate-group": "g" },
    { ...user("u"), "impersonate-uid": "1", "impersonate-extra-a%2fb": ["1", "2"] },
    { authorization: "Bearer x" },
  ];
  for (const headers of guises) await whoami(JSON.stringify(headers), headers);
  await send("POST", `${core}/pods`, pod("p"));
  await send("POST", `${core}/secrets`, { metadata: { name: "s" } });
  const tokens = `${core}/serviceaccounts/default/token`;
  const audiences = ["x"];
  const bound = (kind, name, rest = {}) => ({ boundObjectRef: { apiVersion: "v1", kind, name, ...rest } });
  for (const spec of [
    {},
    { expirationSeconds: 5 },
    { expirationSeconds: 2 ** 33 },
    { expirationSeconds: 999 },
    bound("Pod", "p"),
    bound("Pod", "none"),
    bound("Pod", "p", { uid: "x" }),
    bound("Secret", "s"),
    bound("ConfigMap", "x"),
    bound("Node", "none"),
  ]) {
    await ask(`token ${JSON.stringify(spec)}`, "POST", tokens, { spec: { audiences, ...spec } }, {}, (body) => ({
      ...body,
      metadata: { ...body.metadata, managedFields: undefined },
    }));
  }
  await ask("token of nobody", "POST", `${core}/serviceaccounts/none/token`, { spec: {} });
  await ask("token by another name", "POST", tokens, { metadata: { name: "x" }, spec: {} });
  const { token } = (await send("POST", tokens, { spec: bound("Pod", "p") })).status;
  const foreign = (await send("POST", tokens, { spec: { audiences } })).status.token;
  const bearer = { authorization: `Bearer ${token}` };
  await whoami("with a token", bearer);
  await whoami("for another audience", { authorization: `Bearer ${foreign}` });
  for (const headers of guises.slice(0, 6))
    await whoami(`with a token ${JSON.stringify(headers)}`, { ...bearer, ...headers });
  const reviews = {
    good: { token: foreign, audiences },
    empty: {},
    bad: { token: "x" },
    "another audience": { token: foreign, audiences: ["y"] },
  };
  for (const [title, spec] of Object.entries(reviews))
    await ask(`token review: ${title}`, "POST", "/apis/authentication.k8s.io/v1/tokenreviews", { spec });
}

export const topics = [kinds, authorizing, authenticating];
