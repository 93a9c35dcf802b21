// Flags for kube-apiserver, each set with the requests that show its effect.
import { createPublicKey, createVerify } from "node:crypto";
import { isIP } from "node:net";
import { createSigningRequest } from "../../src/pki/requests.ts";
import { configMap, container, merge, pod, template } from "../requests/support.ts";
import { builtInApiServices, managedApiServices } from "./api-services.ts";
import { privateKey } from "./control-plane.ts";
import { aggregatedRoles, ownService, quotaAsWritten, unavailableApis } from "./no-controllers.ts";

const RBAC = "rbac.authorization.k8s.io";
const WHO = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
const CLAIMS = "/apis/networking.k8s.io/v1/ipaddresses";
const bearer = (token) => ({ authorization: `Bearer ${token}` });
/** With this header the session sends no certificate, and the server sees no credentials. */
const nobody = { authorization: "None" };
const names = ({ items }) => items.map(({ metadata }) => metadata.name).sort();
const nothing = () => null;
const privileged = { containers: [container({ securityContext: { privileged: true } })] };

async function bareServer({ ask, send, settle, until, core, group }) {
  await until("/apis/discovery.k8s.io/v1/endpointslices", ({ items }) => items.length > 0);
  for (const plural of ["nodes", "serviceaccounts", "pods", "services"])
    await ask(`all ${plural}`, "GET", `/api/v1/${plural}`, undefined, {}, names);
  await ask("storage classes", "GET", "/apis/storage.k8s.io/v1/storageclasses", undefined, {}, names);
  await ask("groups", "GET", "/apis", undefined, {}, ({ groups }) => groups.map(({ name }) => name));
  const authentication = "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication";
  await ask("authentication", "GET", authentication, undefined, {}, ({ data }) => Object.keys(data));
  const withoutPort = (object) =>
    JSON.parse(JSON.stringify(object, (key, value) => (key === "port" ? undefined : value)));
  for (const path of [
    "/api/v1/namespaces/default/endpoints",
    "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices",
  ])
    await ask(path, "GET", `${path}/kubernetes`, undefined, {}, withoutPort);
  await ask("a privileged pod", "POST", `${core}/pods`, pod("a", privileged), {}, ({ spec }) => spec);
  await ask("the logs of a pod with no node", "GET", `${core}/pods/a/log`);
  await send("POST", `${core}/pods`, pod("b", { nodeName: "absent" }));
  await ask("the logs of a pod whose node is absent", "GET", `${core}/pods/b/log`);
  await ask("exec in a pod whose node is absent", "POST", `${core}/pods/b/exec?command=a&stdout=1`);
  const spec = { selector: { matchLabels: template.metadata.labels }, template };
  await send("POST", `${group("apps")}/deployments`, { metadata: { name: "a" }, spec });
  await send("POST", "/api/v1/nodes", { metadata: { name: "n", labels: { "sim.wherry/node": "true" } } });
  await settle();
  await ask("a Deployment's status", "GET", `${group("apps")}/deployments/a`, undefined, {}, ({ status }) => status);
  await ask("a Node", "GET", "/api/v1/nodes/n", undefined, {}, ({ spec, status }) => [spec, status.conditions]);
  await send("POST", `${core}/pods`, pod("c", { nodeName: "n" }));
  await ask("the logs of a pod whose node has no kubelet", "GET", `${core}/pods/c/log`);
  const whoAmI = ({ status }) => JSON.parse(JSON.stringify(status).replace(/=[0-9a-f]{64}/, "=DIGEST"));
  await ask("who holds the certificate", "POST", WHO, {}, {}, whoAmI);
  await ask("health, for nobody", "GET", "/healthz", undefined, nobody);
  await ask("pods, for nobody", "GET", `${core}/pods`, undefined, nobody);
}

async function signingRequests({ ask }) {
  for (const organization of ["system:masters", "staff"]) {
    const { request } = createSigningRequest({ commonName: "a", organization });
    for (const signerName of ["kubernetes.io/kube-apiserver-client", "example.com/other"]) {
      const body = { metadata: { name: "a" }, spec: { request: btoa(request), signerName, usages: ["client auth"] } };
      const path = "/apis/certificates.k8s.io/v1/certificatesigningrequests?dryRun=All";
      await ask(`a certificate for ${organization} from ${signerName}`, "POST", path, body, {}, nothing);
    }
  }
}

