// The workloads of a simulation, and what its users and its nodes do to them at random.

import {
  daemonSets,
  deployments,
  jobs,
  nodes,
  pods,
  replicaSets,
  statefulSets,
} from "../../src/model/generated/resources.ts";
import type { Client } from "../../src/model/interfaces/client.ts";
import type { Random } from "../../src/model/interfaces/random.ts";
import { isPodActive } from "../../src/model/kinds/pods.ts";
import type { KubeObject } from "../../src/model/meta/object.ts";
import type { Resource } from "../../src/model/meta/resource.ts";
import { NODE_DOWN_ANNOTATION } from "../../src/model/simulation/annotations.ts";
import type { Json } from "../../src/model/values/json.ts";

export const namespace = "default";
/** The workloads whose writes a policy may refuse have this prefix, as do their pods. Random edits leave them alone. */
export const REFUSED_PREFIX = "refused-";
export const isUnrestricted = ({ metadata }: KubeObject) => !metadata.name.startsWith(REFUSED_PREFIX);

/** The versions of a pod template, which differ only in their annotations. */
const versions = {
  quick: { "sim.wherry/start-after": "0s", "sim.wherry/stop-after": "0s", "sim.wherry/ready": "true" },
  slow: { "sim.wherry/start-after": "3s", "sim.wherry/stop-after": "2s", "sim.wherry/ready": "true" },
  lingering: { "sim.wherry/start-after": "1s", "sim.wherry/stop-after": "9s", "sim.wherry/ready": "true" },
  broken: { "sim.wherry/start-after": "0s", "sim.wherry/stop-after": "1s", "sim.wherry/ready": "false" },
};

const containers = [{ name: "main", image: "app:1" }];
/** The toleration is short, so that a run lasts long enough to see the pods of a dead node evicted. */
const tolerations = [
  { key: "node.kubernetes.io/unreachable", operator: "Exists", effect: "NoExecute", tolerationSeconds: 5 },
] as const;
const running = (annotations: Json) => ({ template: { metadata: { annotations } } });

export class Edits {
  readonly #client: Client;
  readonly #random: Random;
  /** Logs each edit, for the report of a failure. */
  readonly #log: (line: string) => void;
  #jobsMade = 0;

  constructor(client: Client, random: Random, log: (line: string) => void) {
    this.#client = client;
    this.#random = random;
    this.#log = log;
  }

