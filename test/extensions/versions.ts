// Field ownership across the versions of a kind, and what follows when a version or a field goes.
import {
  autoscalingV1HorizontalPodAutoscalers as autoscalersV1,
  horizontalPodAutoscalers as autoscalersV2,
  configMaps,
  customResourceDefinitions as definitions,
  mutatingWebhookConfigurations,
  namespaces,
} from "../../src/model/generated/resources.ts";
import {
  array,
  definition,
  faultsOf,
  GROUP,
  instance,
  integer,
  NAMESPACE,
  named,
  object,
  resourceOf,
  reviewed,
  startServer,
  string,
  version,
  wordsOf,
} from "./support.ts";

const merge = (body) => ({ type: "merge", body });
const withSpec = (properties) => object({ spec: object(properties) });

function stateOf({ spec, metadata: { managedFields = [] } }) {
  const ours = managedFields.filter(({ subresource }) => subresource !== "status");
  const owners = ours.map(({ manager, apiVersion, fieldsV1 }) => [manager, apiVersion, fieldsV1["f:spec"]]);
  return [spec, owners.sort()];
}

/** Writes to the spec of one object, each of which gives the new spec and its owners. */
function writesTo(client, name) {
  const send = (resource, patch, options) => client.patch(resource, named(name), patch, options).then(stateOf, wordsOf);
  return {
    apply: (resource, fieldManager, spec, options) =>
      send(resource, { type: "apply", body: instance(resource, name, { spec }) }, { fieldManager, ...options }),
    patch: (resource, fieldManager, spec, options) => send(resource, merge({ spec }), { fieldManager, ...options }),
  };
}

async function renamedByWebhook({ client, note, install, settle, pass }) {
  let isDown = false;
  const server = await startServer((_, review) => {
    if (isDown) return reviewed(review, { result: { status: "Failure", message: "down" } });
    const { objects, desiredAPIVersion: apiVersion } = review.request;
    const convertedObjects = objects.map(({ spec, ...rest }) => ({
      ...rest,
      apiVersion,
      spec: spec && { ...spec, size: spec.length, length: spec.size },
    }));
    return reviewed(review, { result: { status: "Success" }, convertedObjects });
  });
  const versions = [
    version("v1", withSpec({ size: integer, note: string })),
    version("v2", withSpec({ length: integer, note: string })),
  ];
  const webhook = { clientConfig: server.at("/"), conversionReviewVersions: ["v1"] };
  const draft = definition("Cord", versions, { conversion: { strategy: "Webhook", webhook } });
  const { metadata } = await install(definitions, draft);
  await settle();
  const [v1, v2] = [resourceOf("Cord"), resourceOf("Cord", "v2")];
  const { apply, patch } = writesTo(client, "a");
  const dryRun = true;
  await apply(v1, "old", { size: 1, note: "n" });
  note("a conflict in another version", await apply(v2, "new", { length: 2 }));
  note("forced in another version", await apply(v2, "new", { length: 2 }, { force: true, dryRun }));
  note("patched in another version", await patch(v2, "new", { length: 2 }, { dryRun }));
  note("removed in another version", await patch(v2, "new", { length: null }, { dryRun }));
  note("left out in another version", await apply(v2, "old", { note: "n" }, { dryRun }));
  note("kept in another version", await apply(v2, "old", { length: 1 }, { dryRun }));
  note("shared across versions", await apply(v2, "new", { length: 1 }));
  note("left to another version's owner", await apply(v1, "old", { note: "n" }));
  isDown = true;
  note("applied while the webhook fails", await apply(v1, "old", { note: "m" }));
  note("patched while the webhook fails", await patch(v1, "old", { note: "m" }));

  const doomed = { name: `${NAMESPACE}-doomed` };
  await client.create(namespaces, { metadata: doomed });
  await client.create(v1, instance(v1, "a", { metadata: { namespace: doomed.name } }));
  await client.delete(namespaces, doomed);
  const failureOf = ({ status }) =>
    status.conditions.filter((each) => each.status === "True").map((each) => each.message);
  await pass(8);
  // On a busy machine, upstream's controller may be yet to try.
  for (let waited = 0; waited < 60 && !(await client.get(namespaces, doomed)).status.conditions; waited++)
    await pass(1);
  note("a namespace's deletion while the webhook fails", await client.get(namespaces, doomed).then(failureOf, wordsOf));
  isDown = false;
  await pass(12);
  note("once it answers again", await client.get(namespaces, doomed).then(failureOf, wordsOf));
  await client.patch(definitions, metadata, merge({ spec: { conversion: null } }));
}