async function accountTokens({ ask, send, core }) {
  await send("POST", `${core}/serviceaccounts`, { metadata: { name: "robot" } });
  const { token } = (await send("POST", `${core}/serviceaccounts/robot/token`, { spec: {} })).status;
  const [header, claims] = token.split(".", 2).map((part) => JSON.parse(Buffer.from(part, "base64url")));
  const describe = ({ keys }) => ({
    token: [header.alg, claims.iss, claims.aud],
    keys: keys.map((key) => [Object.keys(key), key.alg, key.kid === header.kid]),
    isSigned:
      keys[0].kid === header.kid &&
      createVerify(`sha${header.alg.slice(2)}`)
        .update(token.replace(/\.[^.]*$/, ""))
        .verify(
          { key: createPublicKey({ key: keys[0], format: "jwk" }), dsaEncoding: "ieee-p1363" },
          token.split(".")[2],
          "base64url",
        ),
  });
  await ask("the token's keys", "GET", "/openid/v1/jwks", undefined, {}, describe);
  await ask(
    "the issuer",
    "GET",
    "/.well-known/openid-configuration",
    undefined,
    {},
    ({ jwks_uri: _, ...rest }) => rest,
  );
  await ask("who holds the token", "POST", WHO, {}, bearer(token), ({ status }) => status);
}

async function staticTokens({ ask, send }) {
  const stringData = {
    "token-id": "abcdef",
    "token-secret": "0123456789abcdef",
    "usage-bootstrap-authentication": "true",
  };
  const secret = { metadata: { name: "bootstrap-token-abcdef" }, type: "bootstrap.kubernetes.io/token", stringData };
  await send("POST", "/api/v1/namespaces/kube-system/secrets", secret);
  for (const token of ["one", "two", "three", "four", "abcdef.0123456789abcdef"]) {
    await ask(`who holds ${token}`, "POST", WHO, {}, bearer(token), ({ status }) => status);
    const path = "/apis/authentication.k8s.io/v1/tokenreviews";
    await ask(`a review of ${token}`, "POST", path, { spec: { token } }, {}, ({ status }) => status);
  }
}

async function upstreamDefaults({ ask, core, group }) {
  await ask("health, for nobody", "GET", "/healthz", undefined, nobody);
  await ask("pods, for a stranger", "GET", `${core}/pods`, undefined, { "impersonate-user": "stranger" }, names);
  await ask("a pod with no account", "POST", `${core}/pods`, pod("a"));
  const jobTemplate = { spec: { template: { spec: { ...privileged, restartPolicy: "Never" } } } };
  const cronJob = { metadata: { name: "a" }, spec: { schedule: "@daily", jobTemplate } };
  await ask("a privileged CronJob", "POST", `${group("batch")}/cronjobs`, cronJob);
  const spec = { initContainers: privileged.containers, containers: [container({ name: "b" })] };
  await ask("a privileged template", "POST", `${core}/podtemplates`, { metadata: { name: "a" }, template: { spec } });
}

async function fewerApis({ ask, settle, core, group }) {
  await settle();
  const versions = ({ groups }) => groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion));
  await ask("versions", "GET", "/apis", undefined, {}, versions);
  await ask("batch", "GET", "/apis/batch/v1", undefined, {}, ({ resources }) => resources.map(({ name }) => name));
  await ask("APIServices", "GET", "/apis/apiregistration.k8s.io/v1/apiservices", undefined, {}, names);
  for (const path of [
    `${group("batch")}/jobs`,
    `${group("batch")}/cronjobs`,
    `${group("autoscaling")}/horizontalpodautoscalers`,
  ])
    await ask(path, "GET", path, undefined, {}, names);
  await ask("a streamed list", "GET", `${core}/pods?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan`);
  const service = { metadata: { name: "a" }, spec: { type: "NodePort", ports: [{ port: 80, nodePort: 30_000 }] } };
  await ask("a node port", "POST", `${core}/services`, service);
}

