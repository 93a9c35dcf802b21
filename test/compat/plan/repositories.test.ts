// Repositories that need kubectl or helm. The others are in src/plan/repository.
import { chmodSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { capabilityFlags } from "../../../src/manifests/helm.ts";
import { workload } from "../../support/cluster.ts";
import { scratchFolder } from "../../support/folders.ts";
import { claim, claims, configMap, running, secret, yamlOf } from "../../support/plan.ts";
import { start } from "../../support/processes.ts";
import { withTools } from "../../support/reference.ts";
import { application, OWN_URL, repositoryWith, writeFiles } from "../../support/repository.ts";
import { serveChart } from "./chart-server.ts";

beforeAll(() => vi.stubEnv("PATH", withTools().env.PATH), 300_000);
beforeEach(() => void vi.stubEnv("XDG_CACHE_HOME", scratchFolder()));
afterAll(() => vi.unstubAllEnvs());

const web = (image = "app:1", spec = {}) => workload("Deployment", "web", { replicas: 2, image, ...spec });
const BAD = "app:does-not-exist";
const chartFile = (name, fields = {}) => ({ apiVersion: "v2", name, version: "1.0.0", ...fields });
const webTemplate = yamlOf([web("IMAGE")]).replace("IMAGE", "{{ .Values.image }}");

/** Version 2 of this chart changes an immutable field. */
const databaseChart = (storage) => ({
  "values.yaml": { image: "db:1" },
  "templates/db.yaml": yamlOf([
    workload("StatefulSet", "db", { replicas: 1, image: "IMAGE", volumeClaimTemplates: claims(storage) }),
  ]).replace("IMAGE", "{{ .Values.image }}"),
});
const serveDatabase = () => serveChart("db", { "1.0.0": databaseChart("1Gi"), "2.0.0": databaseChart("2Gi") });

const flux = (apiVersion, kind) => (name, spec) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: "flux-system" },
  spec,
});
const kustomization = (name, path, spec = {}) =>
  flux("kustomize.toolkit.fluxcd.io/v1", "Kustomization")(name, {
    path,
    prune: true,
    sourceRef: { kind: "GitRepository", name: "flux-system" },
    ...spec,
  });
const helmRelease = flux("helm.toolkit.fluxcd.io/v2", "HelmRelease");
const source = (kind, spec) => flux("source.toolkit.fluxcd.io/v1", kind)("charts", spec);
const fromRepository = (version, spec = {}) =>
  helmRelease("db", {
    chart: { spec: { chart: "db", version, sourceRef: { kind: "HelmRepository", name: "charts" } } },
    ...spec,
  });

describe("kustomize", () => {
  const overlays = {
    "base/kustomization.yaml": { resources: ["web.yaml"], configMapGenerator: [{ name: "settings", envs: [".env"] }] },
    "base/web.yaml": web(),
    "base/.env": "A=1\n",
    ".gitignore": ".env",
    "overlays/prod/kustomization.yaml": { resources: ["../../base"] },
    "overlays/staging/kustomization.yaml": { resources: ["../../base"], images: [{ name: "app", newTag: "9" }] },
  };

  test("each overlay gets a plan and the base none, with the files that git ignores", async () => {
    const { actions, problems } = await repositoryWith(overlays).plan({
      "base/web.yaml": web(BAD),
      "base/unlisted.yaml": configMap("c"),
    });
    expect(actions).toEqual(["overlays/prod: update Deployment web"]);
    expect(problems).toEqual(["error stuck-rollout base/web.yaml", "warning no-effect base/unlisted.yaml"]);
  });

  test("an error that names no changed file points at the kustomization", async () => {
    const { problems } = await repositoryWith(overlays).plan({
      "base/web.yaml": web("app:2"),
      "overlays/prod/kustomization.yaml": { resources: ["../../base", "gone.yaml"] },
    });
    expect(problems).toEqual(["error render-failed overlays/prod/kustomization.yaml"]);
  });

  test("an overlay that the change breaks is an error", async () => {
    const { problems } = await repositoryWith(overlays).plan({
      "overlays/prod/kustomization.yaml": { resources: ["../../base", "gone.yaml"] },
    });
    expect(problems).toEqual(["error render-failed overlays/prod/kustomization.yaml"]);
  });

  test("a base that is no longer listed is not applied by itself", async () => {
    const { plan } = repositoryWith({
      "site/kustomization.yaml": { resources: ["../a", "c.yaml"] },
      "site/c.yaml": configMap("c"),
      "a/kustomization.yaml": { resources: ["web.yaml"] },
      "a/web.yaml": web(),
    });
    expect((await plan({ "site/kustomization.yaml": { resources: ["c.yaml"] } }, { prune: true })).actions).toEqual([
      "delete Deployment web",
    ]);
  });

  test("no file makes it run a program, or read outside the repository", async () => {
    const outside = scratchFolder();
    writeFiles(outside, { token: "private-text" });
    const { top, plan } = repositoryWith({ "web.yaml": web(), "run.sh": `#!/bin/sh\ntouch ${outside}/ran\n` });
    chmodSync(join(top, "run.sh"), 0o755);
    const annotations = { "config.kubernetes.io/function": `exec: {path: ${top}/run.sh}` };
    const result = await plan({
      "a/kustomization.yaml": { generators: ["plugin.yaml"] },
      "a/plugin.yaml": { apiVersion: "example.com/v1", kind: "Plugin", metadata: { name: "p", annotations } },
      "b/kustomization.yaml": { configMapGenerator: [{ name: "c", Files: [`${outside}/token`] }] },
      "c/kustomization.yaml": {
        helmCharts: [{ name: "x", repo: "s3://bucket", releaseName: `--post-renderer=${top}/run.sh` }],
      },
    });
    expect(existsSync(join(outside, "ran"))).toBe(false);
    expect(result.actions).toEqual([]);
    expect(result.problems).toEqual(
      expect.arrayContaining([
        "error render-failed b/kustomization.yaml",
        "warning not-rendered a/plugin.yaml",
        "warning not-rendered c/kustomization.yaml",
      ]),
    );
  });
});