async function differingSchemas({ client, note, install, settle }) {
  const versions = [
    version("v1", withSpec({ both: string, first: string })),
    version("v2", withSpec({ both: string, second: string })),
  ];
  const { metadata } = await install(definitions, definition("Plank", versions));
  await settle();
  const [v1, v2] = [resourceOf("Plank"), resourceOf("Plank", "v2")];
  const { apply, patch } = writesTo(client, "a");
  const dryRun = true;
  await apply(v2, "new", { both: "b" });
  note("applying a field that the owner's version lacks", await apply(v1, "old", { first: "f" }, { dryRun }));
  note("the same by the owner", await apply(v1, "new", { first: "f" }, { dryRun }));
  note("patching that field", await patch(v1, "old", { first: "f" }, { dryRun }));
  note("a conflict with no webhook", await apply(v1, "old", { both: "c" }, { dryRun }));

  await client.create(v1, instance(v1, "b", { spec: { both: "b", first: "f" } }), { fieldManager: "old" });
  await client.update(v2, await client.get(v2, named("b")));
  note("written back through a version that lacks a field", stateOf(await client.get(v1, named("b"))));

  await client.patch(
    definitions,
    metadata,
    merge({ spec: { versions: [versions[0], { ...versions[1], served: false }] } }),
  );
  await settle();
  note("a conflict with a version that is not served", await apply(v1, "old", { both: "c" }));
  note("a patch beside it", await patch(v1, "old", { both: "c" }, { dryRun }));
  await client.patch(definitions, metadata, merge({ spec: { versions: [versions[0]] } }));
  await settle();
  note("an apply once it is removed", await apply(v1, "old", { both: "b" }));
  const { managedFields } = (await client.get(v1, named("a"))).metadata;
  const mended = managedFields.map((entry) => ({ ...entry, apiVersion: v1.apiVersion }));
  for (const [title, entries] of [
    ["the entries are mended", mended],
    ["an entry of another group", mended.map((entry) => ({ ...entry, apiVersion: "other.example.com/v1" }))],
  ]) {
    const change = merge({ metadata: { managedFields: entries } });
    note(title, await client.patch(v1, named("a"), change, { dryRun }).then(stateOf, wordsOf));
  }
  const restored = instance(v1, "c", { metadata: { managedFields }, spec: { both: "b" } });
  note("created with such entries", await client.create(v1, restored, { fieldManager: "old" }).then(stateOf, wordsOf));
  note("an empty patch once it is removed", await patch(v1, "old", {}));
}

async function storedInARemovedVersion({ client, note, install, settle, minor }) {
  const [first, second] = ["v1", "v2"].map((name) => version(name, withSpec({ note: string }), { storage: true }));
  const { metadata } = await install(definitions, definition("Crate", [first]));
  await settle();
  const [v1, v2] = [resourceOf("Crate"), resourceOf("Crate", "v2")];
  for (const name of minor >= 37 ? ["a", "unreadable"] : ["a"]) await client.create(v1, instance(v1, name));
  const serve = (...versions) => client.patch(definitions, metadata, merge({ spec: { versions } }));
  await serve({ ...first, storage: false }, second);
  await client.patch(definitions, metadata, merge({ status: { storedVersions: ["v2"] } }), { subresource: "status" });
  await serve(second);
  await settle();
  const outcomeOf = (request) => request.then(() => "done", wordsOf);
  note("getting an object of a removed version", await outcomeOf(client.get(v2, named("a"))));
  note("creating another", await outcomeOf(client.create(v2, instance(v2, "b"))));
  note("listing them", await outcomeOf(client.list(v2, { limit: 500 })));
  note("patching it", await outcomeOf(client.patch(v2, named("a"), merge({}))));
  note("deleting it", await outcomeOf(client.delete(v2, named("a"))));
  for (const name of minor >= 37 ? ["b", "unreadable"] : []) {
    const deleted = client.delete(v2, named(name), { ignoreStoreReadErrorWithClusterBreakingPotential: true });
    note(`deleting ${name} unsafely`, await deleted.then(() => "done", faultsOf));
  }
  await serve({ ...first, storage: false }, second);
  await settle();
  note("the version comes back", await outcomeOf(client.get(v2, named("a"))));
}