  async populate(): Promise<void> {
    const workload = (name: string, spec: object) => ({
      metadata: { name, namespace },
      spec: {
        selector: { matchLabels: { app: name } },
        template: {
          metadata: { labels: { app: name }, annotations: versions.quick },
          spec: { containers, tolerations },
        },
        minReadySeconds: this.#pick([0, 0, 4]),
        revisionHistoryLimit: this.#pick([0, 1, 10]),
        ...spec,
      },
    });
    const podManagementPolicy = this.#pick(["OrderedReady", "OrderedReady", "Parallel"]);
    await this.#client.create(
      deployments,
      workload("web", { replicas: 1 + this.#random.below(7), strategy: this.#strategy() }),
    );
    await this.#client.create(statefulSets, workload("db", { replicas: this.#random.below(4), podManagementPolicy }));
    await this.#client.create(daemonSets, workload("agent", {}));
    await this.#startJob();
  }

  async any(): Promise<void> {
    const version = () => running(this.#pick(Object.values(versions)));
    const edits = [
      () => this.#edit(deployments, version()),
      () => this.#edit(deployments, version()),
      () => this.#edit(deployments, { replicas: this.#random.below(8) }),
      () => this.#edit(deployments, { replicas: this.#random.below(8), ...version() }),
      () => this.#edit(deployments, { strategy: this.#strategy() }),
      () => this.#edit(deployments, { paused: this.#pick([true, false, false]) }),
      () => this.#edit(statefulSets, version()),
      () => this.#edit(statefulSets, { replicas: this.#random.below(5), ordinals: { start: this.#pick([0, 0, 1]) } }),
      () => this.#edit(statefulSets, { updateStrategy: { rollingUpdate: { partition: this.#random.below(3) } } }),
      () => this.#edit(daemonSets, version()),
      () => this.#edit(daemonSets, { updateStrategy: { rollingUpdate: this.#daemonLimits() } }),
      () => this.#edit(jobs, { suspend: this.#pick([true, false]), parallelism: 1 + this.#random.below(3) }),
      () => this.#startJob(),
      () => this.#delete(pods),
      () => this.#delete(pods),
      () => this.#delete(this.#pick<Resource>([replicaSets, jobs])),
      () => this.#failPod(),
      () => this.#setNodeDown(`node-${this.#random.below(3)}`, this.#pick([true, true, false])),
    ];
    await this.#pick(edits)();
  }

  /** Undoes every edit that could keep a workload from converging. */
  async restoreHealth(): Promise<void> {
    for (const { metadata } of (await this.#client.list(nodes)).items) await this.#setNodeDown(metadata.name, false);
    await this.#edit(deployments, { paused: false, ...running(versions.quick) });
    await this.#edit(statefulSets, { updateStrategy: { rollingUpdate: { partition: 0 } }, ...running(versions.quick) });
    await this.#edit(daemonSets, running(versions.quick));
    for (const job of (await this.#client.list(jobs)).items) await this.#patch(jobs, job, { spec: { suspend: false } });
  }

  /** A StatefulSet stays stuck on pods of a bad revision, as upstream's does, until someone deletes them. */
  async deleteStuckPods(): Promise<void> {
    for (const { metadata } of (await this.#client.list(pods, { labelSelector: "app=db" })).items) {
      if (metadata.annotations?.["sim.wherry/ready"] === "false") await this.#client.delete(pods, metadata);
    }
  }

  #pick<T>(choices: readonly T[]): T {
    return choices[this.#random.below(choices.length)] as T;
  }

  #strategy() {
    if (this.#random.below(4) === 0) return { type: "Recreate", rollingUpdate: null };
    const [maxSurge, maxUnavailable] = this.#pick([
      ["25%", "25%"],
      ["50%", "30%"],
      [0, "10%"],
      [1, 0],
      [0, 2],
      [3, 1],
    ]);
    return { type: "RollingUpdate", rollingUpdate: { maxSurge, maxUnavailable } };
  }

  #daemonLimits() {
    const [maxSurge, maxUnavailable] = this.#pick([
      [0, 1],
      [0, "50%"],
      [1, 0],
      [2, 0],
    ]);
    return { maxSurge, maxUnavailable };
  }

  async #startJob(): Promise<void> {
    const annotations = {
      "sim.wherry/run-for": this.#pick(["0s", "2s", "7s"]),
      "sim.wherry/stop-after": this.#pick(["0s", "3s"]),
      "sim.wherry/exit-code": this.#pick(["0", "0", "1"]),
    };
    const spec = {
      completions: 1 + this.#random.below(4),
      parallelism: 1 + this.#random.below(3),
      podReplacementPolicy: this.#pick(["Failed", "TerminatingOrFailed"] as const),
      ...this.#pick([
        { backoffLimit: 2 },
        { backoffLimit: 2, completionMode: "Indexed" },
        { backoffLimitPerIndex: 1, completionMode: "Indexed" },
      ] as const),
      template: { metadata: { annotations }, spec: { containers, tolerations, restartPolicy: "Never" as const } },
    };
    const name = `job-${this.#jobsMade++}`;
    this.#log(`create job ${name} ${JSON.stringify(spec)}`);
    await this.#client.create(jobs, { metadata: { name, namespace }, spec });
  }

  async #one<T extends KubeObject>(resource: Resource<T>): Promise<T | undefined> {
    return this.#pick((await this.#client.list(resource)).items.filter(isUnrestricted));
  }

  async #patch(resource: Resource, { metadata }: KubeObject, body: Json, subresource?: string): Promise<void> {
    this.#log(`patch ${resource.singular} ${metadata.name} ${JSON.stringify(body)}`);
    await this.#client.patch(resource, metadata, { type: "merge", body }, { subresource });
  }

  async #edit(resource: Resource, spec: Json): Promise<void> {
    const object = await this.#one(resource);
    if (object) await this.#patch(resource, object, { spec });
  }

  async #delete(resource: Resource): Promise<void> {
    const object = await this.#one(resource);
    if (!object) return;
    const propagationPolicy = this.#pick(["Background", "Foreground", "Orphan"]);
    this.#log(`delete ${resource.singular} ${object.metadata.name} ${propagationPolicy}`);
    await this.#client.delete(resource, object.metadata, { propagationPolicy });
  }

  async #failPod(): Promise<void> {
    const pod = await this.#one(pods);
    if (!pod || !isPodActive(pod)) return;
    await this.#patch(pods, pod, { status: { phase: "Failed", reason: "Evicted", conditions: null } }, "status");
  }

  async #setNodeDown(name: string, isDown: boolean): Promise<void> {
    const annotations = { [NODE_DOWN_ANNOTATION]: String(isDown) };
    await this.#patch(nodes, await this.#client.get(nodes, { name }), { metadata: { annotations } });
  }
}
