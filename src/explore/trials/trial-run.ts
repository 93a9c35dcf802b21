import { ManifestError } from "../../manifests/index.ts";
import type { Cancel } from "../../model/interfaces/clock.ts";
import { revisionOf } from "../../model/meta/object.ts";
import { parseResourceId } from "../../model/meta/resource.ts";
import type { Fault, InjectedFault } from "../../model/simulation/faults.ts";
import { own } from "../../model/values/json.ts";
import type { Learning } from "../learning.ts";
import { Pacing } from "../pacing.ts";
import type { Difference } from "../report.ts";
import { OperatorFailure, type Run } from "../run/run.ts";
import { isByOperator, type TracedWrite } from "../run/trace.ts";
import { nameOf } from "../steps.ts";
import { Timeline } from "../timeline.ts";
import { type Trial, unseenStepOf } from "./trial.ts";

/** A run that differed from the fault-free ones after a step. */
export interface Deviation {
  readonly step: number;
  readonly differences: readonly Difference[];
  readonly writes: readonly TracedWrite[];
  readonly timeline: Timeline;
}

export type Verdict = Deviation | "same" | "not reached";

/** Takes a run through the steps with one fault, up to the first step after which it differs. */
export class TrialRun {
  readonly #run: Run;
  readonly #trial: Trial;
  readonly #learning: Learning;
  readonly #pacing: Pacing;
  readonly #patienceMs: number;
  readonly #timeline: Timeline;
  #injected: InjectedFault | undefined;
  #stopCounting: Cancel | undefined;
  #hasStruck = false;
  #requestsAtStrike = 0;

  constructor(run: Run, trial: Trial, learning: Learning, patienceMs: number) {
    this.#run = run;
    this.#trial = trial;
    this.#learning = learning;
    this.#pacing = new Pacing(run, learning);
    this.#patienceMs = patienceMs;
    this.#timeline = new Timeline(run.trace);
  }

  async perform(): Promise<Verdict> {
    const { trace, scenario } = this.#run;
    const { step: first, through: last = first } = this.#trial;
    let differences: Difference[] = [];
    try {
      for (let step = 0; step <= scenario.steps.length && differences.length === 0; step++) {
        if (step === first) await this.#begin();
        await this.#run.performStep(step);
        if (step >= first && step <= last) await this.#endure(step);
        if (step >= first && step < last) {
          if (this.#canFollow(step)) continue;
          return "not reached";
        }
        differences = await this.#settle(step === last ? () => this.#hasRecovered() : undefined);
        if (step < first) this.#learning.addStepBeforeFault(step, differences);
        if (step === last && !this.#hasStruck) break;
      }
    } catch (error) {
      if (error instanceof ManifestError) return "not reached";
      if (!(error instanceof OperatorFailure)) throw error;
      differences = [{ type: "exits", message: `The operator does not keep running: it ${error.problem}` }];
    }
    if (!this.#hasStruck) return "not reached";
    return differences.length === 0
      ? "same"
      : { step: trace.step, differences, writes: [...trace.writes], timeline: this.#timeline };
  }

  /** Before the first step of the fault. */
  async #begin(): Promise<void> {
    const { fault, resource, verb, subresource, nth, after = 0 } = this.#trial;
    const write = { verb: verb as Fault["verb"], subresource, nth };
    if (fault === "crash" && !resource) {
      await this.#run.killOperator();
      this.#strike("the operator is killed");
    } else if (fault === "crash") {
      this.#inject(write, "the operator is killed", () => this.#run.killOperator().then(this.#injected?.clear));
    } else if (fault === "lost-reply") this.#inject(write, "that write is answered with an error");
    else if (fault === "conflict") this.#inject(write, `someone else writes first, so a write of ${resource} fails`);
    else if (fault !== "stale") this.#afterEvents(after, () => this.#inject({}, `events of ${resource} stop`));
  }

  /** After each step of the fault. Events are held back until the operator has done all that it will without them. */
  async #endure(step: number): Promise<void> {
    const { fault, through = step } = this.#trial;
    if (fault === "stale") await this.#restartStale();
    else if (fault !== "lag" && fault !== "missed") return;
    await this.#pacing.pause();
    if (step < through) return;
    this.#stopCounting?.();
    this.#injected?.clear();
    this.#timeline.note(fault === "missed" ? "the watch ends with a 410" : "the events that were held back arrive");
  }

  async #restartStale(): Promise<void> {
    const run = this.#run;
    if ((await this.#settle()).length > 0) return;
    const { step, since = step, writes } = this.#trial;
    const operators = run.trace.writes.filter((write) => write.step === since && isByOperator(write));
    const unseen = writes === undefined ? undefined : operators[writes];
    const startOf = (number: number) => run.steps[number]?.startRevision ?? run.fork.cluster.storage.revision;
    const revision = unseen ? revisionOf(unseen.object) - 1 : startOf(writes === undefined ? since : since + 1);
    await run.killOperator();
    this.#inject({ resourceVersion: String(revision) }, "the operator has restarted, and gets old lists");
  }

  #settle(hasRecovered?: () => boolean): Promise<Difference[]> {
    return this.#pacing.settle({ patienceMs: this.#patienceMs, unseenStep: unseenStepOf(this.#trial), hasRecovered });
  }

  #hasRecovered(): boolean {
    const { fault, resource } = this.#trial;
    const { trace } = this.#run;
    // After a 410 the operator has not caught up until it watches again, which client-go puts off for a second or two.
    if (fault === "missed" && resource) return trace.isWatching(parseResourceId(resource));
    // If the write was its last, all is as expected until the operator has backed off and tries again.
    return fault !== "lost-reply" || trace.gaps.requests > this.#requestsAtStrike;
  }

  /** A user would not take the next step while an object that it names has yet to appear or to go. */
  #canFollow(step: number): boolean {
    const next = this.#run.scenario.steps[step];
    const manifests = next && "manifests" in next ? next.manifests : [];
    return !this.#learning.baseline
      .differencesAfter(step, this.#run.trace.writes)
      .filter(({ type }) => type === "missing" || type === "extra")
      .some(({ object }) =>
        manifests.some((each) => each.object.kind === object?.kind && nameOf(each).name === object.name),
      );
  }

  #afterEvents(count: number, act: () => void): void {
    if (count === 0) return void act();
    let seen = 0;
    this.#stopCounting = this.#run.fork.cluster.records.subscribeToWrites(({ resource }) => {
      if (String(resource) === this.#trial.resource && ++seen === count) act();
    });
  }

  #inject(options: Fault, note: string, onStrike?: () => Promise<void>): void {
    const { fault: error, resource } = this.#trial;
    const { api, injector } = this.#run.fork.cluster;
    const views = resource ? api.registry.viewsOf(parseResourceId(resource)) : [];
    const view = views.find(({ subresources }) => !options.subresource || own(subresources, options.subresource));
    // The operator has yet to install the CRD.
    if (resource && !view) return;
    const { kind, apiVersion } = view?.resource ?? {};
    this.#injected = injector.inject({ ...options, error, kind, apiVersion, author: this.#run.scenario.origin.author });
    void this.#injected.reached.then(() => {
      this.#strike(note);
      return onStrike?.();
    });
  }

  #strike(note: string): void {
    this.#hasStruck = true;
    this.#requestsAtStrike = this.#run.trace.gaps.requests;
    this.#timeline.note(note);
  }
}
