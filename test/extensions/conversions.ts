// What a conversion webhook may do to metadata, and the partial objects that it gets while an apply removes fields.
import {
  autoscalingV1HorizontalPodAutoscalers as autoscalersV1,
  horizontalPodAutoscalers as autoscalersV2,
  customResourceDefinitions as definitions,
} from "../../src/model/generated/resources.ts";
import {
  definition,
  instance,
  named,
  object,
  resourceOf,
  reviewed,
  startServer,
  string,
  version,
  wordsOf,
} from "./support.ts";

const [v1, v2] = [resourceOf("Knot"), resourceOf("Knot", "v2")];
const labels = { a: "a" };

/** How a webhook answers for an object's metadata. One with Go types always sends some. */
const writers = { typed: (metadata) => metadata ?? {}, untyped: (metadata) => metadata };

/** Other managers' merge patches, which come between two applies in different versions. */
const others = {
  nothing: [],
  "spec in the old version": [[v1, { spec: { c: "c" } }]],
  "spec in the new version": [[v2, { spec: { c: "c" } }]],
  "extra in the old version": [[v1, { extra: "e" }]],
  "extra in the new version": [[v2, { extra: "e" }]],
  "a label in the old version": [[v1, { metadata: { labels: { b: "b" } } }]],
  "a label in the new version": [[v2, { metadata: { labels: { b: "b" } } }]],
};

const changes = {
  "no metadata": () => undefined,
  "a new label": (metadata) => ({ ...metadata, labels: { b: "b" } }),
  "no labels": (metadata) => ({ ...metadata, labels: undefined }),
  "null labels": (metadata) => ({ ...metadata, labels: null }),
  "a malformed label": (metadata) => ({ ...metadata, labels: { "!": "b" } }),
  "a label that is a number": (metadata) => ({ ...metadata, labels: { b: 1 } }),
  "labels that are a list": (metadata) => ({ ...metadata, labels: [] }),
  "a malformed annotation": (metadata) => ({ ...metadata, annotations: { "!": "b" } }),
  "an annotation that is a number": (metadata) => ({ ...metadata, annotations: { b: 1 } }),
  "a finalizer": (metadata) => ({ ...metadata, finalizers: ["example.com/a"] }),
};

function refusalOf(error) {
  const [code, , message] = wordsOf(error);
  return [code, ...(message.match(/returned invalid metadata/) ?? [])];
}

/** A built-in kind is converted without its metadata too. */
async function labelledAutoscaler({ client, note }) {
  const spec = { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "none" }, maxReplicas: 3 };
  const patch = (resource, type, body, fieldManager) =>
    client.patch(resource, named("labelled"), { type, body }, { fieldManager });
  const apply = (resource, labels) =>
    patch(resource, "apply", instance(resource, "labelled", { metadata: { labels }, spec }), "one");
  for (const [first, second] of [
    [autoscalersV1, autoscalersV2],
    [autoscalersV2, autoscalersV1],
  ]) {
    await apply(first, { a: "a", b: "b" });
    await patch(first, "merge", { spec: { minReplicas: 2 } }, "other");
    const applied = apply(second, labels).then(({ metadata, spec }) => [metadata.labels, spec.minReplicas], refusalOf);
    note(`an autoscaler loses a label in ${second.version}`, await applied);
    await client.delete(first, named("labelled"));
  }
}

export async function ask({ client, note, install, settle }) {
  await labelledAutoscaler({ client, note });
  let writeMetadata = writers.typed;
  const server = await startServer((_, review) => {
    const { objects, desiredAPIVersion: apiVersion } = review.request;
    const convertedObjects = objects.map((each) => ({ ...each, apiVersion, metadata: writeMetadata(each.metadata) }));
    return reviewed(review, { result: { status: "Success" }, convertedObjects });
  });
  const schema = object({
    spec: object({ a: string, b: string, c: string }),
    status: object({ a: string, b: string }),
    extra: string,
  });
  const webhook = { clientConfig: server.at("/"), conversionReviewVersions: ["v1"] };
  const versions = ["v1", "v2"].map((name) => version(name, schema, { subresources: { status: {} } }));
  const draft = definition("Knot", versions, { conversion: { strategy: "Webhook", webhook } });
  const { metadata } = await install(definitions, draft);
  await settle();
  const stateOf = ({ metadata, spec, status, extra }) => ({
    labels: metadata.labels,
    finalizers: metadata.finalizers,
    spec,
    status,
    extra,
  });

  for (const [index, [title, patches]] of Object.entries(others).entries()) {
    const name = `knot-${index}`;
    const apply = (resource, rest, dryRun = false) =>
      client.patch(
        resource,
        named(name),
        { type: "apply", body: instance(resource, name, rest) },
        { fieldManager: "one", dryRun },
      );
    writeMetadata = writers.typed;
    await apply(v1, { metadata: { labels }, spec: { a: "a", b: "b" } });
    for (const [resource, body] of patches)
      await client.patch(resource, named(name), { type: "merge", body }, { fieldManager: "other" });
    for (const [kind, writer] of Object.entries(writers)) {
      writeMetadata = writer;
      for (const resource of [v1, v2]) {
        for (const [kept, rest] of Object.entries({ labels: { metadata: { labels } }, spec: { spec: { a: "a" } } })) {
          const question = `others own ${title}; the webhook is ${kind}; ${resource.version} keeps its ${kept}`;
          note(question, await apply(resource, rest, true).then(stateOf, refusalOf));
        }
      }
    }
  }

  writeMetadata = writers.typed;
  const applyStatus = (resource, status) => {
    const body = instance(resource, "knot-1", { status });
    return client.patch(
      resource,
      named("knot-1"),
      { type: "apply", body },
      { fieldManager: "one", subresource: "status" },
    );
  };
  await applyStatus(v1, { a: "a", b: "b" });
  note("a status in another version", await applyStatus(v2, { a: "a" }).then(stateOf, refusalOf));

  for (const [title, change] of Object.entries(changes)) {
    writeMetadata = writers.typed;
    // Each read is of a new revision, since a server may keep what it has converted.
    await client.patch(v1, named("knot-0"), { type: "merge", body: { extra: title } });
    writeMetadata = change;
    const read = client.get(v2, named("knot-0"));
    note(`the webhook returns ${title}`, await read.then(stateOf, refusalOf));
  }
  await client.patch(definitions, metadata, { type: "merge", body: { spec: { conversion: null } } });
}
