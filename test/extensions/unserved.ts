// APIs that exist and are not served: a definition with no served version, and APIServices with nothing behind them.
import {
  apiServices,
  customResourceDefinitions as definitions,
  namespaces,
  services,
} from "../../src/model/generated/resources.ts";
import { definition, GROUP, instance, NAMESPACE, object, resourceOf, version } from "./support.ts";

const merge = (body) => ({ type: "merge", body });
const code = (error) => error.code;
const conditionsOf = ({ status }) =>
  status.conditions.map(({ type, status, reason, message }) => [type, status, reason, message]).sort();

async function noServedVersion({ client, note, install, settle, pass }) {
  const versions = (served) => [version("v1", object({}), { served })];
  const { metadata } = await install(definitions, definition("Ghost", versions(true)));
  async function serve(served) {
    await client.patch(definitions, metadata, merge({ spec: { versions: versions(served) } }));
    await settle();
  }
  await settle();
  const ghosts = resourceOf("Ghost");
  const held = await client.create(ghosts, instance(ghosts, "held", { metadata: { finalizers: ["a.io/hold"] } }));
  await client.create(ghosts, instance(ghosts, "free"));
  await serve(false);
  await client.delete(definitions, metadata);
  await pass(6);
  note("held by an object", await client.get(definitions, metadata).then(conditionsOf, code));
  note("not readable", await client.get(ghosts, held.metadata).catch(code));
  await serve(true);
  const stateOf = ({ metadata }) => [metadata.name, metadata.generation, Boolean(metadata.deletionTimestamp)];
  note("left", (await client.list(ghosts)).items.map(stateOf));
  await client.patch(ghosts, held.metadata, merge({ metadata: { finalizers: null } }));
  await pass(6);
  note("released", await client.get(definitions, metadata).catch(code));
}

async function nothingBehind({ client, note, install, pass }) {
  const specs = {
    "other-port": { ports: [{ port: 80 }] },
    "no-slices": { ports: [{ port: 443 }] },
    "no-pods": { ports: [{ name: "https", port: 443 }], selector: { app: "none" } },
  };
  for (const [name, spec] of Object.entries(specs)) await install(services, instance(services, name, { spec }));
  const registered = [];
  for (const name of ["missing", ...Object.keys(specs)]) {
    const group = `${name}.${GROUP}`;
    const service = { namespace: NAMESPACE, name };
    const spec = { group, version: "v1", service, groupPriorityMinimum: 1, versionPriority: 1 };
    registered.push((await install(apiServices, { metadata: { name: `v1.${group}` }, spec })).metadata);
  }
  await pass(3);
  for (const metadata of registered) note(metadata.name, conditionsOf(await client.get(apiServices, metadata)));

  const { metadata } = await client.create(namespaces, { metadata: { name: `${NAMESPACE}-held` } });
  await client.delete(namespaces, metadata);
  await pass(12);
  note("a deleted namespace", await client.get(namespaces, metadata).then(conditionsOf, code));
  for (const each of registered) await client.delete(apiServices, each);
  await pass(20);
  note("that namespace, without them", await client.get(namespaces, metadata).then(conditionsOf, code));
}

export async function ask(session) {
  for (const story of [noServedVersion, nothingBehind]) await story(session);
}