describe("Flux", () => {
  const variable = (name) => `\${${name}}`;
  const cluster = (name, tag) => ({
    [`clusters/${name}/flux-system/kustomization.yaml`]: { resources: ["sync.yaml"] },
    [`clusters/${name}/flux-system/sync.yaml`]: kustomization("flux-system", `./clusters/${name}`),
    [`clusters/${name}/variables.yaml`]: configMap("variables", { data: { TAG: tag } }, { namespace: "flux-system" }),
    [`clusters/${name}/apps.yaml`]: kustomization("apps", "./apps", {
      targetNamespace: "shop",
      postBuild: { substituteFrom: [{ kind: "ConfigMap", name: "variables" }] },
    }),
  });
  const encrypted = (text) => ({
    ...secret("db", { stringData: { password: `ENC[AES256_GCM,data:${text},type:str]` } }),
    sops: { version: "3.9.0" },
  });
  const reading = web("", running(`app:${variable("TAG")}`, { envFrom: [{ secretRef: { name: "db" } }] }));
  const files = {
    ...cluster("east", "1"),
    ...cluster("west", "1"),
    "apps/web/web.yaml": reading,
    "apps/db.yaml": encrypted("a"),
    "apps/old.yaml": configMap("old"),
  };

  test("each cluster substitutes its own variables", async () => {
    const { actions, problems } = await repositoryWith(files).plan(cluster("east", "does-not-exist"));
    expect(actions).toEqual(["clusters/east: update ConfigMap variables", "clusters/east: update Deployment web"]);
    expect(problems).toEqual(["error stuck-rollout apps/web/web.yaml"]);
  });

  test("without postBuild a variable stays as it is written, and is refused", async () => {
    const { plan } = repositoryWith({
      "cluster/apps.yaml": kustomization("apps", "./apps"),
      "apps/c.yaml": configMap("c"),
    });
    expect((await plan({ "apps/d.yaml": configMap(variable("NAME")) })).problems).toContain(
      "error invalid apps/d.yaml",
    );
  });

  test("it prunes, decrypts, and leaves a suspended Kustomization alone", async () => {
    const suspended = { "clusters/west/apps.yaml": kustomization("apps", "./apps", { suspend: true }) };
    const { actions, problems } = await repositoryWith(files).plan({
      "apps/old.yaml": null,
      "apps/db.yaml": encrypted("b"),
      ...suspended,
    });
    expect(actions).toEqual([
      "clusters/east: update Secret db",
      "clusters/east: delete ConfigMap old",
      "clusters/west: update Kustomization apps",
    ]);
    expect(problems).toEqual(["warning stale-config apps/web/web.yaml"]);
  });
});

