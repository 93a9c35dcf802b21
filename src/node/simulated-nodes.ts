import type { Informers } from "../informers/view.ts";
import { nodes, pods } from "../model/generated/resources.ts";
import type { Node } from "../model/generated/types.ts";
import type { Client } from "../model/interfaces/client.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { fnv32, type Random } from "../model/interfaces/random.ts";
import { RUNTIME_ANNOTATION, runtimeOf } from "../model/kinds/joining.ts";
import { ignoring, StatusError } from "../model/meta/errors.ts";
import { type Draft, keyOf } from "../model/meta/object.ts";
import type { Release } from "../model/release/release.ts";
import type { NodeRules } from "../model/settings/node-rules.ts";
import { isSimulatedNode, NODE_DOWN_ANNOTATION, SIMULATED_NODE_LABEL } from "../model/simulation/annotations.ts";
import { Behaviors } from "../model/simulation/behaviors.ts";
import type { NodeShape } from "../model/simulation/controls.ts";
import { nowOrWhenRoom } from "../reconcile/when-room.ts";
import { WorkQueue } from "../reconcile/work-queue.ts";
import { internalIpOf, NodeAgent } from "./agent.ts";
import { healthyConditions, runHeartbeats } from "./heartbeat.ts";
import { SimulatedCreators } from "./runtimes/simulated/creators.ts";
import { SimulatedRuntime } from "./runtimes/simulated/runtime.ts";
import type { NodeView } from "./scoped-view.ts";

const DEFAULT_COUNT = 3;
const defaultCapacity = { cpu: "32", "ephemeral-storage": "1Ti", memory: "256Gi", pods: "110" };

export interface SimulatedNodesOptions {
  readonly client: Client;
  readonly informers: Informers;
  readonly environment: Environment;
  readonly random: Random;
  /** How many nodes to simulate. By default the cluster keeps those that it has, or gets three if it has no node. */
  readonly count: number | undefined;
  /** Whether a cluster with no node is left so by default. */
  readonly expectsRealNodes?: boolean | undefined;
  readonly realistic: boolean;
  readonly rules: NodeRules;
  readonly behaviors: Behaviors;
  readonly renewalMs: number | undefined;
}

const RUNTIME = "sim://1";

const isUp = ({ metadata }: Node) => metadata.annotations?.[NODE_DOWN_ANNOTATION] !== "true";
const addressOf = (index: number) => `10.1.${Math.floor(index / 254)}.${(index % 254) + 1}`;

type Surroundings = Pick<Environment, "clock" | "release">;

const resizeFeatures = ["InPlacePodLevelResourcesVerticalScaling", "InPlacePodVerticalScalingInitContainers"] as const;

/** Admission refuses such resizes on a node that does not declare them. */
const declaredFeaturesIn = (release: Release) =>
  release.isOn("NodeDeclaredFeatures") ? resizeFeatures.filter((gate) => release.isOn(gate)) : undefined;

function simulatedNode(
  index: number,
  { clock, release }: Surroundings,
  name = `node-${index}`,
  shape: NodeShape = {},
): Draft<Node> {
  const labels = {
    "beta.kubernetes.io/arch": "amd64",
    "beta.kubernetes.io/os": "linux",
    "kubernetes.io/arch": "amd64",
    "kubernetes.io/hostname": name,
    "kubernetes.io/os": "linux",
    [SIMULATED_NODE_LABEL]: "true",
    "topology.kubernetes.io/zone": `zone-${"abc"[index % 3]}`,
    ...shape.labels,
  };
  const addresses = [
    { type: "InternalIP", address: addressOf(index) },
    { type: "Hostname", address: name },
  ];
  const nodeInfo = {
    kernelVersion: "simulated",
    osImage: "Wherry simulated node",
    containerRuntimeVersion: RUNTIME,
    kubeletVersion: release.gitVersion,
    operatingSystem: "linux",
    architecture: "amd64",
  };
  const capacity = shape.capacity ? { ...defaultCapacity, ...shape.capacity } : defaultCapacity;
  const status = {
    capacity,
    allocatable: capacity,
    conditions: healthyConditions(clock.now()),
    addresses,
    nodeInfo,
    declaredFeatures: declaredFeaturesIn(release),
  };
  return { metadata: { name, labels }, spec: { taints: shape.taints }, status };
}

const aboutNode = (client: Client, name: string, reason: string) =>
  client.because({ reason, subject: { resource: nodes, name } });

function register(client: Client, draft: Draft<Node>): Promise<Node> {
  // Admission taints a new node as not ready. The taint is removed here, because the node lifecycle controller may be
  // off.
  const body = { spec: { taints: draft.spec?.taints ?? null } };
  return client.create(nodes, draft).then(({ metadata }) => client.patch(nodes, metadata, { type: "merge", body }));
}

/** Adds a simulated node, with the first number whose name and address are free. */
export async function addSimulatedNode(
  client: Client,
  surroundings: Surroundings,
  name?: string,
  shape?: NodeShape,
): Promise<Node> {
  const taken = new Set((await client.list(nodes)).items.flatMap((node) => [node.metadata.name, internalIpOf(node)]));
  let index = 0;
  while (taken.has(`node-${index}`) || taken.has(addressOf(index))) index++;
  const adding = aboutNode(client, name ?? `node-${index}`, "a simulated node was asked for");
  return register(adding, simulatedNode(index, surroundings, name, shape));
}

