// Repositories that need neither kubectl nor helm. The others are in test/compat/plan.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { job, workload } from "../../../test/support/cluster.ts";
import { scratchFolder } from "../../../test/support/folders.ts";
import {
  claim,
  configMap,
  customObject,
  customResourceDefinition,
  running,
  service,
  yamlOf,
} from "../../../test/support/plan.ts";
import { application, OWN_URL, repositoryWith, writeFiles } from "../../../test/support/repository.ts";

const web = (image = "app:1", spec = {}) => workload("Deployment", "web", { replicas: 2, image, ...spec });
const BAD = "app:does-not-exist";

describe("environments", () => {
  test.for([
    ["production", "staging"],
    ["east", "west"],
  ])("a change to %s is not hidden by %s", async ([first, second]) => {
    const { plan } = repositoryWith({ [`${first}/web.yaml`]: web(), [`${second}/web.yaml`]: web() });
    const { actions, problems } = await plan({ [`${first}/web.yaml`]: web(BAD) });
    expect(actions).toEqual([`${first}: update Deployment web`]);
    expect(problems).toEqual([`error stuck-rollout ${first}/web.yaml`]);
  });

  test("folders that do not collide are one cluster, in which a new collision is a duplicate", async () => {
    const front = service("front", { app: "web" });
    const { plan } = repositoryWith({ "a/web.yaml": web(), "b/front.yaml": front });
    const { problems } = await plan({ "a/front.yaml": service("front", { app: "other" }) });
    expect(problems).toContain("error duplicate-object b/front.yaml");
    expect((await plan({ "a/front.yaml": null, "a/web.yaml": web("app:1", { replicas: 0 }) })).problems).toEqual([
      "error service-unreachable a/web.yaml",
    ]);
  });

  test("a new environment may have what the plan cannot see, and a deleted folder is pruned only when asked", async () => {
    const needy = web("app:1", running("app:1", { envFrom: [{ secretRef: { name: "db" } }] }));
    const { plan } = repositoryWith({ "prod/web.yaml": needy });
    expect((await plan({ "dev/web.yaml": needy })).problems).toEqual(["warning unverified-reference dev/web.yaml"]);
    const gone = { dev: null, prod: null };
    expect((await plan(gone, { paths: ["prod"] })).problems).toEqual(["warning no-effect HEAD:prod/web.yaml"]);
    expect((await plan(gone, { paths: ["prod"], prune: true })).actions).toEqual(["delete Deployment web"]);
  });

  test("in a large environment, what the change cannot reach still tells what the cluster has", async () => {
    const others = Array.from({ length: 200 }, (_, index) => configMap(`c${index}`, {}, { namespace: "other" }));
    const onPool = running("app:1", {}, { nodeSelector: { pool: "batch" }, priorityClassName: "high" });
    const batch = { ...workload("Deployment", "batch", onPool), metadata: { name: "batch", namespace: "other" } };
    const { plan } = repositoryWith({ "k8s/others.yaml": [...others, batch], "k8s/web.yaml": web() });
    const { objects, problems } = await plan({ "k8s/web.yaml": web("app:1", onPool) });
    expect([objects.length, objects[0].rollout.outcome, problems]).toEqual([202, "complete", []]);
  });
});

test("an object that is too large for client-side apply is refused only if the start had it smaller", async () => {
  const large = (name, b) => configMap(name, { data: { a: "x".repeat(270_000), b } });
  const { plan } = repositoryWith({ "old.yaml": large("old", "1"), "grown.yaml": configMap("grown") });
  const { actions, problems } = await plan({ "old.yaml": large("old", "2"), "grown.yaml": large("grown", "2") });
  expect(actions).toEqual(["rejected ConfigMap grown", "update ConfigMap old"]);
  expect(problems).toEqual(["error invalid grown.yaml"]);
});