describe("a file's own effect", () => {
  const named = (name) => yamlOf([configMap("NAME")]).replace("NAME", name);
  const chart = {
    "chart/Chart.yaml": chartFile("web"),
    "chart/values.yaml": { name: "a" },
    "chart/templates/c.yaml": named("{{ .Values.name }}"),
  };
  const fromGit = { chart: "./chart", sourceRef: { kind: "GitRepository", name: "flux-system" } };

  test("is not hidden by another file that changes the same chart", async () => {
    const filesWith = (text) => ({
      "chart/values.yaml": { name: text },
      "chart/env/prod.yaml": { name: text },
      "chart/templates/c.yaml": `${named("{{ .Values.name }}")}{{ if .Values.on }}data: {a: ${text}}{{ end }}`,
    });
    const { actions, problems } = await repositoryWith({ ...chart, ...filesWith("a") }).plan(filesWith("b"));
    expect(actions).toEqual(["create ConfigMap b", "delete ConfigMap a"]);
    expect(problems).toEqual(["warning no-effect chart/env/prod.yaml", "warning no-effect chart/templates/c.yaml"]);
  });

  test("is not hidden by another file that changes the same kustomization", async () => {
    const filesWith = (a) => ({
      "k/c.yaml": configMap("c", { data: { a } }),
      "k/patch.yaml": configMap("any", { data: { b: a } }),
    });
    const patches = [{ path: "patch.yaml", target: { name: "misspelt" } }];
    const { plan } = repositoryWith({ "k/kustomization.yaml": { resources: ["c.yaml"], patches }, ...filesWith("a") });
    expect((await plan(filesWith("b"))).problems).toEqual(["warning no-effect k/patch.yaml"]);
  });

  test("counts through a link to a folder, which Helm follows", async () => {
    const { top, plan } = repositoryWith({ ...chart, ".shared/d.yaml": named("d") });
    symlinkSync("../../.shared", join(top, "chart/templates/shared"));
    symlinkSync("../chart", join(top, ".shared/loop"));
    expect((await plan()).actions).toEqual(["create ConfigMap d"]);
  });

  test("is unknown for encrypted values", async () => {
    const values = (text) => ({
      "flux/values.yaml": {
        ...secret("v", { stringData: { "values.yaml": `ENC[AES256_GCM,data:${text}]` } }, { namespace: "flux-system" }),
        sops: { version: "3.9.0" },
      },
    });
    const release = helmRelease("web", { chart: { spec: fromGit }, valuesFrom: [{ kind: "Secret", name: "v" }] });
    const { plan } = repositoryWith({ ...chart, "flux/web.yaml": release, ...values("a") });
    expect((await plan(values("b"))).problems).toEqual(["warning not-rendered flux/values.yaml"]);
  });

  test("counts in an Application's fileParameters, beside its build environment", async () => {
    const helm = {
      parameters: [{ name: "app", value: "$ARGOCD_APP_NAME" }],
      fileParameters: [{ name: "name", path: "name.txt" }],
    };
    const { plan } = repositoryWith({
      ...chart,
      "chart/templates/c.yaml": named("{{ .Values.app }}-{{ .Values.name }}"),
      "chart/name.txt": "a",
      "argo/web.yaml": application("web", { path: "chart", helm }),
    });
    expect((await plan({ "chart/name.txt": "b" })).actions).toEqual([
      "create ConfigMap web-b",
      "delete ConfigMap web-a",
    ]);
  });

  test("is none in a .sourceignore, and its objects do not keep Flux from building", async () => {
    const { plan } = repositoryWith({
      "cluster/apps.yaml": kustomization("apps", "./apps"),
      "apps/c.yaml": configMap("c"),
      "apps/examples/c.yaml": configMap("c"),
      ".sourceignore": "examples/",
    });
    const { actions, problems } = await plan({ "apps/c.yaml": configMap("c", { data: { a: "b" } }) });
    expect([actions, problems]).toEqual([[expect.stringContaining("update ConfigMap c")], []]);
  });
});

