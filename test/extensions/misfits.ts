// Writes to a stored object that the schema of the request's version would not have left as it is.
import { customResourceDefinitions as definitions } from "../../src/model/generated/resources.ts";
import { array, definition, instance, integer, keyedBy, object, resourceOf, string, version } from "./support.ts";

const merge = (body) => ({ type: "merge", body });
const label = { metadata: { labels: { a: "b" } } };
const managersOf = ({ metadata }) => metadata.managedFields?.map(({ manager }) => manager).sort();

function writesTo(client, resource, { metadata }) {
  const patch = (body, more = {}) =>
    client.patch(resource, metadata, body, { dryRun: true, fieldManager: "second", ...more });
  const apply = (body) => patch({ type: "apply", body: instance(resource, metadata.name, body) }, { force: true });
  return {
    "an empty patch": () => patch(merge({})),
    "a patch of a label": () => patch(merge(label)),
    "an apply of a label": () => apply(label),
    "a patch of the status": () => patch(merge({ status: { note: "b" } }), { subresource: "status" }),
  };
}

async function defaultsOfAnotherVersion({ client, note, install, settle }) {
  const subresources = { status: {} };
  const added = { ...integer, default: 4 };
  const schema = (spec, status) =>
    object({ spec: object({ size: integer, ...spec }), status: object({ note: string, ...status }) });
  const versions = [
    version("v1", schema(), { subresources }),
    version("v2", schema({ added }), { subresources }),
    version("v3", schema({}, { added }), { subresources }),
  ];
  await install(definitions, definition("Plank", versions));
  await settle();
  const planks = resourceOf("Plank");
  const created = await client.create(planks, instance(planks, "a", { spec: { size: 1 } }));
  await client.patch(planks, created.metadata, merge({ status: { note: "a" } }), { subresource: "status" });
  for (const { name } of versions) {
    for (const [title, write] of Object.entries(writesTo(client, resourceOf("Plank", name), created))) {
      const { metadata, spec, status } = await write();
      note(`${title} in ${name}`, [metadata.generation, spec, status]);
    }
  }
}

async function changedTypes({ client, note, install, settle }) {
  const item = object({ k: string, v: string }, { required: ["k"] });
  const changes = {
    Number: [1, integer, string],
    Row: [["a"], array(string), object({})],
    Keyless: [[{ v: "a" }], array(object({ v: string })), array(item, keyedBy("k"))],
    Repeated: [[{ k: "a" }, { k: "a" }], array(item), array(item, keyedBy("k"))],
  };
  for (const [kind, [value, before, after]] of Object.entries(changes)) {
    const versions = (value) => [
      version("v1", object({ spec: object({ value }), status: object({ note: string }) }), {
        subresources: { status: {} },
      }),
    ];
    const { metadata } = await install(definitions, definition(kind, versions(before)));
    await settle();
    const resource = resourceOf(kind);
    const created = await client.create(resource, instance(resource, "a", { spec: { value } }), {
      fieldManager: "first",
    });
    await client.patch(definitions, metadata, merge({ spec: { versions: versions(after) } }));
    await settle();
    for (const [title, write] of Object.entries(writesTo(client, resource, created)))
      note(`${kind}: ${title}`, await write().then(managersOf, ({ code, message }) => [code, message]));
  }
}

export async function ask(session) {
  for (const story of [defaultsOfAnotherVersion, changedTypes]) await story(session);
}
