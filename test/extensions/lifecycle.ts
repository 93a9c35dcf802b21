// A definition and its objects over time: updates, a stricter schema, versions, ownership, names and deletion.
import { apiServices, customResourceDefinitions as definitions } from "../../src/model/generated/resources.ts";
import {
  array,
  definition,
  faultsOf,
  GROUP,
  instance,
  integer,
  keyedBy,
  named,
  object,
  resourceOf,
  reviewed,
  rules,
  startServer,
  string,
  version,
  wordsOf,
} from "./support.ts";

const merge = (body) => ({ type: "merge", body });
const conditionsOf = ({ status }) =>
  status.conditions.map(({ type, status, reason, message }) => [type, status, reason, message]).sort();

function schemaOf(isStrict) {
  const count = { ...integer, ...(isStrict && { minimum: 5 }) };
  const ruled = { ...integer, ...(isStrict && rules({ rule: "self >= 5", message: "low" })) };
  const rising = { ...integer, ...rules({ rule: "self >= oldSelf", message: "«fell»" }) };
  const spec = object({
    count,
    ruled,
    rising,
    plain: array(count),
    keyed: array(object({ k: string, count, rising }, { required: ["k"] }), { ...keyedBy("k"), maxItems: 9 }),
    ...(isStrict ? { added: { ...string, default: "new" } } : { dropped: string }),
  });
  return object({ spec, status: object({ count, note: string }) });
}

async function tightening({ client, note, install, settle }) {
  const versions = (isStrict) => [
    version("v1", schemaOf(isStrict), {
      subresources: { status: {} },
      selectableFields: [{ jsonPath: ".spec.count" }],
    }),
  ];
  const { metadata } = await install(definitions, definition("Gauge", versions(false)));
  await settle();
  const gauges = resourceOf("Gauge");
  const spec = { count: 1, ruled: 1, rising: 1, plain: [1], keyed: [{ k: "a", count: 1, rising: 1 }], dropped: "d" };
  await client.create(gauges, instance(gauges, "a", { spec }));
  await client.patch(definitions, metadata, merge({ spec: { versions: versions(true) } }));
  await settle();
  note("read under a new schema", (await client.get(gauges, named("a"))).spec);

  const changes = [
    { metadata: { labels: { a: "b" }, finalizers: ["bare"] } },
    { spec: { rising: 2 } },
    { spec: { rising: 0 } },
    { spec: { count: 2 } },
    { spec: { ruled: 2 } },
    { spec: { plain: [1, 6] } },
    { spec: { keyed: [{ k: "b", count: 6, rising: 0 }, spec.keyed[0]] } },
    { spec: { keyed: [{ k: "a", count: 1, rising: 0 }] } },
    { status: { count: 1 } },
    { status: { note: "n" }, spec: { count: 9 }, metadata: { labels: { a: "b" } } },
  ];
  for (const change of changes) {
    const warnings = [];
    const options = { dryRun: true, subresource: change.status && "status", onWarning: (text) => warnings.push(text) };
    const answer = await client
      .patch(gauges, named("a"), merge(change), options)
      .then(
        ({ metadata, spec, status }) => [metadata.generation, metadata.labels, spec.count, status, warnings],
        faultsOf,
      );
    note(JSON.stringify(change), answer);
  }
  for (const fieldSelector of ["spec.count=1", "spec.count!=1", "spec.ruled=1"]) {
    note(fieldSelector, await client.list(gauges, { fieldSelector }).then(({ items }) => items.length, wordsOf));
  }
  note("no version", await client.update(gauges, instance(gauges, "a", { spec })).catch(wordsOf));

  const apply = (fieldManager, spec) =>
    client.patch(gauges, named("b"), { type: "apply", body: instance(gauges, "b", { spec }) }, { fieldManager });
  await apply("first", { plain: [5], keyed: [{ k: "a", count: 5 }] });
  const shared = await apply("second", { keyed: [{ k: "b" }] });
  note("shared", [shared.spec, shared.metadata.managedFields.map(({ manager, fieldsV1 }) => [manager, fieldsV1])]);
  note("conflict", await apply("second", { plain: [6] }).catch(wordsOf));
  note("undeclared", await apply("second", { typo: 1 }).catch(wordsOf));
  note("scope", await client.patch(definitions, metadata, merge({ spec: { scope: "Cluster" } })).catch(faultsOf));
}