describe("a downloaded chart", () => {
  test("can be a dependency in two versions", async () => {
    const filesOf = (v) => ({
      "templates/c.yaml": yamlOf([configMap("NAME", { data: { v } })]).replace("NAME", "{{ .Chart.Name }}"),
    });
    const { url } = await serveChart("db", { "1.0.0": filesOf("one"), "2.0.0": filesOf("two") });
    const aliased = (alias, version) => ({ name: "db", alias, version, repository: url });
    const site = (version) => ({
      "site/Chart.yaml": chartFile("site", { dependencies: [aliased("a", "1.0.0"), aliased("b", version)] }),
    });
    expect((await repositoryWith(site("1.0.0")).plan(site("2.0.0"))).actions).toEqual(["update ConfigMap b"]);
  });

  const ways = {
    "a HelmRepository": ({ url }, version) => ({
      "db.yaml": [source("HelmRepository", { url }), fromRepository(version)],
    }),
    "an OCIRepository": ({ registry }, tag) => ({
      "db.yaml": source("OCIRepository", { url: `oci://${registry}/db`, ref: { tag } }),
      "release.yaml": helmRelease("db", { chartRef: { kind: "OCIRepository", name: "charts" } }),
    }),
    "an Application": ({ registry }, targetRevision) => ({
      "db.yaml": application("db", { repoURL: registry, chart: "db", targetRevision }),
    }),
    helmCharts: ({ url }, version) => ({
      "db/kustomization.yaml": { helmCharts: [{ name: "db", repo: url, version }] },
    }),
    "a dependency": ({ url }, version) => ({
      "site/Chart.yaml": chartFile("site", { dependencies: [{ name: "db", version, repository: url }] }),
    }),
  };

  test.for(Object.entries(ways))(
    "from %s is refused where its bump changes an immutable field",
    async ([, filesFor]) => {
      const server = await serveDatabase();
      const { top, plan } = repositoryWith(filesFor(server, "1.0.0"));
      const { actions, problems } = await plan(filesFor(server, "2.0.0"));
      expect(actions).toContain("rejected StatefulSet db");
      expect(problems).toEqual([
        expect.stringMatching(
          /^error immutable-field (db\.yaml|release\.yaml|db\/kustomization\.yaml|site\/Chart\.yaml)$/,
        ),
      ]);
      expect([existsSync(join(top, "db/charts")), existsSync(join(top, "site/charts"))]).toEqual([false, false]);
    },
  );

  test("new values restart the database, from the cache the second time, and a missing version is a gap", async () => {
    const server = await serveDatabase();
    const valuesFrom = [{ kind: "ConfigMap", name: "values" }];
    const values = (image) =>
      configMap("values", { data: { "values.yaml": `image: ${image}` } }, { namespace: "flux-system" });
    const { plan } = repositoryWith({
      "source.yaml": source("HelmRepository", { url: server.url }),
      "db.yaml": fromRepository("1.0.0", { valuesFrom }),
      "values.yaml": values("db:1"),
    });
    expect((await plan({ "values.yaml": values("db:2") })).problems).toEqual(["warning downtime db.yaml"]);
    server.requests.length = 0;
    const postRenderers = [{ kustomize: { images: [{ name: "db", newTag: "does-not-exist" }] } }];
    const patched = await plan({
      "values.yaml": values("db:1"),
      "db.yaml": fromRepository("1.0.0", { valuesFrom, postRenderers }),
    });
    expect([patched.problems, server.requests]).toEqual([
      ["error downtime db.yaml", "error stuck-rollout db.yaml"],
      [],
    ]);
    const { actions, problems, gaps } = await plan({ "db.yaml": fromRepository("3.0.0", { valuesFrom }) });
    expect([actions, problems]).toEqual([["update HelmRelease db"], ["warning not-rendered db.yaml"]]);
    expect(gaps).toEqual([expect.stringContaining("cannot download the chart db 3.0.0")]);
  });

  test("an ApplicationSet's Go template is evaluated, with values from the repository", async () => {
    const server = await serveDatabase();
    const sources = [
      {
        repoURL: server.url,
        chart: "db",
        targetRevision: "1.x",
        helm: { valueFiles: ["$own/{{ lower .name }}.yaml"] },
      },
      { repoURL: OWN_URL, ref: "own" },
    ];
    const template = application('{{ .name | lower | printf "db-%s" }}', {}, { source: undefined, sources });
    const spec = { goTemplate: true, generators: [{ list: { elements: [{ name: "Main" }] } }], template };
    const { plan } = repositoryWith({
      "set.yaml": flux("argoproj.io/v1alpha1", "ApplicationSet")("all", spec),
      "main.yaml": { image: "db:1" },
    });
    const { objects, actions } = await plan({ "main.yaml": { image: "db:2" } });
    expect([objects[1].name, actions]).toEqual(["db-main", ["update StatefulSet db"]]);
  });
});

