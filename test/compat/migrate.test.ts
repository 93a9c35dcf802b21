// `wherry migrate` on a copy of the corpus, judged by Helm and by API servers of 1.15 and 1.34.
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parseManifests } from "../../src/manifests/index.ts";
import { builtInResources } from "../../src/model/generated/resources.ts";
import { differingPaths } from "../../src/model/values/paths.ts";
import { scratchFolder } from "../support/folders.ts";
import { wherry, wherryPath } from "../support/processes.ts";
import { freePorts, referenceScript, withTools } from "../support/reference.ts";

const corpus = "../shared/corpus";
const run = (program, args, env = {}) =>
  promisify(execFile)(program, args, { env: { ...process.env, ...withTools(env).env }, maxBuffer: 2 ** 28 }).catch(
    (failure) => failure,
  );

/** Fields of the spec that servers have added or dropped since 1.15. */
const changedSince = [
  /^templateGeneration$/,
  /^updateStrategy\.rollingUpdate\.maxSurge$/,
  /^persistentVolumeClaimRetentionPolicy$/,
  /^volumeClaimTemplates\.\d+\.(apiVersion|kind)$/,
  /\.metadata\.creationTimestamp$/,
];

/** Turns on the templates that default values leave out. */
const options = [
  ...["ingress", "controller.autoscaling", "networkPolicy"].map((each) => `${each}.enabled=true`),
  ...["maxReplicas", "targetCPUUtilizationPercentage", "targetMemoryUtilizationPercentage"].map(
    (each) => `controller.autoscaling.${each}=50`,
  ),
  "rbac.create=true",
];

