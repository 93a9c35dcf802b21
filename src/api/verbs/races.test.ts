// Invariants that must hold however requests interleave.
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import {
  definition,
  GROUP,
  object,
  open,
  resourceOf,
  reviewed,
  startServer,
  version,
} from "../../../test/extensions/support.ts";
import { pod } from "../../../test/support/cluster.ts";
import { scratchFolder } from "../../../test/support/folders.ts";
import { startServed } from "../../../test/support/served.ts";
import {
  configMaps,
  customResourceDefinitions,
  namespaces,
  pods,
  services,
  validatingWebhookConfigurations,
} from "../../model/generated/resources.ts";

const widgets = resourceOf("Widget");
const widgetDefinition = definition("Widget", [version("v1", object({}, open))]);
const outcomeOf = (request) => request.then(() => "stored").catch(({ reason }) => reason);

/** Holds each create of a resource in a webhook. `held` gets a function for each, which allows or denies it. */
async function holdCreates({ client }, { group, plural }) {
  const held = [];
  const server = await startServer(
    (_, review) => new Promise((resolve) => held.push((allowed) => resolve(reviewed(review, { allowed })))),
  );
  const rules = [{ operations: ["CREATE"], apiGroups: [group], apiVersions: ["*"], resources: [plural] }];
  const webhook = {
    name: "hold.example.com",
    clientConfig: server.at("/"),
    rules,
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
    timeoutSeconds: 30,
  };
  await client.create(validatingWebhookConfigurations, { metadata: { name: "hold" }, webhooks: [webhook] });
  return { held, arrived: (count) => vi.waitUntil(() => held.length === count, 20_000) };
}

async function deleteAndWait({ client, storage }, resource, name) {
  await client.delete(resource, { name });
  await vi.waitUntil(() => !storage.get(resource, { name }), 20_000);
}

test.for([false, true])("a pod does not outlive its namespace (made again meanwhile: %s)", async (isMadeAgain) => {
  const cluster = await startServed({ nodes: 0 });
  const { client, storage } = cluster;
  await client.create(namespaces, { metadata: { name: "a" } });
  const { held, arrived } = await holdCreates(cluster, pods);
  const creating = outcomeOf(client.create(pods, pod("p", {}, { namespace: "a" })));
  await arrived(1);
  await deleteAndWait(cluster, namespaces, "a");
  if (isMadeAgain) await client.create(namespaces, { metadata: { name: "a" } });
  held[0](true);
  expect([await creating, [...storage.list(pods)]]).toEqual(["NotFound", []]);
});

test("a custom object does not come back with the next definition of its name", async () => {
  const cluster = await startServed({ nodes: 0 });
  const { client, storage } = cluster;
  await client.create(customResourceDefinitions, widgetDefinition);
  const { held, arrived } = await holdCreates(cluster, widgets);
  const widget = { apiVersion: widgets.apiVersion, kind: "Widget", metadata: { name: "w", namespace: "default" } };
  const creating = outcomeOf(client.create(widgets, widget));
  await arrived(1);
  await deleteAndWait(cluster, customResourceDefinitions, `widgets.${GROUP}`);
  await client.create(customResourceDefinitions, widgetDefinition);
  held[0](true);
  expect([await creating, [...storage.list(widgets)]]).toEqual(["Forbidden", []]);
});

test("nothing that is created while its namespace is being deleted is left behind", async () => {
  const { client, storage } = await startServed({ nodes: 0, dataFolder: scratchFolder() });
  const outcomes = new Set();
  for (let round = 0; round < 10; round++) {
    const namespace = `n${round}`;
    await client.create(namespaces, { metadata: { name: namespace } });
    const requests = [];
    for (let turn = 0; turn < 12; turn++) {
      if (turn === round) requests.push(client.delete(namespaces, { name: namespace }));
      const metadata = { name: `o${turn}`, namespace };
      for (const creating of [
        client.create(services, { metadata, spec: { type: "NodePort", ports: [{ port: 80 }] } }),
        client.create(configMaps, { metadata }),
      ])
        requests.push(outcomeOf(creating).then((outcome) => outcomes.add(outcome)));
      await nextTurn();
    }
    await Promise.all(requests);
    await vi.waitUntil(() => !storage.get(namespaces, { name: namespace }), 20_000);
    expect([...storage.list(services, namespace), ...storage.list(configMaps, namespace)]).toEqual([]);
  }
  expect(outcomes).toContain("Forbidden");
});

test("a create that is retried while the first is in flight cannot leave an address unclaimed", async () => {
  const cluster = await startServed({ nodes: 0 });
  const { held, arrived } = await holdCreates(cluster, services);
  const spec = { type: "NodePort", clusterIP: "10.96.0.50", ports: [{ port: 80, nodePort: 30080 }] };
  const create = (name) =>
    outcomeOf(cluster.client.create(services, { metadata: { name, namespace: "default" }, spec }));
  const first = create("a");
  await arrived(1);
  expect(await create("a")).toBe("Invalid");
  held[0](false);
  expect(await first).not.toBe("stored");

  const retry = create("a");
  await arrived(2);
  held[1](true);
  expect([await retry, await create("b")]).toEqual(["stored", "Invalid"]);
});
