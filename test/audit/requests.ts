// Requests whose audit events are compared with upstream's. Each is marked by its user agent.
import { as, configMap, merge, objectOf, pod, template } from "../requests/support.ts";

const deployment = objectOf("apps/v1", "Deployment");
const secret = objectOf("v1", "Secret");
const ADMISSION = "/apis/admissionregistration.k8s.io/v1";

export const AGENT = "audited: ";

const marked =
  ({ ask }) =>
  (title, method, path, body, headers) =>
    ask(title, method, path, body, { ...headers, "user-agent": AGENT + title });

async function verbs(session) {
  const { core, group, send } = session;
  const ask = marked(session);
  await ask("create", "POST", `${core}/configmaps`, configMap("a", { data: { k: "v" } }));
  await ask("create again", "POST", `${core}/configmaps`, configMap("a"));
  await ask("create, generated name", "POST", `${core}/configmaps`, { metadata: { generateName: "gen-" } });
  await ask("level None", "GET", `${core}/configmaps/quiet`);
  const stored = await ask("get", "GET", `${core}/configmaps/a`);
  await ask("get a missing one", "GET", `${core}/configmaps/missing`);
  await ask("update", "PUT", `${core}/configmaps/a`, { ...stored, data: { k: "w" } });
  await ask("patch", "PATCH", `${core}/configmaps/a?dryRun=All`, { data: { k: "x" } }, merge);
  await ask("list", "GET", `${core}/configmaps?fieldSelector=metadata.name%3Da`);
  await ask("a table", "GET", `${core}/configmaps?labelSelector=none`, undefined, as("Table"));
  await ask("no options", "DELETE", `${core}/configmaps?labelSelector=none`);
  await ask("a chosen id", "GET", "/version", undefined, {
    "audit-id": "mine",
    "x-forwarded-for": "192.0.2.1, 192.0.2.2",
  });
  await ask("a refused stream", "POST", `${core}/pods/missing/exec?command=ls&stdout=1`);
  await ask("watch", "GET", `${core}/pods?watch=1&timeoutSeconds=1`);
  await ask("watch, a stage omitted", "GET", `${core}/secrets?watch=1&timeoutSeconds=1`);
  await ask("delete", "DELETE", `${core}/configmaps/a`, { propagationPolicy: "Background" });
  await ask("level Request", "POST", `${core}/secrets`, secret("s", { data: { k: "dg==" } }));
  await ask("level Metadata", "GET", `${core}/secrets/s`);
  await ask("a namespace", "GET", core);
  const spec = { replicas: 0, selector: { matchLabels: template.metadata.labels }, template };
  await send("POST", `${group("apps")}/deployments`, deployment("d", { spec }));
  await ask("a subresource", "GET", `${group("apps")}/deployments/d/scale`);
  await ask("a path", "GET", "/version");
  await ask("a path, level None", "GET", "/livez/ping");
  await ask("an unknown resource", "GET", "/apis/example.com/v1/things");
}

async function users(session) {
  const { core, send, settle, group } = session;
  const ask = marked(session);
  const asAlice = { "impersonate-user": "alice", "impersonate-group": "team" };
  await ask("forbidden", "GET", `${core}/pods`, undefined, asAlice);
  await send("POST", `${group("rbac.authorization.k8s.io")}/rolebindings`, {
    metadata: { name: "team" },
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "Group", name: "team" }],
  });
  await settle();
  await ask("impersonated", "GET", `${core}/pods`, undefined, asAlice);
  await ask("a bad token", "GET", `${core}/pods`, undefined, { authorization: "Bearer wrong" });
}

async function podSecurity(session) {
  const { core, group, send, settle } = session;
  const ask = marked(session);
  const labels = { "pod-security.kubernetes.io/audit": "baseline" };
  await ask("Pod Security, no labels", "POST", `${core}/pods`, pod("plain"));
  await send("PATCH", core, { metadata: { labels } }, merge);
  await settle();
  await ask("Pod Security, a good pod", "POST", `${core}/pods`, pod("good"));
  await ask("Pod Security, a bad pod", "POST", `${core}/pods`, pod("bad", { hostPID: true }));
  const bad = { ...template, spec: { ...template.spec, hostPID: true } };
  const spec = { replicas: 0, selector: { matchLabels: template.metadata.labels }, template: bad };
  await ask("Pod Security, a bad template", "POST", `${group("apps")}/deployments`, deployment("bad", { spec }));
  await send("PATCH", core, { metadata: { labels: { "pod-security.kubernetes.io/enforce": "baseline" } } }, merge);
  await settle();
  await ask("Pod Security, refused", "POST", `${core}/pods`, pod("refused", { hostPID: true }));
}

async function policies(session) {
  const { core, install, namespace, settle } = session;
  const ask = marked(session);
  const rule = { apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["serviceaccounts"] };
  const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": namespace } };
  await install(`${ADMISSION}/validatingadmissionpolicies`, {
    metadata: { name: namespace },
    spec: {
      matchConstraints: { resourceRules: [rule], namespaceSelector },
      validations: [
        { expression: "true" },
        { expression: "!object.metadata.name.startsWith('bad')", message: "a bad name" },
        { expression: "object.metadata.name != 'bad-twice'" },
      ],
      auditAnnotations: [
        { key: "name", valueExpression: "'named ' + string(object.metadata.name)" },
        { key: "nothing", valueExpression: "null" },
        { key: "broken", valueExpression: "object.metadata.name == 'broken' ? string(object.nothing) : ''" },
      ],
    },
  });
  await install(`${ADMISSION}/validatingadmissionpolicybindings`, {
    metadata: { name: namespace },
    spec: { policyName: namespace, validationActions: ["Audit"] },
  });
  // Upstream reads its policies once a second.
  for (let turn = 0; turn < 5; turn++) await settle();
  for (const name of ["good", "bad", "bad-twice", "broken"])
    await ask(`a policy: ${name}`, "POST", `${core}/serviceaccounts`, { metadata: { name } });
}

export const topics = [verbs, users, podSecurity, policies];
