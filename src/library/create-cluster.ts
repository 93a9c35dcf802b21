import type { OpenPort } from "../cluster/loopback-port.ts";
import { nodes as nodeResource } from "../model/generated/resources.ts";
import { UserError } from "../model/meta/errors.ts";
import { checkOptions, millisecondsOf } from "../model/meta/options.ts";
import { isSimulatedNode } from "../model/simulation/annotations.ts";
import { kubeconfigOf } from "../pki/cluster-keys.ts";
import { simulationControls } from "../simulation/controls.ts";
import type { Snapshot } from "../store/store.ts";
import { checkName } from "./arguments.ts";
import { copyOf } from "./copies.ts";
import { startHarness } from "./harness.ts";
import { objectMethods } from "./objects.ts";
import { checkClusterOptions } from "./options.ts";
import type { Cluster, ClusterOptions, WaitOptions, WriteFilter } from "./types.ts";
import { type WaitRequest, waitFor } from "./wait-for.ts";
import { watch } from "./watch.ts";

/** Starts a cluster in this process's memory, with controllers, a scheduler and simulated nodes. */
export async function createCluster(options: ClusterOptions = {}): Promise<Cluster> {
  checkClusterOptions(options);
  return start({ ...options });
}

async function start(options: ClusterOptions, snapshot?: Snapshot): Promise<Cluster> {
  const harness = await startHarness(options, snapshot);
  const { cluster, clock, runAndSettle, findKind } = harness;
  const simulation = simulationControls(harness.client, clock, cluster.release, () => true);
  let port: Promise<OpenPort> | undefined;
  let stopped: Promise<void> | undefined;

  function stop(): Promise<void> {
    const closed = port?.then(({ close }) => close()).catch(() => {});
    stopped ??= Promise.all([closed, harness.stop()]).then(() => {});
    return stopped;
  }

  return {
    ...objectMethods(harness),
    async apply(manifests, given = {}) {
      harness.requireRunning();
      checkOptions(given, { namespace: "string", dryRun: "boolean" }, "apply");
      return (await import("./apply.ts")).apply(harness, manifests, given);
    },
    watch: (kind: string, selection = {}) => watch<never>(harness, kind, selection),
    history: (filter: WriteFilter = {}) => harness.history.matching<never>(filter, findKind),
    waitFor: (kind: string, name: string, test: WaitRequest<never>["test"] = () => true, given?: WaitOptions) =>
      waitFor(harness, {
        kind,
        name,
        test,
        options: given,
        advancesClock: harness.isVirtual && !port,
      }) as Promise<never>,

    settle: () => runAndSettle(() => {}),
    clock: {
      now: () => new Date(clock.now()),
      async advance(duration) {
        await runAndSettle(() => simulation.advance(millisecondsOf(duration)));
        harness.requireRunning();
      },
    },
    nodes: {
      async add(name, shape) {
        if (name !== undefined) checkName(name);
        checkOptions(shape, { labels: "object", taints: "array", capacity: "object" }, "a node's shape");
        return copyOf(await runAndSettle(() => simulation.addNode(name, copyOf(shape))));
      },
      async fail(name) {
        checkName(name);
        await runAndSettle(() => simulation.failNode(name));
      },
      async revive(name) {
        checkName(name);
        await runAndSettle(() => simulation.reviveNode(name));
      },
    },
    behave: (behavior) => runAndSettle(() => cluster.behaviors.add(behavior)),
    inject(fault) {
      harness.requireRunning();
      return cluster.injector.inject(fault);
    },

    async fork(changes = {}) {
      checkOptions(changes, { seed: "number", controllers: "object", routes: "object" }, "fork");
      await runAndSettle(() => {});
      const startAt = harness.isVirtual ? new Date(clock.now()) : undefined;
      // Without a count, a fork keeps its nodes, but a fork that has no nodes would get the default three.
      const nodes = cluster.informers.all(nodeResource).some(isSimulatedNode) ? undefined : 0;
      const inherited = { ...options, nodes, startAt, behaviors: cluster.behaviors.all, ...changes };
      checkClusterOptions(inherited);
      return start(inherited, await cluster.store.snapshot());
    },
    async listen(given = {}) {
      harness.requireRunning();
      checkOptions(given, { port: "number", file: "string", serviceAccount: "string" }, "listen");
      const { port: wanted, file, serviceAccount } = given;
      const { accountCredentialOf, openPort } = await import("../cluster/loopback-port.ts");
      const account =
        serviceAccount === undefined ? undefined : await accountCredentialOf(harness.client, serviceAccount);
      harness.requireRunning();
      port ??= openPort(harness, wanted);
      const { url, number } = await port.catch((error) => {
        port = undefined;
        throw error;
      });
      if (wanted && wanted !== number) throw new UserError(`the cluster listens on port ${number} already`);
      const kubeconfig = kubeconfigOf(harness.keys, url, account);
      if (file) (await import("../persistence/private-file.ts")).writePrivateFile(file, kubeconfig);
      return kubeconfig;
    },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