describe.skipIf(!existsSync(corpus))("the legacy corpus", { timeout: 180_000 }, () => {
  const ports = {};
  let folder = "";
  const original = (file) => readFileSync(join(corpus, file), "utf8");
  const reports = {};

  async function migrate(defaults, ...parts) {
    const root = join(folder, defaults);
    for (const part of parts) cpSync(join(corpus, part), join(root, part), { recursive: true });
    const args = [wherryPath, "migrate", root, "--write", "--defaults", defaults, "-o", "json"];
    const { files } = JSON.parse((await run(process.execPath, args)).stdout);
    reports[defaults] = files.map((each) => ({
      ...each,
      name: each.file.slice(root.length + 1),
      text: readFileSync(each.file, "utf8"),
    }));
  }

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "wherry-test-"));
    for (const version of ["1.34", "1.15"]) {
      ports[version] = await freePorts();
      const args = ["up", join(folder, version), "--port", `${ports[version]}`, "--version", version, "--api-only"];
      expect(await run(referenceScript, args)).not.toBeInstanceOf(Error);
    }
    await Promise.all([migrate("safe", "legacy", "charts-legacy"), migrate("all", "legacy")]);
  }, 400_000);

  afterAll(async () => {
    for (const version of Object.keys(ports)) await run(referenceScript, ["down", join(folder, version)]);
    rmSync(folder, { recursive: true, force: true });
  });

  /** A dry run, so that no address in the object is dialled. */
  function tryCreate(version, object) {
    const { plural, namespaced } = builtInResources.find(({ kind }) => kind === object.kind);
    const path = `/apis/${object.apiVersion}/${namespaced ? "namespaces/default/" : ""}${plural}`;
    const url = `https://127.0.0.1:${ports[version]}${path}?dryRun=All&fieldValidation=Strict`;
    const headers = { authorization: "Bearer reference-admin", "content-type": "application/json" };
    return new Promise((resolve, reject) => {
      request(url, { method: "POST", headers, rejectUnauthorized: false }, async (response) =>
        resolve(JSON.parse(Buffer.concat(await response.toArray()))),
      )
        .on("error", reject)
        .end(JSON.stringify({ ...object, metadata: { ...object.metadata, namespace: undefined } }));
    });
  }

  /** Each migrated object of a file that needs no rendering, as it was and as it is. */
  const migratedPairs = (defaults) =>
    reports[defaults]
      .filter(({ changed, name, text }) => changed && name.startsWith("legacy") && !text.includes("{{"))
      .flatMap(({ name, text, objects }) => {
        const [before, after] = [original(name), text].map((each) => parseManifests(each, name));
        expect(objects).toHaveLength(after.length);
        return objects.flatMap(({ outcome }, index) =>
          outcome === "migrated" ? { name, before: before[index].object, after: after[index].object } : [],
        );
      });

  test("every line that still names a removed version belongs to a reported object", () => {
    const root = join(folder, "safe");
    const left = readdirSync(root, { recursive: true })
      .filter((name) => /\.(ya?ml|json)$/.test(name))
      .flatMap((name) =>
        readFileSync(join(root, name), "utf8")
          .split("\n")
          .flatMap((line, index) =>
            /^[ "-]*apiVersion"?:.*v\d(alpha|beta)\d/.test(line) ? `${name}:${index + 1}` : [],
          ),
      );
    const reported = reports.safe.flatMap(({ name, objects }) =>
      objects.flatMap(({ outcome, line }) => (outcome === "reported" ? `${name}:${line}` : [])),
    );
    expect(left.length).toBeGreaterThan(0);
    expect(reported).toEqual(expect.arrayContaining(left));
  });

  test("no comment is lost, and a second run finds nothing to change", async () => {
    for (const { name, text } of [...reports.safe, ...reports.all].filter(({ changed }) => changed)) {
      const commentsOf = (each) => (each.match(/(?<=^|\s)#.*/gm) ?? []).sort();
      expect(commentsOf(text), name).toEqual(commentsOf(original(name)));
    }
    expect((await wherry(["migrate", join(folder, "safe"), join(folder, "all")]).ended).stdout).toBe("");
  });

  test.each(["safe", "all"])(
    "with --defaults %s, 1.34 takes every migrated object in a strict dry run",
    async (defaults) => {
      const pairs = migratedPairs(defaults);
      const refusals = [];
      for (const { name, after } of pairs) {
        const reply = await tryCreate("1.34", after);
        if (reply.kind === "Status") refusals.push(`${name}: ${reply.message}`);
      }
      expect(refusals).toEqual([]);
      expect(pairs.length).toBeGreaterThan(190);
    },
  );

  test("with --defaults all, 1.34 makes of the new workload what 1.15 makes of the old", async () => {
    const workloads = migratedPairs("all").filter(({ after }) => after.apiVersion === "apps/v1");
    const differences = [];
    for (const { name, before, after } of workloads) {
      const [old, current] = await Promise.all([tryCreate("1.15", before), tryCreate("1.34", after)]);
      expect(old.kind, `${name}: ${old.message}`).toBe(before.kind);
      expect(current.metadata.labels, name).toEqual(old.metadata.labels);
      differences.push(...differingPaths(old.spec, current.spec).map((path) => ({ name, path: path.join(".") })));
    }
    expect(differences.filter(({ path }) => !changedSince.some((each) => each.test(path)))).toEqual([]);
    expect(changedSince.filter((each) => !differences.some(({ path }) => each.test(path)))).toEqual([]);
    expect(workloads.length).toBeGreaterThan(90);
  });

  test("Helm installs every chart, and what a chart renders with its options on is taken too", async () => {
    const charts = join(folder, "safe/charts-legacy/helm--charts");
    const env = { KUBECONFIG: join(folder, "1.34/kubeconfig"), HOME: scratchFolder() };
    const failures = [];
    const optional = [];
    for (const chart of readdirSync(charts)) {
      const [installed, rendered] = await Promise.all([
        run("helm", ["install", "trial", join(charts, chart), "--namespace", chart, "--create-namespace"], env),
        run("helm", ["template", "other", join(charts, chart), "--set", options.join(",")], env),
      ]);
      for (const result of [installed, rendered])
        if (result instanceof Error) failures.push(`${chart}: ${result.stderr}`);
      optional.push(...parseManifests(rendered.stdout, chart).map(({ object }) => object));
    }
    // An Ingress has no rules until its hosts are set.
    const complete = optional.filter(
      ({ apiVersion, kind, spec }) => apiVersion !== "v1" && (kind !== "Ingress" || spec.rules),
    );
    for (const object of complete) {
      const reply = await tryCreate("1.34", object);
      if (reply.kind === "Status" && reply.reason !== "AlreadyExists")
        failures.push(`${object.metadata.name}: ${reply.message}`);
    }
    expect(failures).toEqual([]);
    expect(complete.map(({ kind }) => kind)).toEqual(expect.arrayContaining(["Ingress", "HorizontalPodAutoscaler"]));
  });
});

function chartWith(templates) {
  const chart = scratchFolder();
  for (const [name, text] of Object.entries({
    "Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.0\n",
    ...templates,
  })) {
    mkdirSync(dirname(join(chart, name)), { recursive: true });
    writeFileSync(join(chart, name), text);
  }
  return chart;
}

test("rendering takes back an edit whose result the API would refuse, and shows what a helper chooses", async () => {
  const invalid = "apiVersion: storage.k8s.io/v1beta1\nkind: StorageClass\nmetadata:\n  name: {{ .Release.Name }}\n";
  const chart = chartWith({
    "templates/_helpers.tpl": '{{ define "version" }}scheduling.k8s.io/v1beta1{{ end }}',
    "templates/class.yaml": invalid,
    "templates/priority.yaml": 'apiVersion: {{ include "version" . }}\nkind: PriorityClass\nmetadata: {name: a}\n',
  });
  const { code, stderr } = await wherry(["migrate", chart, "--write"], withTools()).ended;
  const read = (name) => readFileSync(join(chart, "templates", name), "utf8");
  expect([code, stderr]).toEqual([1, expect.stringMatching(/class.yaml:1: error: .*provisioner: Required value/)]);
  expect(read("class.yaml")).toBe(invalid);
  expect(read("priority.yaml")).toMatch(/^apiVersion: scheduling.k8s.io\/v1\n/);
});