async function matchCount(options: SimulatedNodesOptions): Promise<void> {
  const { client, informers, environment, count } = options;
  const existing = informers.all(nodes).filter((node) => isSimulatedNode(node) && !runtimeOf(node));
  // Beside real nodes, a simulated one would take pods and only pretend to run them.
  if (count === undefined && (informers.all(nodes).length > 0 || options.expectsRealNodes)) return;
  const wanted = count ?? DEFAULT_COUNT;
  const surplus = existing.filter(({ metadata }) => Number(/^node-(\d+)$/.exec(metadata.name)?.[1]) >= wanted);
  const missing = Array.from({ length: wanted }, (_, index) => index).filter(
    (index) => !informers.get(nodes, { name: `node-${index}` }),
  );
  const clientFor = (name: string) => aboutNode(client, name, `the number of simulated nodes is set to ${wanted}`);
  const writes = new Map<string, () => Promise<unknown>>();
  for (const {
    metadata: { name },
  } of surplus)
    writes.set(name, () => clientFor(name).delete(nodes, { name }).catch(ignoring("NotFound")));
  for (const index of missing) {
    const name = `node-${index}`;
    writes.set(name, () =>
      register(clientFor(name), simulatedNode(index, environment)).catch(ignoring("AlreadyExists")),
    );
  }
  await writeOrRetryLater(writes, environment);
}

/** The nodes that Wherry has made follow the cluster when it is upgraded. */
async function upgradeNodes({ client, informers, environment }: SimulatedNodesOptions): Promise<void> {
  const kubeletVersion = environment.release.gitVersion;
  const outdated = informers
    .all(nodes)
    .filter(
      ({ status: { nodeInfo } }) =>
        nodeInfo.containerRuntimeVersion === RUNTIME && nodeInfo.kubeletVersion !== kubeletVersion,
    )
    .filter((node) => !runtimeOf(node));
  const patch = {
    type: "merge",
    body: { status: { nodeInfo: { kubeletVersion }, declaredFeatures: declaredFeaturesIn(environment.release) } },
  } as const;
  const upgrade = (name: string) => () =>
    aboutNode(client, name, "the cluster was upgraded")
      .patch(nodes, { name }, patch, { subresource: "status" })
      .catch(ignoring("NotFound"));
  await writeOrRetryLater(new Map(outdated.map(({ metadata: { name } }) => [name, upgrade(name)])), environment);
}

/** A write that is refused backs off alone. It must not stop the start, or nobody could remove the policy behind it. */
async function writeOrRetryLater(
  writes: ReadonlyMap<string, () => Promise<unknown>>,
  environment: Environment,
): Promise<void> {
  const refused: string[] = [];
  await Promise.all(
    [...writes].map(([name, write]) =>
      write().catch((error) => {
        if (!(error instanceof StatusError)) throw error;
        refused.push(name);
      }),
    ),
  );
  if (refused.length === 0) return;
  const retries = new WorkQueue("node registration", environment, async (name) => {
    await writes.get(name)?.();
    return {};
  });
  for (const name of refused) retries.add(name);
  retries.start();
}

/** Acts as the agent of every node with the simulation's label, including those that users add. */
export async function runSimulatedNodes(options: SimulatedNodesOptions): Promise<void> {
  const { client, informers, environment, random, realistic, rules, behaviors, renewalMs } = options;
  const serves = (node: Node) => isSimulatedNode(node) && isUp(node) && !runtimeOf(node);
  await informers.synced([nodes]);
  await matchCount(options);
  await upgradeNodes(options);
  await runHeartbeats({ client, informers, environment, serves, renewalMs });
  const runtime = new SimulatedRuntime({ clock: environment.clock, random, view: informers, realistic, behaviors });
  const creators = new SimulatedCreators(client, informers, environment);
  const agent = new NodeAgent({ client, informers, environment, runtime, rules, serves, creators });
  behaviors.onChange(() => {
    for (const { metadata } of informers.all(pods)) agent.wake(keyOf(metadata));
  });
  await agent.start();
}

/** Acts as the agent of one node, in a process of its own. */
export async function runJoinedSimulatedNode(
  name: string,
  options: NodeView & Pick<SimulatedNodesOptions, "environment" | "random" | "rules">,
): Promise<void> {
  const { client, informers: view, environment, random } = options;
  // The node's address and its pods' addresses lie far from those of the cluster's own simulated nodes.
  const index = 20_000 + (fnv32(name) % 40_000);
  const firstAddress = 100_000 + (fnv32(name) % 600_000);
  const draft = simulatedNode(index, environment, name);
  const metadata = { ...draft.metadata, annotations: { [RUNTIME_ANNOTATION]: "simulated" } };
  const joining = aboutNode(client, name, "the node is joining the cluster");
  await nowOrWhenRoom("registering the node", environment, () =>
    joining.create(nodes, { ...draft, metadata }).catch(ignoring("AlreadyExists")),
  );
  const serves = (node: Node) => node.metadata.name === name && isUp(node);
  await runHeartbeats({ client, informers: view, environment, serves });
  const simulation = {
    clock: environment.clock,
    random,
    view,
    behaviors: new Behaviors(),
    realistic: false,
    firstAddress,
  };
  await new NodeAgent({
    ...options,
    runtime: new SimulatedRuntime(simulation),
    serves,
  }).start();
}
