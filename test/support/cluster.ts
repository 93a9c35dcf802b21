import { onTestFinished } from "vitest";
import { createCluster } from "../../src/cluster/cluster.ts";
import { applyManifests } from "../../src/manifests/apply.ts";
import { parseManifests } from "../../src/manifests/index.ts";
import { seededRandom } from "../../src/model/interfaces/random.ts";
import { settingsOf } from "../../src/model/settings/settings.ts";
import { parseDurationMs } from "../../src/model/values/time.ts";
import { createIdentity } from "../../src/pki/identity.ts";
import { VirtualClock } from "../../src/time/virtual-clock.ts";

export const START_MS = Date.parse("2030-01-01T00:00:00Z");
export const identity = createIdentity();

/**
 * `options` holds both settings and the other options of `createCluster`.
 * A cluster on a virtual clock that stops with the test, which fails if any part reported a fault that does not match
 * `expectedFaults`.
 * Names are in the namespace `default` unless another is given.
 */
export async function startCluster({ seed = 1, startMs = START_MS, expectedFaults = undefined, ...options } = {}) {
  const clock = new VirtualClock(startMs);
  const faults = [];
  const reportError = (context, error) =>
    expectedFaults?.test(error?.message) || faults.push(new Error(context, { cause: error }));
  const cluster = await createCluster({
    settings: settingsOf(options),
    clock,
    random: seededRandom(seed),
    identity,
    reportError,
    ...options,
  });
  onTestFinished(async () => {
    await cluster.stop();
    if (faults.length > 0) throw faults[0];
  });
  await clock.settle();

  const { client, store } = cluster;
  const writes = [];
  const known = new Set([...(await store.snapshot()).objects.values()].flat().map(({ metadata }) => metadata.uid));
  store.follow(({ object, deleted }) => {
    const verb = deleted ? "delete" : known.has(object.metadata.uid) ? "update" : "create";
    known.add(object.metadata.uid);
    writes.push({ verb, kind: object.kind, name: object.metadata.name, atMs: clock.now() - startMs, object });
  });
  const settled = async (work) => {
    const result = await work;
    await clock.settle();
    return result;
  };

  return {
    ...cluster,
    clock,
    faults,
    /** Takes objects or YAML, as `kubectl apply` would, and settles. */
    async apply(...inputs) {
      const texts = inputs.map((input) => (typeof input === "string" ? input : JSON.stringify(input)));
      const results = await settled(
        applyManifests(
          client,
          texts.flatMap((text) => parseManifests(text, "test")),
        ),
      );
      const refused = results.find((result) => result.error);
      if (refused) throw new Error(refused.error);
    },
    get: (resource, name, namespace = "default") => client.get(resource, { name, namespace }),
    list: async (resource, listOptions = {}) =>
      (await client.list(resource, { namespace: "default", ...listOptions })).items,
    /** A merge patch, unless the options name another type. Settles. */
    patch: (resource, name, body, { type = "merge", namespace = "default", ...rest } = {}) =>
      settled(client.patch(resource, { name, namespace }, { type, body }, rest)),
    delete: (resource, name, { namespace = "default", ...rest } = {}) =>
      settled(client.delete(resource, { name, namespace }, rest)),
    /** `"90s"`, or milliseconds. */
    advance: (duration) => clock.advance(typeof duration === "string" ? parseDurationMs(duration) : duration),
    /** Every write since the start that matches, such as `{ kind: "Pod", verb: "create" }`. Times count from the start. */
    history: (filter = {}) =>
      writes.filter((write) => Object.entries(filter).every(([key, value]) => write[key] === value)),
  };
}

export function pod(name, spec = {}, metadata = {}) {
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, ...metadata },
    spec: { containers: [{ name: "main", image: "app:1" }], ...spec },
  };
}

/** An apps/v1 workload that selects `app=NAME`. */
export function workload(kind, name, { image = "app:1", annotations = undefined, podSpec = {}, ...spec } = {}) {
  const template = {
    metadata: { labels: { app: name }, annotations },
    spec: { containers: [{ name: "main", image }], ...podSpec },
  };
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { name },
    spec: { selector: { matchLabels: { app: name } }, template, ...spec },
  };
}

export function job(name, { annotations = undefined, restartPolicy = "Never", ...spec } = {}) {
  const template = { metadata: { annotations }, spec: pod(name, { restartPolicy }).spec };
  return { apiVersion: "batch/v1", kind: "Job", metadata: { name }, spec: { template, ...spec } };
}
