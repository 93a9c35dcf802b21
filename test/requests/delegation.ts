// Permissions that are checked beside a request's own: to impersonate, to connect, and to write parts of a claim's status.
import { createAuthority } from "../../src/pki/certificates.ts";
import { merge, pod } from "./support.ts";

const RBAC = "/apis/rbac.authorization.k8s.io/v1";
const rule = (group, verbs, resources, resourceNames = undefined) => ({
  apiGroups: [group],
  verbs: verbs.split(" "),
  resources: resources.split(" "),
  resourceNames,
});

/** Makes a service account with these rules in the whole cluster, and gives the headers of its token, which is bound to a node. */
async function accountWith({ send, install, core, namespace }, name, rules) {
  const metadata = { name: `${namespace}-${name}` };
  const roleRef = { kind: "ClusterRole", ...metadata };
  await send("POST", `${core}/serviceaccounts`, { metadata: { name } });
  await install(`${RBAC}/clusterroles`, { metadata, rules });
  await install(`${RBAC}/clusterrolebindings`, {
    metadata,
    roleRef,
    subjects: [{ kind: "ServiceAccount", name, namespace }],
  });
  const boundObjectRef = { apiVersion: "v1", kind: "Node", name: namespace };
  const { status } = await send("POST", `${core}/serviceaccounts/${name}/token`, { spec: { boundObjectRef } });
  return { authorization: `Bearer ${status.token}` };
}

async function node({ install, namespace }) {
  await install("/api/v1/nodes", { metadata: { name: namespace }, spec: { unschedulable: true } });
}

async function impersonating(session) {
  const { ask, settle, namespace } = session;
  const identity = (mode, resources, names = undefined) =>
    rule("authentication.k8s.io", `impersonate:${mode}`, resources, names);
  const action = (mode) => rule("authentication.k8s.io", `impersonate-on:${mode}:create`, "selfsubjectreviews");
  const grants = {
    "identity-only": [identity("user-info", "users")],
    "action-only": ["user-info", "serviceaccount", "arbitrary-node", "associated-node"].map(action),
    user: [
      action("user-info"),
      identity("user-info", "users", ["u"]),
      identity("user-info", "groups userextras/a.b/c", ["g"]),
    ],
    everyone: [action("user-info"), identity("user-info", "*")],
    account: [action("serviceaccount"), identity("serviceaccount", "serviceaccounts", ["default"])],
    "any-node": [action("arbitrary-node"), identity("arbitrary-node", "nodes", ["other"])],
    "own-node": [action("associated-node"), identity("associated-node", "nodes")],
    unconstrained: [rule("", "impersonate", "users", ["u"])],
  };
  const guise = (user, rest = {}) => ({ "impersonate-user": user, ...rest });
  const account = `system:serviceaccount:${namespace}:default`;
  const guises = [
    guise("v"),
    guise(account, { "impersonate-group": "g" }),
    guise(`system:node:${namespace}`, { "impersonate-group": "g" }),
    guise("u", { "impersonate-group": "system:masters" }),
    guise("u", { "impersonate-group": "" }),
    guise("u", { "impersonate-extra-plain": "g" }),
    guise("u", { "impersonate-extra-a.b%2fc": "" }),
    guise("u", { "impersonate-uid": "1" }),
    guise("u", { "impersonate-group": ["g", "h"] }),
    guise("u", { "impersonate-extra-a.b%2fc": "h" }),
    guise("system:node:other"),
    guise(`system:node:${namespace}`),
    guise(account),
    guise("system:anonymous"),
    guise("u", { "impersonate-group": "g", "impersonate-extra-a.b%2fc": "g" }),
    guise("u"),
    guise("w"),
    guise("system:node:third"),
  ];
  const senders = {};
  for (const [name, rules] of Object.entries(grants)) senders[name] = await accountWith(session, name, rules);
  await settle();
  for (const [name, sender] of Object.entries(senders)) {
    for (const headers of guises) {
      const path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
      await ask(
        `${name} as ${Object.entries(headers).join(" ")}`,
        "POST",
        path,
        {},
        { ...sender, ...headers },
        ({ status }) => status,
        ({ message }) => message,
      );
    }
    await ask(
      `${name} gets a path as u`,
      "GET",
      "/livez",
      undefined,
      { ...sender, ...guise("u") },
      undefined,
      ({ message }) => message,
    );
  }
}