async function ownerReferences({ ask, send, settle, core, group }) {
  const rule = (resource, ...verbs) => ({ apiGroups: ["*"], resources: [resource], verbs });
  const writer = rule("configmaps", "create", "patch");
  const users = {
    writer: [writer],
    deleter: [writer, rule("configmaps", "delete")],
    finalizer: [
      writer,
      { ...rule("deployments/finalizers", "update"), resourceNames: ["a"] },
      rule("nodes/finalizers", "update"),
    ],
    "wherry-admin": [],
  };
  for (const [name, rules] of Object.entries(users)) {
    await send("POST", `${group(RBAC)}/roles`, { metadata: { name }, rules });
    const binding = { roleRef: { kind: "Role", name }, subjects: [{ kind: "User", name }] };
    await send("POST", `${group(RBAC)}/rolebindings`, { metadata: { name }, ...binding });
  }
  const owner = { apiVersion: "apps/v1", kind: "Deployment", name: "a", uid: "1" };
  const blocked = { ...owner, blockOwnerDeletion: true };
  const cases = {
    none: [],
    plain: [owner],
    blocked: [blocked],
    "another name": [{ ...blocked, name: "b", uid: "2" }],
    "a node": [{ ...blocked, apiVersion: "v1", kind: "Node", uid: "3" }],
    "an unknown kind": [{ ...blocked, kind: "Unknown", uid: "4" }],
  };
  await send("POST", `${core}/configmaps`, configMap("free"));
  await send("POST", `${core}/configmaps`, configMap("held", { metadata: { ownerReferences: [blocked] } }));
  await settle();
  for (const user of Object.keys(users)) {
    const headers = user === "wherry-admin" ? {} : { "impersonate-user": user };
    for (const [title, ownerReferences] of Object.entries(cases)) {
      const body = configMap("new", { metadata: { ownerReferences } });
      await ask(`${user} creates with ${title}`, "POST", `${core}/configmaps?dryRun=All`, body, headers, nothing);
      for (const name of ["free", "held"]) {
        const path = `${core}/configmaps/${name}?dryRun=All`;
        await ask(
          `${user} gives ${name} ${title}`,
          "PATCH",
          path,
          { metadata: { ownerReferences } },
          { ...headers, ...merge },
          nothing,
        );
      }
    }
  }
}

