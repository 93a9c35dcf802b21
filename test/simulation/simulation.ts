// One seed is one run. It makes random edits and faults on the virtual clock, then stops them, and everything must
// converge.

import assert from "node:assert/strict";
import { setMaxListeners } from "node:events";
import { privilegedUser } from "../../src/api/auth/users.ts";
import { directClient } from "../../src/api/direct/client.ts";
import { createCluster } from "../../src/cluster/cluster.ts";
import { builtInControllers } from "../../src/controllers/index.ts";
import { runControllers } from "../../src/controllers/runner/runner.ts";
import { selectControllers } from "../../src/controllers/selection.ts";
import { Informers } from "../../src/informers/view.ts";
import { jobs } from "../../src/model/generated/resources.ts";
import { seededRandom } from "../../src/model/interfaces/random.ts";
import { messageOf } from "../../src/model/meta/errors.ts";
import type { KubeObject } from "../../src/model/meta/object.ts";
import { settingsOf } from "../../src/model/settings/settings.ts";
import { VirtualClock } from "../../src/time/virtual-clock.ts";
import { checkConverged } from "./convergence.ts";
import { Edits, isUnrestricted } from "./edits.ts";
import { unreliable } from "./faults.ts";
import { checkDecision, jobCountChecker } from "./invariants.ts";
import { createRefusedWorkloads, startRefusals } from "./refusals.ts";
import { failureOf, identity, newStore, START_MS, traceOn } from "./run.ts";

const EDITS_PER_RUN = 14;
const PAUSES_MS = [0, 0, 0, 300, 300, 1_000, 1_000, 2_000, 5_000, 15_000, 60_000];
const SETTLE_STEP_MS = 30_000;
const SETTLE_STEPS_MAX = 60;

/** These controllers run apart from the cluster, behind the faulty client, with informers of their own. */
const underTest = ["deployment", "replicaset", "daemonset", "statefulset", "job"];

/** Resolves with the trace of the run. It rejects with an error that has the seed and the trace so far. */
export async function simulate(seed: number): Promise<string[]> {
  const clock = new VirtualClock(START_MS);
  const random = seededRandom(seed);
  const { trace, log } = traceOn(clock);
  const violations: Error[] = [];
  const reportError = (context: string, error: unknown) => {
    if (!messageOf(error).includes("injected"))
      violations.push(new Error(`${context}: ${messageOf(error)}`, { cause: error }));
  };
  const advance = async (durationMs: number) => {
    await clock.advance(durationMs);
    if (violations.length > 0) throw violations[0];
  };

  const controllers = underTest.map((name) => `-${name}`);
  const cluster = await createCluster({
    store: await newStore({ nodes: 3 }),
    clock,
    random,
    identity,
    reportError,
    settings: settingsOf({ controllers }),
  });
  const faultRates = { conflicts: random.below(20), lostReplies: random.below(5), lateEvents: random.below(30) };
  let controllersRun = new AbortController();
  async function restartControllers(): Promise<void> {
    controllersRun.abort();
    controllersRun = new AbortController();
    setMaxListeners(0, controllersRun.signal);
    const environment = { clock, release: cluster.release, reportError, signal: controllersRun.signal };
    const direct = directClient(
      cluster.api,
      privilegedUser("system:kube-controller-manager"),
      "kube-controller-manager",
    );
    const client = unreliable(direct, faultRates, clock, random, controllersRun.signal);
    const informers = new Informers(client, environment);
    const chosen = selectControllers(builtInControllers({ rootCertificate: "" }), underTest);
    await runControllers(chosen, {
      environment,
      informers,
      random,
      clientFor: () => client,
      onDecision: checkDecision,
    });
  }

  try {
    const checkJob = jobCountChecker();
    cluster.informers.of(jobs).subscribe(({ object }) => checkJob(object));
    const edits = new Edits(cluster.client, random, log);
    log(`faults in percent: ${JSON.stringify(faultRates)}`);
    await restartControllers();
    const hasRefusals = random.below(3) === 0;
    if (hasRefusals) {
      await createRefusedWorkloads(cluster.client);
      await advance(SETTLE_STEP_MS);
    }
    const endRefusals = hasRefusals ? await startRefusals(cluster.client, random, log) : undefined;
    await edits.populate();
    for (let count = 0; count < EDITS_PER_RUN; count++) {
      await advance(PAUSES_MS[random.below(PAUSES_MS.length)] ?? 0);
      await edits.any();
      if (random.below(8) > 0) continue;
      // The restart comes a few turns after the edit, so that it cuts passes short.
      for (let turns = random.below(6); turns > 0; turns--) await new Promise<void>((resolve) => clock.defer(resolve));
      log("restart the controllers");
      await restartControllers();
    }

    Object.assign(faultRates, { conflicts: 0, lostReplies: 0, lateEvents: 0 });
    await advance(0);
    await edits.restoreHealth();
    const converge = async (includes?: (object: KubeObject) => boolean) => {
      for (let steps = 1; ; steps++) {
        await advance(SETTLE_STEP_MS);
        try {
          checkConverged(cluster.informers, includes);
          break;
        } catch (error) {
          if (steps === SETTLE_STEPS_MAX) throw error;
        }
        await edits.deleteStuckPods();
      }
    };
    if (endRefusals) {
      await converge(isUnrestricted);
      assert.throws(() => checkConverged(cluster.informers), /refused-/, "the policy held nothing up");
      await endRefusals();
    }
    await converge();
    log(`converged at revision ${await cluster.store.barrier()}`);
    return trace;
  } catch (cause) {
    throw failureOf(seed, cause, trace);
  } finally {
    controllersRun.abort();
    await cluster.stop();
  }
}