async function connecting(session) {
  const { ask, send, settle, core } = session;
  const subresources = ["exec", "attach", "portforward"];
  const resources = subresources.map((each) => `pods/${each}`).join(" ");
  const senders = {
    getter: await accountWith(session, "getter", [rule("", "get", resources)]),
    creator: await accountWith(session, "creator", [rule("", "get create", resources)]),
  };
  await send("POST", `${core}/pods`, pod("p"));
  await settle();
  for (const [name, sender] of Object.entries(senders)) {
    for (const path of [...subresources.map((each) => `p/${each}`), "none/exec"])
      await ask(`${name} gets ${path}`, "GET", `${core}/pods/${path}?stdout=true&command=a`, undefined, sender);
  }
}

async function claiming(session) {
  const { ask, send, settle, group, namespace, minor } = session;
  if (minor < 34) return;
  const claims = `${group("resource.k8s.io")}/resourceclaims`;
  const may = (verbs, subresource, names = undefined) =>
    rule("resource.k8s.io", verbs, `resourceclaims/${subresource}`, names);
  const grants = {
    writer: [],
    binder: [may("patch", "binding")],
    updater: [may("update", "binding"), may("arbitrary-node:update", "driver")],
    "local-driver": [may("associated-node:patch", "driver", ["a.example.com"])],
    "remote-driver": [may("arbitrary-node:patch", "driver", ["a.example.com"])],
  };
  const senders = {};
  for (const [name, rules] of Object.entries(grants))
    senders[name] = await accountWith(session, name, [may("patch", "status"), ...rules]);
  senders.tenant = await accountWith(session, "tenant", [may("patch", "status")]);
  const local = group("rbac.authorization.k8s.io");
  const metadata = { name: "tenant" };
  await send("POST", `${local}/roles`, { metadata, rules: [...grants.binder, ...grants["remote-driver"]] });
  await send("POST", `${local}/rolebindings`, {
    metadata,
    roleRef: { kind: "Role", ...metadata },
    subjects: [{ kind: "ServiceAccount", ...metadata }],
  });
  const device = (driver) => ({ driver: `${driver}.example.com`, pool: "p", device: "d" });
  const allocationOn = (name) => ({
    devices: { results: ["a", "b"].map((driver) => ({ request: "r", ...device(driver) })) },
    nodeSelector: { nodeSelectorTerms: [{ matchFields: [{ key: "metadata.name", operator: "In", values: [name] }] }] },
  });
  const spec = { devices: { requests: [{ name: "r", exactly: { deviceClassName: "c" } }] } };
  for (const [name, nodeName] of Object.entries({ free: undefined, near: namespace, far: "other" })) {
    await send("POST", claims, { metadata: { name }, spec });
    const status = { allocation: nodeName && allocationOn(nodeName), devices: name === "far" ? [device("b")] : [] };
    await send("PATCH", `${claims}/${name}/status`, { status }, merge);
  }
  await settle();
  const changes = {
    "changes nothing": ["near", {}],
    allocates: ["free", { allocation: allocationOn(namespace) }],
    deallocates: ["far", { allocation: null, devices: null }],
    reserves: ["near", { reservedFor: [{ resource: "pods", name: "p", uid: "1" }] }],
    "reports nearby": ["near", { devices: [device("a")] }],
    "reports afar": ["far", { devices: [device("a"), device("b")] }],
    "reports for another": ["near", { devices: [device("b")] }],
    "removes another's report": ["far", { devices: null }],
  };
  for (const [name, sender] of Object.entries(senders)) {
    for (const [title, [claim, status]] of Object.entries(changes)) {
      const path = `${claims}/${claim}/status?dryRun=All`;
      await ask(`${name} ${title}`, "PATCH", path, { status }, { ...sender, ...merge }, () => "written");
    }
  }
}

async function attesting(session) {
  const { ask, settle, minor } = session;
  if (minor < 37) return;
  const create = rule("certificates.k8s.io", "create", "clustertrustbundles");
  const attest = (signer) => rule("certificates.k8s.io", "attest", "signers", [signer]);
  const grants = { stranger: [], signer: [attest("example.com/a")], domain: [attest("example.com/*")] };
  const senders = {};
  for (const [name, rules] of Object.entries(grants))
    senders[name] = await accountWith(session, name, [create, ...rules]);
  await settle();
  const trustBundle = createAuthority().cert;
  for (const [who, sender] of Object.entries(senders)) {
    for (const [name, signerName] of [
      ["a"],
      ["example.com:a:b", "example.com/a"],
      ["example.com:b:b", "example.com/b"],
    ]) {
      const path = "/apis/certificates.k8s.io/v1/clustertrustbundles?dryRun=All";
      await ask(
        `${who} creates the bundle ${name}`,
        "POST",
        path,
        { metadata: { name }, spec: { signerName, trustBundle } },
        sender,
        () => "created",
      );
    }
  }
}

export const topics = [node, impersonating, connecting, claiming, attesting];