async function converting({ client, note, install, settle }) {
  const server = await startServer((_, review) => {
    const { objects, desiredAPIVersion: apiVersion } = review.request;
    if (objects.some(({ metadata }) => metadata.name === "bad")) {
      return reviewed(review, { result: { status: "Failure", message: "cannot" } });
    }
    const convertedObjects = objects.map(({ size, length, ...rest }) => ({
      ...rest,
      apiVersion,
      size: length,
      length: size,
    }));
    return reviewed(review, { result: { status: "Success" }, convertedObjects });
  });
  const versions = [
    version("v1", object({ size: integer })),
    version("v2", object({ length: integer }), { deprecated: true }),
  ];
  const conversion = {
    strategy: "Webhook",
    webhook: { clientConfig: server.at("/"), conversionReviewVersions: ["v1"] },
  };
  const { metadata } = await install(definitions, definition("Rope", versions, { conversion }));
  await settle();
  const v1 = resourceOf("Rope");
  const v2 = resourceOf("Rope", "v2");
  const bodyOf = ({ metadata, ...rest }) => ({ ...rest, generation: metadata.generation });
  const warnings = [];
  note(
    "written as v2",
    bodyOf(await client.create(v2, instance(v2, "a", { length: 3 }), { onWarning: (text) => warnings.push(text) })),
  );
  note("deprecation", warnings);
  await client.create(v1, instance(v1, "b", { size: 4 }));
  for (const resource of [v1, v2])
    note(`listed as ${resource.version}`, (await client.list(resource)).items.map(bodyOf));
  note("patched as v2", bodyOf(await client.patch(v2, named("b"), merge({ length: 5 }))));
  note("failed conversion", await client.create(v2, instance(v2, "bad")).catch(wordsOf));
  note("registered", (await client.get(apiServices, { name: `v2.${GROUP}` })).spec);

  const moved = versions.map((each) => ({ ...each, storage: !each.storage }));
  note(
    "stored versions",
    (await client.patch(definitions, metadata, merge({ spec: { versions: moved } }))).status.storedVersions,
  );
  note(
    "dropping one",
    await client.patch(definitions, metadata, merge({ spec: { versions: moved.slice(1) } })).catch(faultsOf),
  );
  await client.patch(definitions, metadata, merge({ spec: { conversion: null } }));
}

async function naming({ client, note, install, settle }) {
  const draft = (kind) => definition(kind, [version("v1", object({}))], { names: { shortNames: ["tw"] } });
  const first = await install(definitions, draft("Twin"));
  await settle();
  const second = await install(definitions, draft("Double"));
  await settle();
  const refused = await client.get(definitions, second.metadata);
  note("names in use", [refused.status.acceptedNames, conditionsOf(refused)]);
  note("not served", await client.list(resourceOf("Double")).catch(({ code }) => code));

  const twins = resourceOf("Twin");
  await client.create(twins, instance(twins, "held", { metadata: { finalizers: ["example.com/hold"] } }));
  await client.create(twins, instance(twins, "free"));
  note("deleted", (await client.delete(definitions, first.metadata)).metadata.finalizers);
  await settle();
  note("terminating", conditionsOf(await client.get(definitions, first.metadata)));
  note(
    "left",
    (await client.list(twins)).items.map(({ metadata }) => metadata.name),
  );
  note("too late", await client.create(twins, instance(twins, "late")).catch(wordsOf));
  await client.patch(twins, named("held"), merge({ metadata: { finalizers: null } }));
  // Upstream looks every five seconds.
  for (let turn = 0; turn < 6; turn++) await settle();
  note("gone", await client.get(definitions, first.metadata).catch(({ code }) => code));
  note("names freed", conditionsOf(await client.get(definitions, second.metadata)));
}

export async function ask(session) {
  for (const story of [tightening, converting, naming]) await story(session);
}