describe("a chart in the repository", () => {
  test("each values file is an environment, Helm prunes, and a repeated key is taken", async () => {
    const { plan } = repositoryWith({
      "charts/site/Chart.yaml": chartFile("site"),
      "charts/site/values.yaml": { image: "app:1" },
      "charts/site/values-prod.yaml": { image: "app:1" },
      "charts/site/templates/web.yaml": `kind: Deployment\n${webTemplate}`,
      "charts/site/templates/old.yaml": `{{ if not .Values.lean }}\n${yamlOf([configMap("old")])}{{ end }}`,
    });
    const { actions } = await plan({ "charts/site/values-prod.yaml": { image: "app:2", lean: true } });
    expect(actions).toEqual(
      ["update Deployment web", "delete ConfigMap old"].map((text) => `charts/site/values-prod.yaml: ${text}`),
    );
    const ignored = await plan({ "charts/site/values-prod.yaml": { image: "app:1", imgae: "app:2" } });
    expect(ignored.problems).toEqual(["warning no-effect charts/site/values-prod.yaml"]);
  });

  test.each([
    ["values-common.yaml", "values-prod.yaml", "values-dev.yaml"],
    ["values/common.yaml", "values/prod.yaml", "values/dev.yaml"],
    ["envs/base/values.yaml", "envs/prod/values.yaml", "envs/dev/values.yaml"],
  ])("%s goes under %s and %s", async (common, prod, dev) => {
    const { plan } = repositoryWith({
      "Chart.yaml": chartFile("site"),
      "values.yaml": { image: "app:0" },
      "templates/web.yaml": webTemplate,
      [common]: { image: "app:1" },
      [prod]: { other: 1 },
      [dev]: { image: "app:9" },
    });
    const shared = await plan({ [common]: { image: BAD } });
    expect(shared.actions).toEqual([`${prod}: update Deployment web`]);
    const own = await plan({ [common]: { image: "app:1" }, [dev]: { image: "app:10" } });
    expect([own.actions, own.problems]).toEqual([[`${dev}: update Deployment web`], []]);
  });

  test("lookup sees the start, and the revision counts", async () => {
    const password =
      '{{ (lookup "v1" "Secret" .Release.Namespace "db").data | default dict | dig "a" (randAlphaNum 9 | b64enc) }}';
    const { plan } = repositoryWith({
      "Chart.yaml": chartFile("site"),
      "templates/secret.yaml": yamlOf([secret("db", { data: { a: "VALUE" } })]).replace("VALUE", password),
      "templates/claim.yaml": `{{ if not (lookup "v1" "PersistentVolumeClaim" .Release.Namespace "data") }}\n${yamlOf([claim("data")])}{{ end }}`,
      "templates/revision.yaml": yamlOf([configMap("NAME")]).replace("NAME", "revision-{{ .Release.Revision }}"),
      "templates/boat.yaml": { apiVersion: "example.com/v1", kind: "Boat", metadata: { name: "b" } },
    });
    const { actions, problems, gaps } = await plan({ "values.yaml": { a: 1 } });
    expect(actions.toSorted()).toEqual([
      "create ConfigMap revision-2",
      "delete ConfigMap revision-1",
      "delete PersistentVolumeClaim data",
    ]);
    expect([problems, gaps]).toEqual([["error data-loss HEAD:templates/claim.yaml"], []]);
  });

  test("helm is told of 2,400 definitions", async () => {
    const folder = scratchFolder();
    const served = Array.from({ length: 2400 }, (_, index) => ({
      apiVersion: `service${index}.aws.upbound.example.com/v1beta1`,
      kind: "ReplicationConfiguration",
    }));
    writeFiles(folder, {
      "Chart.yaml": chartFile("site"),
      "templates/a.yaml": `has: {{ .Capabilities.APIVersions.Has "${served[2399].apiVersion}" }}`,
    });
    expect((await start("helm", ["template", folder, ...capabilityFlags(undefined, served)]).ended).stdout).toContain(
      "has: true",
    );
  });
});

test("a kustomization that loses a file points at that file, and says nothing of its other edits", async () => {
  const { plan } = repositoryWith({
    "app/kustomization.yaml": { commonLabels: { team: "a" }, resources: ["a.yaml", "b.yaml", "z.yaml"] },
    "app/a.yaml": web(),
    "app/b.yaml": configMap("b"),
    "app/z.yaml": configMap("z"),
    "other/c.yaml": configMap("c"),
  });
  const { problems, findings } = await plan({
    "app/a.yaml": web("app:2"),
    "app/b.yaml": configMap("b", { data: { a: "1" } }),
    "app/z.yaml": null,
  });
  expect(problems).toEqual([expect.stringMatching(/^error render-failed .*z\.yaml$/)]);
  expect(findings[0].message).not.toContain("deprecated");
});