async function builtIn({ client, note, install }) {
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "none" };
  const cpu = (averageUtilization) => [
    { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization } } },
  ];
  const { apply, patch } = writesTo(client, "versions");
  const dryRun = true;
  await apply(autoscalersV1, "old", { scaleTargetRef, maxReplicas: 3, targetCPUUtilizationPercentage: 50 });
  note("an autoscaler's conflict", await apply(autoscalersV2, "new", { metrics: cpu(60) }));
  note("an autoscaler's patch", await patch(autoscalersV2, "new", { metrics: cpu(60) }, { dryRun }));
  note("an autoscaler's field left out", await apply(autoscalersV2, "old", { scaleTargetRef, maxReplicas: 3 }));
  await client.delete(autoscalersV2, named("versions"));

  const entry = { manager: "gone", operation: "Apply", fieldsType: "FieldsV1", fieldsV1: { "f:data": { "f:a": {} } } };
  for (const [index, apiVersion] of ["v2", "apps/v1", "other.example.com/v1", "a/b/c"].entries()) {
    const metadata = { ...named(`versions-${index}`), managedFields: [{ ...entry, apiVersion }] };
    const created = await install(configMaps, { metadata, data: { b: "b" } });
    note(
      `a ConfigMap with an entry of ${apiVersion}`,
      created.metadata.managedFields?.map((each) => each.apiVersion),
    );
  }
}

async function nulls({ client, note, install, settle }) {
  const schema = withSpec({
    plain: string,
    defaulted: { ...string, default: "d" },
    list: array(string),
    labels: { type: "object", additionalProperties: string },
  });
  await install(definitions, definition("Void", [version("v1", schema, { subresources: { status: {} } })]));
  await settle();
  const voids = resourceOf("Void");
  const specs = [null, { plain: null }, { defaulted: null }, { list: null }, { list: [null] }, { labels: { a: null } }];
  for (const spec of specs) {
    const body = instance(voids, "a", { spec });
    const options = { fieldManager: "one", dryRun: true };
    const applied = client.patch(voids, named("a"), { type: "apply", body }, options);
    note(`applying ${JSON.stringify(spec)}`, await applied.then(stateOf, faultsOf));
    note(`creating ${JSON.stringify(spec)}`, await client.create(voids, body, options).then(stateOf, faultsOf));
  }

  const server = await startServer((_, review) => {
    const patch = [{ op: "add", path: "/spec", value: { [review.request.name]: null } }];
    return reviewed(review, { allowed: true, patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) });
  });
  const webhook = {
    name: `nulls.${GROUP}`,
    clientConfig: server.at("/"),
    rules: [{ apiGroups: [GROUP], apiVersions: ["*"], resources: ["voids"], operations: ["CREATE"] }],
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
  };
  await install(mutatingWebhookConfigurations, { metadata: { name: webhook.name }, webhooks: [webhook] });
  await settle();
  for (const field of ["plain", "defaulted"]) {
    const created = client.create(voids, instance(voids, field), { fieldManager: "one" });
    note(`a webhook sets ${field} to null`, await created.then(stateOf, faultsOf));
  }
}

export async function ask(session) {
  for (const story of [renamedByWebhook, differingSchemas, storedInARemovedVersion, builtIn, nulls])
    await story(session);
}