/** Creates Services with each mix of policy, families and addresses, and changes a few into each of the others. */
async function serviceFamilies({ ask, send, until, core }) {
  await until("/api/v1/services", ({ items }) => items.length > 0);
  const [v4, v6] = ["IPv4", "IPv6"];
  const [a4, a6] = ["10.0.0.5", "fd00::5"];
  const policies = ["SingleStack", "PreferDualStack", "RequireDualStack"];
  const familyLists = [[v4], [v6], [v4, v6], [v6, v4]];
  const addressLists = [[a4], [a6], [a4, a6], [a6, a4]];
  const withAddresses = (clusterIPs) => ({ clusterIP: clusterIPs[0], clusterIPs });
  const summary = ({ spec: { ipFamilyPolicy, ipFamilies, clusterIPs } }) => [
    ipFamilyPolicy,
    ipFamilies,
    clusterIPs?.map((ip) => ([a4, a6, "None"].includes(ip) ? ip : isIP(ip))),
  ];
  const serviceOf = (spec) => ({ metadata: { name: "a" }, spec: { ports: [{ port: 80 }], ...spec } });
  const mixes = [undefined, ...policies].flatMap((ipFamilyPolicy) =>
    [{}, ...familyLists.map((ipFamilies) => ({ ipFamilies })), ...addressLists.map(withAddresses)].map((rest) => ({
      ipFamilyPolicy,
      ...rest,
    })),
  );
  const headless = mixes.filter(({ clusterIP }) => !clusterIP).map((mix) => ({ ...mix, clusterIP: "None" }));
  const odd = [["fd01::5"], ["fd00::1"], ["FD00::5"], ["10.0.0.6", "fd01::5"], ["010.0.0.7"]].map((ips) => ({
    ipFamilyPolicy: policies[1],
    ...withAddresses(ips),
  }));
  const path = `${core}/services`;
  const claimed = ({ items }) => items.map(({ metadata: { name, labels } }) => [isIP(name), labels]).sort();
  for (const before of [withAddresses([a6]), { ipFamilyPolicy: policies[1], ...withAddresses([a6, a4]) }]) {
    for (const spec of [...mixes, { type: "ExternalName", externalName: "a" }]) {
      const title = `from ${JSON.stringify(before.clusterIPs)} to ${JSON.stringify(spec)}`;
      if (
        (await ask(`create ${JSON.stringify(before)}`, "POST", path, serviceOf(before), {}, summary)).kind !== "Service"
      )
        break;
      const { kind } = await ask(title, "PATCH", `${path}/a`, { spec }, merge, summary);
      // Upstream sometimes loses the claim on an address that an update has added, so only releases are compared.
      const releases = spec.type || spec.ipFamilyPolicy === "SingleStack";
      if (kind === "Service" && releases) await ask(`claims ${title}`, "GET", CLAIMS, undefined, {}, claimed);
      await send("DELETE", `${path}/a`);
    }
  }
  for (const spec of [
    ...mixes,
    ...headless,
    ...headless.slice(0, 10).map((mix) => ({ ...mix, selector: { a: "b" } })),
    ...odd,
  ]) {
    const { kind } = await ask(`create ${JSON.stringify(spec)}`, "POST", path, serviceOf(spec), {}, summary);
    if (kind === "Service") await send("DELETE", `${path}/a`);
  }
  await ask(
    "kubernetes",
    "GET",
    "/api/v1/namespaces/default/services/kubernetes",
    undefined,
    {},
    ({ spec }) => spec.clusterIPs,
  );
  await ask("ranges", "GET", "/apis/networking.k8s.io/v1/servicecidrs/kubernetes", undefined, {}, ({ spec }) => spec);
}

const tokenFile = 'one,ann,1\r\ntwo,bob,,"a,b"\r\n\r\nthree,"c ""d""",3,system:authenticated\r\n';

export const topics = {
  "envtest's flags": { parts: [bareServer, signingRequests, accountTokens] },
  "no controllers": { parts: [aggregatedRoles, quotaAsWritten, unavailableApis, ownService] },
  "local APIServices": { parts: [managedApiServices, builtInApiServices] },
  "upstream's defaults": {
    flags: { "authorization-mode": undefined, "allow-privileged": undefined, "disable-admission-plugins": undefined },
    parts: [upstreamDefaults],
  },
  "an RSA key and a file of tokens": {
    files: () => ({ "tokens.key": privateKey("rsa", { modulusLength: 2048 }), "tokens.csv": tokenFile }),
    flags: { "token-auth-file": "tokens.csv", "api-audiences": "a,b" },
    parts: [accountTokens, staticTokens],
  },
  "a key that is not trusted": {
    files: () => ({ "other.key": privateKey("ec", { namedCurve: "P-384" }) }),
    flags: {
      "service-account-signing-key-file": "other.key",
      "enable-bootstrap-token-auth": true,
      "service-account-issuer": ["https://new.test", "old"],
    },
    parts: [accountTokens, staticTokens],
  },
  "fewer APIs": {
    flags: {
      "runtime-config": "api/beta=false,batch/v1/cronjobs=false,policy/v1=false,autoscaling/v1=false,apps/v1",
      "feature-gates": "kube:WatchList=false,kube:SidecarContainers=true",
      "service-node-port-range": "4000+10",
    },
    parts: [fewerApis],
  },
  IPv6: {
    flags: { "service-cluster-ip-range": "fd00::/64", "advertise-address": "2001:db8::1" },
    parts: [serviceFamilies],
  },
  "dual stack": { flags: { "service-cluster-ip-range": "10.0.0.0/24,fd00::/108" }, parts: [serviceFamilies] },
  "owner references": {
    flags: { "enable-admission-plugins": "OwnerReferencesPermissionEnforcement" },
    parts: [ownerReferences],
  },
};
