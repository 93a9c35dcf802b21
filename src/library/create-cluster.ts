import { nodes as nodeResource } from "../model/generated/resources.ts";
import { UserError } from "../model/meta/errors.ts";
import { isSimulatedNode } from "../model/simulation/annotations.ts";
import { simulationControls } from "../simulation/controls.ts";
import type { Snapshot } from "../store/store.ts";
import { checkName, checkOptions } from "./arguments.ts";
import { copyOf } from "./copies.ts";
import { startEngine } from "./engine.ts";
import { checkFault } from "./faults.ts";
import type { Port } from "./listen.ts";
import { objectMethods } from "./objects.ts";
import { checkClusterOptions, millisecondsOf } from "./options.ts";
import type { Cluster, ClusterOptions, WaitOptions, WriteFilter } from "./types.ts";
import { type Wish, waitFor } from "./wait-for.ts";
import { watch } from "./watch.ts";

/** A cluster in this process's memory, with controllers, a scheduler and simulated nodes. */
export async function createCluster(options: ClusterOptions = {}): Promise<Cluster> {
  checkClusterOptions(options);
  return start({ ...options });
}

async function start(options: ClusterOptions, snapshot?: Snapshot): Promise<Cluster> {
  const engine = await startEngine(options, snapshot);
  const { parts, clock, settling, kindNamed } = engine;
  const simulation = simulationControls(engine.client, clock, () => true);
  let port: Promise<Port> | undefined;
  let stopped: Promise<void> | undefined;

  function stop(): Promise<void> {
    const closed = port?.then(({ close }) => close()).catch(() => {});
    stopped ??= Promise.all([closed, engine.stop()]).then(() => {});
    return stopped;
  }

  return {
    ...objectMethods(engine),
    async apply(manifests, given = {}) {
      engine.requireRunning();
      checkOptions(given, { namespace: "string" }, "apply");
      return (await import("./apply.ts")).apply(engine, manifests, given.namespace);
    },
    watch: (kind: string, selection = {}) => watch<never>(engine, kind, selection),
    history: (filter: WriteFilter = {}) => engine.history.matching<never>(filter, kindNamed),
    waitFor: (kind: string, name: string, test: Wish<never>["test"] = () => true, given?: WaitOptions) =>
      waitFor(engine, { kind, name, test, options: given, windsClock: engine.isVirtual && !port }) as Promise<never>,

    settle: () => settling(() => {}),
    clock: {
      now: () => new Date(clock.now()),
      async advance(duration) {
        await settling(() => simulation.advance(millisecondsOf(duration)));
        engine.requireRunning();
      },
    },
    nodes: {
      async add(name, shape) {
        if (name !== undefined) checkName(name);
        checkOptions(shape, { labels: "object", taints: "array", capacity: "object" }, "a node's shape");
        return copyOf(await settling(() => simulation.addNode(name, copyOf(shape))));
      },
      async fail(name) {
        checkName(name);
        await settling(() => simulation.failNode(name));
      },
      async revive(name) {
        checkName(name);
        await settling(() => simulation.reviveNode(name));
      },
    },
    behave: (behavior) => settling(() => parts.behaviors.add(behavior)),
    inject(fault) {
      engine.requireRunning();
      checkFault(fault);
      if (fault.kind !== undefined) kindNamed(fault.kind);
      if (fault.error !== "drop") return engine.faults.add(fault, fault.error);
      const { registry } = parts.api;
      const kinds = registry.all().filter(({ resource }) => !fault.kind || resource.kind === fault.kind);
      return { hits: kinds.reduce((sum, kind) => sum + registry.endWatches(kind), 0), clear() {} };
    },

    async fork(changes = {}) {
      checkOptions(changes, { seed: "number", controllers: "object", routes: "object" }, "fork");
      await settling(() => {});
      const startAt = engine.isVirtual ? new Date(clock.now()) : undefined;
      // With no count, a cluster keeps the nodes that it has. One that has none would get three.
      const nodes = parts.informers.all(nodeResource).some(isSimulatedNode) ? undefined : 0;
      const inherited = { ...options, nodes, startAt, behaviors: parts.behaviors.all, ...changes };
      checkClusterOptions(inherited);
      return start(inherited, await parts.store.snapshot());
    },
    async listen(given = {}) {
      engine.requireRunning();
      checkOptions(given, { port: "number", file: "string" }, "listen");
      const { port: wanted, file } = given;
      port ??= import("./listen.ts").then(({ openPort }) => openPort(engine, wanted));
      const { kubeconfig, number } = await port.catch((error) => {
        port = undefined;
        throw error;
      });
      if (wanted && wanted !== number) throw new UserError(`the cluster listens on port ${number} already`);
      if (file) (await import("../persistence/private-file.ts")).writePrivateFile(file, kubeconfig);
      return kubeconfig;
    },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