test("an API version of a later release is met with --kube-version, and not with migrate", async () => {
  const policy = { apiVersion: "admissionregistration.k8s.io/v1", kind: "MutatingAdmissionPolicy" };
  const { plan } = repositoryWith({ "c.yaml": configMap("c") });
  const { objects } = await plan({ "a.yaml": { ...policy, metadata: { name: "a" } } }, { kubeMinor: 34 });
  expect(objects[0].findings).toMatchObject([{ flagAdvice: "If the cluster is newer, pass --kube-version." }]);
});

describe("what is not read", () => {
  test("is named, unless it is documentation or only a comment", async () => {
    const { plan } = repositoryWith({ "web.yaml": web(), "main.jsonnet": "{}", "README.md": "a", "t.yaml": "a: 1" });
    const edits = {
      "web.yaml": `# Hello\n${yamlOf([web()])}`,
      "main.jsonnet": "{a: 1}",
      "README.md": "b",
      "t.yaml": "a: 2",
    };
    expect((await plan(edits)).problems).toEqual(["warning no-effect main.jsonnet", "warning no-effect t.yaml"]);
  });

  test("is named if it only looks like documentation, or like git's", async () => {
    const filesWith = (a) => ({ ".gitops/a.yaml": { a }, ".github/a.yaml": { a }, "OWNERS-role.yaml": { a } });
    const { problems } = await repositoryWith({ "web.yaml": web(), ...filesWith(1) }).plan(filesWith(2));
    expect(problems).toEqual(["warning no-effect .gitops/a.yaml", "warning no-effect OWNERS-role.yaml"]);
  });

  test("is accepted by its path from the top, also when it is deleted", async () => {
    const accept = [{ code: "no-effect", file: "src/**", reason: "It is not deployed" }];
    const { plan } = repositoryWith({ "web.yaml": web(), "src/a": "a", "src/b": "b", ".wherry.yaml": { accept } });
    const { findings } = await plan({ "src/a": "c", "src/b": null });
    expect(findings.map(({ accepted }) => accepted)).toEqual(["It is not deployed", "It is not deployed"]);
  });

  test("includes the branch that an Application moves to", async () => {
    const on = (targetRevision) => ({ "argo/a.yaml": application("a", { path: "app", targetRevision }) });
    const { plan } = repositoryWith({ ...on("HEAD"), "app/c.yaml": configMap("c") });
    expect((await plan(on("main"))).problems).toEqual([]);
    expect((await plan(on("trial"))).problems).toEqual(["warning not-rendered argo/a.yaml"]);
  });

  test("includes a file that Argo CD is told to skip", async () => {
    const skipped = (name) => ({ "app/x.yaml": `# +argocd:skip-file-rendering\n${yamlOf([configMap(name)])}` });
    const files = { "argo/a.yaml": application("a", { path: "app" }), "app/c.yaml": configMap("c"), ...skipped("x") };
    const { actions, problems } = await repositoryWith(files).plan(skipped("NO_NAME"));
    expect([actions, problems]).toEqual([[], ["warning no-effect app/x.yaml"]]);
  });

  test.for([
    ["ssa", "Ignore"],
    ["reconcile", "disabled"],
  ])("includes an object with Flux's %s: %s", async ([name, value]) => {
    const metadata = { name: "web", annotations: { [`kustomize.toolkit.fluxcd.io/${name}`]: value } };
    const { plan } = repositoryWith({ "web.yaml": web() });
    const { actions, problems } = await plan({ "web.yaml": { ...web(BAD), metadata } });
    expect([actions, problems]).toEqual([[], ["warning no-effect web.yaml"]]);
  });

  test("a file that the change breaks is an error, and prunes nothing", async () => {
    const { plan } = repositoryWith({ "web.yaml": web(), "c.yaml": configMap("c") });
    const { actions, problems } = await plan({ "web.yaml": `${yamlOf([web()])}\t- broken` }, { prune: true });
    expect([actions, problems]).toEqual([[], ["error render-failed web.yaml"]]);
  });

  test("a broken file that the change mends starts a plan, in which its needs are met", async () => {
    const needy = web("app:1", running("app:1", { envFrom: [{ secretRef: { name: "db" } }] }));
    const { actions, problems } = await repositoryWith({ "web.yaml": `${yamlOf([needy])}\t- broken` }).plan({
      "web.yaml": needy,
    });
    expect([actions, problems]).toEqual([["create Deployment web"], ["warning not-rendered web.yaml"]]);
  });

  test("a template of another tool, and another tool's configuration, fail nothing", async () => {
    const template = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ ${name} }}\n{% if a %}\n`;
    const skaffold = { apiVersion: "skaffold/v3", kind: "Config", metadata: { name: "app" } };
    const { plan } = repositoryWith({ "web.yaml": web(), "roles/c.yaml": template("a") });
    const { problems } = await plan({ "roles/c.yaml": template("b"), "skaffold.yaml": skaffold });
    expect(problems).toEqual(["warning not-rendered roles/c.yaml", "warning no-effect skaffold.yaml"]);
  });

  test("an edit to an object that was refused before too is named", async () => {
    const { plan } = repositoryWith({ "web.yaml": web("app:1", { replicas: -1 }) });
    const { problems, findings } = await plan({ "web.yaml": web("app:2", { replicas: -1 }) });
    expect(problems).toEqual(["warning no-effect web.yaml"]);
    expect(findings[0].message).toContain("refuses at both ends");
  });

  test("a link that leads out of the repository is not followed", async () => {
    const outside = scratchFolder();
    writeFiles(outside, { "private.yaml": configMap("private") });
    const { top, plan } = repositoryWith({ "web.yaml": web() });
    symlinkSync(join(outside, "private.yaml"), join(top, "link.yaml"));
    const { actions, problems } = await plan();
    expect([actions, problems]).toEqual([[], ["warning no-effect link.yaml"]]);
  });

  test("a large definition's schema is read when it changes, and when its objects do", async () => {
    const fields = Array.from({ length: 300 }, (_, index) => [`field${index}`, { type: "string" }]);
    const definition = (type) =>
      customResourceDefinition("Boat", "boats", { properties: { ...Object.fromEntries(fields), size: { type } } });
    const boat = (size) => customObject("Boat", "b", { size });
    const { plan } = repositoryWith({ "crd.yaml": definition("integer"), "boat.yaml": boat(1) });
    expect((await plan({ "boat.yaml": boat("big") })).problems).toEqual(["error invalid boat.yaml"]);
    const { objects } = await plan({ "crd.yaml": definition("number"), "boat.yaml": boat(1) });
    expect(objects.flatMap(({ changes }) => changes)).toMatchObject([{ before: '"integer"', after: '"number"' }]);
  });
});

describe("--render", () => {
  const script = (image) => `console.log(${JSON.stringify(yamlOf([web(image)]))})`;
  const node = JSON.stringify(process.execPath);

  test("runs at both ends, with the files that git ignores", async () => {
    const { plan } = repositoryWith({
      ".gitignore": "lib",
      "lib/a.cjs": "",
      "make.cjs": `require("./lib/a.cjs");${script("app:1")}`,
    });
    const { actions, problems } = await plan({ "make.cjs": script(BAD) }, { render: `${node} make.cjs` });
    expect([actions, problems]).toEqual([["update Deployment web"], ["error stuck-rollout <rendered>"]]);
  });

  test("may write its files, which are then not taken from the working tree for the start", async () => {
    const { plan } = repositoryWith({ ".gitignore": "out", "make.cjs": script("app:1") });
    const options = { render: `mkdir -p out && ${node} make.cjs > out/web.yaml`, paths: ["out"] };
    expect((await plan({ "make.cjs": script("app:2") }, options)).actions).toEqual(["update Deployment web"]);
  });
});

describe("Argo CD", () => {
  test("an Application applies its path in its namespace, prunes, and runs its hooks only if it changes", async () => {
    const hook = {
      ...job(""),
      metadata: { generateName: "migrate-", annotations: { "argocd.argoproj.io/hook": "PreSync" } },
    };
    const kept = configMap("kept", {}, { annotations: { "argocd.argoproj.io/sync-options": "Prune=false" } });
    const { plan } = repositoryWith({
      "argo/apps.yaml": [application("shop", { path: "shop" }), application("other", { path: "other" })],
      "shop/all.yaml": [web(), hook, kept, configMap("gone")],
      "other/all.yaml": [{ ...hook, metadata: { ...hook.metadata, generateName: "idle-" } }],
    });
    const { actions, objects, problems } = await plan({ "shop/all.yaml": [web("app:2"), hook] });
    expect(actions).toEqual([
      "update Deployment web",
      expect.stringMatching(/^create Job migrate-\w+/),
      "delete ConfigMap gone",
    ]);
    expect([objects.find(({ name }) => name === "web").namespace, problems]).toEqual(["shop", []]);
  });

  test.for([
    [[], []],
    [["resources-finalizer.argocd.argoproj.io"], ["delete PersistentVolumeClaim data"]],
  ])("a removed Application with the finalizers %j", async ([finalizers, deleted]) => {
    const { plan } = repositoryWith({
      "root.yaml": application("root", { path: "apps" }),
      "apps/keep.yaml": configMap("keep"),
      "apps/db.yaml": application("db", { path: "db" }, {}, { finalizers }),
      "db/claim.yaml": claim("data"),
    });
    expect((await plan({ "apps/db.yaml": null })).actions).toEqual(["delete Application db", ...deleted]);
  });

  test("a path that the change breaks is an error, and another repository's is a gap", async () => {
    const foreign = (targetRevision) =>
      application("far", { repoURL: "https://example.com/a/b", path: "far", targetRevision });
    const { plan } = repositoryWith({
      "a.yaml": application("shop", { path: "shop" }),
      "b.yaml": foreign("v1.0"),
      "shop/web.yaml": web(),
    });
    const { actions, problems } = await plan({
      "a.yaml": application("shop", { path: "shpo" }),
      "b.yaml": foreign("v1.1"),
    });
    expect(actions).toEqual(["update Application shop", "update Application far"]);
    expect(problems).toEqual(["error render-failed a.yaml", "warning not-rendered b.yaml"]);
  });

  test("a folder that nothing points at is named, and fails nothing", async () => {
    const { plan } = repositoryWith({
      "a.yaml": application("shop", { path: "shop" }),
      "shop/web.yaml": web(),
      "old/web.yaml": web(),
    });
    expect((await plan({ "old/web.yaml": web(BAD) })).problems).toEqual([
      "warning stuck-rollout old/web.yaml",
      "warning not-deployed old/web.yaml",
    ]);
  });

  const set = (generator, name, path, cluster, goTemplate = false) => ({
    apiVersion: "argoproj.io/v1alpha1",
    kind: "ApplicationSet",
    metadata: { name: "all", namespace: "argocd" },
    spec: {
      goTemplate,
      generators: [generator],
      template: application(name, { path }, { destination: { name: cluster, namespace: "shop" } }),
    },
  });
  const git = (fields) => ({ git: { repoURL: OWN_URL, ...fields } });
  const list = { list: { elements: [{ site: "a" }, { site: "b" }] } };

  test.for([
    ["list", set(list, "{{site}}", "sites/{{ site }}", "{{site}}")],
    [
      "git directories",
      set(git({ directories: [{ path: "sites/*" }] }), "{{path.basename}}", "{{path}}", "{{path[1]}}"),
    ],
    [
      "git files",
      set(
        git({ files: [{ path: "sites/**/site.txt" }] }),
        "{{.site.name}}",
        "{{.path.path}}",
        "{{index .path.segments 1}}",
        true,
      ),
    ],
    [
      "matrix",
      set(
        { matrix: { generators: [list, git({ directories: [{ path: "sites/{{site}}" }] })] } },
        "{{site}}",
        "{{path}}",
        "{{site}}",
      ),
    ],
  ])("an ApplicationSet with a %s generator gives each cluster a plan", async ([, applicationSet]) => {
    const site = (name) => ({ [`sites/${name}/web.yaml`]: web(), [`sites/${name}/site.txt`]: { site: { name } } });
    const { plan } = repositoryWith({ "set.yaml": applicationSet, ...site("a"), ...site("b") });
    const { actions, problems } = await plan({ "sites/a/web.yaml": web(BAD) });
    expect([actions, problems]).toEqual([["a: update Deployment web"], ["error stuck-rollout sites/a/web.yaml"]]);
  });
});

describe("accepting a finding", () => {
  const recreated = (annotations = {}) => ({
    ...web("app:2", { strategy: { type: "Recreate" } }),
    metadata: { name: "web", annotations },
  });

  test.for([
    ["an annotation", { "web.yaml": recreated({ "plan.wherry/accept-downtime": "A new schema" }) }],
    [
      "the file",
      {
        "web.yaml": recreated(),
        ".wherry.yaml": { accept: [{ code: "downtime", name: "w*", reason: "A new schema" }] },
      },
    ],
  ])("%s gives its reason", async ([, edits]) => {
    const { objects, problems } = await repositoryWith({ "web.yaml": web() }).plan(edits);
    expect(objects[0].findings).toMatchObject([{ code: "downtime", severity: "info", accepted: "A new schema" }]);
    expect(problems).toEqual([]);
  });

  test("needs a reason, and holds only for what it names", async () => {
    const { plan } = repositoryWith({ "web.yaml": web() });
    const edits = (entry) => ({
      "web.yaml": recreated({ "plan.wherry/accept-downtime": "" }),
      ".wherry.yaml": { accept: [entry] },
    });
    expect((await plan(edits({ code: "downtime", name: "db", reason: "r" }))).problems).toEqual([
      "error downtime web.yaml",
    ]);
    await expect(plan(edits({ code: "downtime" }))).rejects.toThrow(
      ".wherry.yaml:2: an accepted finding needs a code and a reason",
    );
    await expect(plan(edits({ code: "downtim", reason: "r" }))).rejects.toThrow("no finding with the code downtim");
    await expect(plan(edits({ code: "downtime", reason: "r", nmae: "db" }))).rejects.toThrow("there is no field nmae");
  });
});

const autoscaler = (name, minReplicas) => ({
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  metadata: { name },
  spec: {
    minReplicas,
    maxReplicas: 5,
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name },
    metrics: [{ type: "External", external: { metric: { name: "queue" }, target: { type: "Value", value: "1" } } }],
  },
});

test("the cluster has the release and the gates that the start needs, and no others", async () => {
  const binding = (name) => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingAdmissionPolicyBinding",
    metadata: { name },
    spec: { policyName: name },
  });
  const files = (name) => ({
    [`k8s/${name}-binding.yaml`]: binding(name),
    [`k8s/${name}-scaled.yaml`]: [workload("Deployment", name), autoscaler(name, 0)],
  });
  expect((await repositoryWith(files("old")).plan(files("new"))).problems).toEqual([]);
  const { problems } = await repositoryWith({ "k8s/web.yaml": web() }).plan(files("new"));
  expect(problems.map((each) => each.replace(/ .* /, " ")).sort()).toEqual([
    "error k8s/new-binding.yaml",
    "error k8s/new-scaled.yaml",
  ]);
});

test.for([
  [["RespectIgnoreDifferences=true"], []],
  [[], ["warning autoscaler-conflict web/web.yaml"]],
])("with the sync options %j, replicas whose differences Argo CD ignores give %j", async ([syncOptions, expected]) => {
  const ignoreDifferences = [{ group: "apps", kind: "Deployment", jsonPointers: ["/spec/replicas"] }];
  const app = application("web", { path: "web" }, { ignoreDifferences, syncPolicy: { syncOptions } });
  const { plan } = repositoryWith({ "apps/web.yaml": app, "web/web.yaml": web() });
  const { problems, objects } = await plan({ "web/web.yaml": [web("app:1", { replicas: 4 }), autoscaler("web", 1)] });
  expect(problems).toEqual(expected);
  expect(objects.find(({ kind }) => kind === "Deployment").action).toBe(
    syncOptions.length > 0 ? "unchanged" : "update",
  );
});

test("a file that is renamed and edited is one change", async () => {
  const { plan } = repositoryWith({ "k8s/web.yaml": web() });
  const { actions, problems } = await plan({ "k8s/web.yaml": null, "k8s/site.yaml": web("app:2") });
  expect([actions, problems]).toEqual([["update Deployment web"], []]);
});

test("a duplicate key fails only the change that adds it", async () => {
  const repeating = (value, more = "") => `${yamlOf([configMap("c")])}data:\n  a: x\n  a: ${value}\n${more}`;
  const { plan } = repositoryWith({ "c.yaml": repeating("w"), "web.yaml": web() });
  expect((await plan({ "web.yaml": web("app:2") })).problems).toEqual([]);
  const edited = await plan({ "c.yaml": repeating("z") });
  expect([edited.actions, edited.problems]).toEqual([["update ConfigMap c", "update Deployment web"], []]);
  expect((await plan({ "c.yaml": repeating("z", "  b: x\n  b: x\n") })).problems).toEqual([
    "error render-failed c.yaml",
  ]);
});

test("a file of only comments comes and goes without a warning", async () => {
  const { plan } = repositoryWith({ "a.yaml": "# apiVersion: v1\n# kind: Secret\n", "web.yaml": web() });
  expect((await plan({ "a.yaml": null, "b.yaml": "# apiVersion: v1\n# kind: Service\n" })).problems).toEqual([]);
});

describe("an Application that applies its own folder", () => {
  const finalizers = ["resources-finalizer.argocd.argoproj.io"];
  const filesWith = (prune, namespace) => {
    const destination = { name: "in-cluster", namespace: "argocd" };
    const spec = { destination, syncPolicy: { automated: { prune } } };
    return {
      "apps/root.yaml": application("root", { path: "apps" }, spec, { namespace }),
      "apps/db.yaml": application("db", { path: "db" }, {}, { namespace, finalizers }),
      "db/claim.yaml": claim("data"),
    };
  };

  test.for(["argocd", undefined])("prunes another with all it holds, in the namespace %s", async (namespace) => {
    const { actions } = await repositoryWith(filesWith(true, namespace)).plan({ "apps/db.yaml": null });
    expect(actions).toEqual(["delete Application db", "delete PersistentVolumeClaim data"]);
  });

  test("deletes nothing if it does not prune", async () => {
    const { actions } = await repositoryWith(filesWith(false)).plan({ "apps/db.yaml": null }, { prune: false });
    expect(actions).toEqual([]);
  });
});

test("in a large environment, a class that goes is missed in every namespace", async () => {
  const networking = (kind, metadata, spec) => ({ apiVersion: "networking.k8s.io/v1", kind, metadata, spec });
  const defaultBackend = { service: { name: "front", port: { number: 80 } } };
  const { plan } = repositoryWith({
    "many.yaml": Array.from({ length: 151 }, (_, index) => configMap(`c${index}`)),
    "class.yaml": networking("IngressClass", { name: "edge" }, { controller: "a.example/b" }),
    "site.yaml": networking(
      "Ingress",
      { name: "site", namespace: "shop" },
      { ingressClassName: "edge", defaultBackend },
    ),
  });
  expect((await plan({ "class.yaml": null }, { prune: true })).problems).toEqual([
    expect.stringMatching(/^error broken-reference .*class.yaml$/),
  ]);
});

test("the kubelets of a new environment may allow an unsafe sysctl", async () => {
  const tuned = web("app:1", running("app:1", {}, { securityContext: { sysctls: [{ name: "net.a", value: "1" }] } }));
  const { plan } = repositoryWith({ "staging/web.yaml": tuned });
  const { problems, assumptions } = await plan({ "production/web.yaml": tuned });
  expect(problems).toEqual([]);
  expect(assumptions).toContain("Every node is taken to allow net.a.");
});

test("a target that gives way to a new root which cannot be read is only in doubt", async () => {
  const route = customObject("HTTPRoute", "site", {
    apiVersion: "gateway.networking.k8s.io/v1",
    spec: { rules: [{ backendRefs: [{ name: "front", port: 80 }] }] },
  });
  const { plan } = repositoryWith({
    "argo/a.yaml": application("a", { path: "a" }),
    "a/route.yaml": route,
    "a/front.yaml": service("front", { app: "web" }),
  });
  const severityAfter = async (edits) => (await plan(edits)).problems.find((each) => /broken-reference/.test(each));
  expect(await severityAfter({ "a/front.yaml": null })).toMatch(/^error/);
  const other = application("b", { repoURL: "https://example.com/team/other", path: "front" });
  expect(await severityAfter({ "argo/b.yaml": other })).toMatch(/^warning/);
});

test("a mirror's URL is this repository's at both ends, in whatever order it is met", async () => {
  const repoURL = "ssh://git.example.com/mirror/copy.git";
  const { plan } = repositoryWith({
    "argo/a.yaml": application("a", { repoURL, path: ".", directory: { include: "top.yaml" } }),
    "argo/b.yaml": application("b", { repoURL, path: "web" }),
    "top.yaml": configMap("c"),
    "web/web.yaml": web(),
  });
  const { actions, problems } = await plan({ "web/web.yaml": web("app:2") });
  expect([actions, problems]).toEqual([["update Deployment web"], []]);
});

test("in a large environment, a Traefik route of another namespace misses its Service", async () => {
  const services = [{ name: "front", namespace: "default", port: "80" }, { name: "api@internal" }];
  const route = { apiVersion: "traefik.io/v1alpha1", kind: "IngressRoute", spec: { routes: [{ services }] } };
  const { plan } = repositoryWith({
    "many.yaml": Array.from({ length: 151 }, (_, index) => configMap(`c${index}`, {}, { namespace: "other" })),
    "route.yaml": { ...route, metadata: { name: "site", namespace: "edge" } },
    "front.yaml": service("front", { app: "web" }),
  });
  expect((await plan({ "front.yaml": service("front", { app: "site" }) })).problems).toEqual([]);
  expect((await plan({ "front.yaml": service("back", { app: "web" }) }, { prune: true })).problems).toEqual([
    expect.stringMatching(/^error broken-reference .*front.yaml$/),
  ]);
});

test("under Argo CD, a Service gets the node port of one that the change deletes", async () => {
  const spec = { type: "NodePort", ports: [{ port: 80, nodePort: 30017 }] };
  const exposed = (name) => ({ ...service(name), spec });
  const { plan } = repositoryWith({ "argo/a.yaml": application("a", { path: "a" }), "a/front.yaml": exposed("old") });
  const { actions, problems } = await plan({ "a/front.yaml": exposed("new") });
  expect([actions, problems]).toEqual([["create Service new", "delete Service old"], []]);
  expect((await plan({ "a/front.yaml": [exposed("old"), exposed("new")] })).problems).toEqual([
    "error invalid a/front.yaml",
  ]);
});
