// Objects around etcd's limit of 1.5 MiB, which upstream meets as protobuf for most built-in kinds, and else as JSON.
import { apply, configMap, container, merge, objectOf } from "./support.ts";

const definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const ownership = ({ metadata }) => ({ hasManagedFields: "managedFields" in metadata });

function definitionOf(group, plural, kind, descriptions) {
  const versions = descriptions.map((description, index) => ({
    name: `v${index + 1}`,
    served: true,
    storage: index === 0,
    schema: { openAPIV3Schema: { ...open, description } },
  }));
  return {
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: "Namespaced", names: { plural, kind }, versions },
  };
}

/** `largest` is the length of text that upstream was found to take in a create, to within ten bytes. */
async function aroundLimit({ ask, send }, path, objectWith, largest) {
  const { kind } = objectWith("", "");
  let count = 10;
  async function attempt(verb, what, text, query = "") {
    const name = `n${count++}`;
    const title = `size: ${verb} a ${kind} ${what}`;
    const body = objectWith(name, text);
    if (verb === "create") return ask(title, "POST", path + query, body, {}, ownership);
    const { metadata } = await send("POST", path, objectWith(name, ""));
    const at = `${path}/${name}`;
    if (verb === "update") return ask(title, "PUT", at, { ...body, metadata }, {}, ownership);
    if (verb === "patch") return ask(title, "PATCH", at, body, merge, ownership);
    return ask(title, "PATCH", `${at}?fieldManager=asker&force=true`, body, apply, ownership);
  }
  for (const offset of [-10, 10]) await attempt("create", `${offset} from the limit`, "x".repeat(largest + offset));
  for (const verb of ["update", "patch", "apply"]) {
    for (const offset of [-1_000, -70, -20]) await attempt(verb, `${offset} from it`, "x".repeat(largest + offset));
  }
  await attempt("create", "above 2 MiB", "x".repeat(2_200_000));
  await attempt("create", "above 2 MiB, dry", "x".repeat(2_200_000), "?dryRun=All");
  for (const [character, length] of [
    ['"', 900_000],
    ["<", 300_000],
    ["\u0001", 300_000],
    ["é", 700_000],
    ["é", 800_000],
  ]) {
    await attempt("create", `of ${length} times ${JSON.stringify(character)}`, character.repeat(length));
  }
}

async function builtIn(session) {
  const { ask, core } = session;
  const quotes = configMap("quotes", { data: { a: '"'.repeat(2 ** 20 - 1) } });
  await ask("size: create a full ConfigMap of quotes", "POST", `${core}/configmaps`, quotes, {}, ownership);
  const templateWith = (name, text) =>
    objectOf("v1", "PodTemplate")(name, { template: { spec: { containers: [container({ args: [text] })] } } });
  await aroundLimit(session, `${core}/podtemplates`, templateWith, 1_572_480);
}

async function custom(session) {
  const { install, until, namespace, group } = session;
  const groupName = `${namespace}.example.com`;
  await install(definitions, definitionOf(groupName, "things", "Thing", ["small"]));
  await until(`${group(groupName)}/things`, ({ items }) => items);
  const thingWith = (name, text) => objectOf(`${groupName}/v1`, "Thing")(name, { text });
  await aroundLimit(session, `${group(groupName)}/things`, thingWith, 1_572_497);
}

async function definitionsThemselves({ ask, send, namespace }) {
  const [x, y] = ["x", "y"].map((character) => character.repeat(900_000));
  for (const [plural, descriptions] of Object.entries({
    same: [x, x, x],
    different: [x, y],
    escaped: ["<".repeat(300_000)],
  })) {
    const body = definitionOf(`${namespace}.example.com`, plural, `A${plural}`, descriptions);
    const { kind } = await ask(`size: create a CRD with ${plural} schemas`, "POST", definitions, body, {}, ownership);
    if (kind !== "Status") await send("DELETE", `${definitions}/${body.metadata.name}`);
  }
}

export const topics = [builtIn, custom, definitionsThemselves];
