// Chooses the faults to try, from what the operator did in a fault-free run.
import type { ResourceId } from "../../model/meta/resource.ts";
import type { FaultType } from "../report.ts";
import { isByOperator, type OperatorWrite, type Trace, type TracedWrite } from "../run/trace.ts";
import type { Step } from "../steps.ts";
import type { Trial } from "./trial.ts";

type Point = Omit<Trial, "fault">;

const actionOf = ({ resource, request }: OperatorWrite) => [resource, request.verb, request.subresource].join();

/** The first item for each key. */
function firstOfEach<T>(items: readonly T[], keyOf: (item: T) => unknown): T[] {
  const seen = new Set();
  return items.filter((item) => !seen.has(keyOf(item)) && seen.add(keyOf(item)));
}

/** Takes one item from each list in turn, so that work which is cut short has reached all of them. */
function interleaved<T>(lists: readonly (readonly T[])[]): T[] {
  const longest = Math.max(0, ...lists.map(({ length }) => length));
  return Array.from({ length: longest }, (_, index) => lists.flatMap((list) => list.slice(index, index + 1))).flat();
}

class Planner {
  readonly #trace: Trace;
  readonly #steps: readonly Step[];

  constructor(trace: Trace, steps: readonly Step[]) {
    this.#trace = trace;
    this.#steps = steps;
  }

  readonly pointsOf: Record<FaultType, (step: number) => Point[]> = {
    crash: (step) => [...this.#atWrites(step, () => true), ...(step > 0 ? [{ step }] : [])],
    "lost-reply": (step) => this.#atWrites(step, () => true),
    conflict: (step) => this.#atWrites(step, ({ request }) => request.isConditional),
    lag: (step) => [...this.#trace.watched].flatMap((resource) => this.#lags(step, resource)),
    missed: (step) => [...this.#trace.watched].flatMap((resource) => this.#gaps(step, resource)),
    stale: (step) => (this.#trace.listedFromCache.size > 0 ? this.#staleRestarts(step) : []),
  };

  #eventsIn(step: number, resource?: ResourceId): TracedWrite[] {
    return this.#trace.writes.filter((write) => write.step === step && (!resource || write.resource === resource));
  }

  #atWrites(step: number, isCandidate: (write: OperatorWrite) => boolean): Point[] {
    const counts = new Map<string, number>();
    return firstOfEach(this.#eventsIn(step).filter(isByOperator), ({ request }) => request.id)
      .filter(isCandidate)
      .map((write) => {
        const { verb, subresource } = write.request;
        const nth = (counts.get(actionOf(write)) ?? 0) + 1;
        counts.set(actionOf(write), nth);
        return { step, resource: String(write.resource), verb, subresource, nth };
      });
  }

  /** A lag matters where it hides the operator's own write from it, or one kind's change while it sees another's. */
  #lags(step: number, id: ResourceId): Point[] {
    const resource = String(id);
    const events = this.#eventsIn(step, id);
    if (events.length === 0) return [];
    const own = firstOfEach(events.filter(isByOperator), actionOf);
    const starts = new Set([0, ...own.map((write) => events.indexOf(write))]);
    // To hold back the step's own write, and with it all that follows, would only make the step later.
    const ofStep = this.#eventsIn(step).filter(({ isByStep }) => isByStep);
    if (ofStep.length > 0 && ofStep.every((write) => write.resource === id && !write.deleted)) starts.delete(0);
    const [first] = own;
    // An operator that ignores its own writes reads its cache again only when the next step wakes it.
    const spansNext = first && step < this.#steps.length;
    return [
      ...[...starts].map((after) => ({ step, resource, after })),
      ...(spansNext ? [{ step, resource, after: events.indexOf(first), through: step + 1 }] : []),
    ];
  }

  #gaps(step: number, id: ResourceId): Point[] {
    const changesIn = (number: number) => this.#eventsIn(number, id).length > 0;
    if (!changesIn(step)) return [];
    const point = { step, resource: String(id) };
    return changesIn(step + 1) ? [point, { ...point, through: step + 1 }] : [point];
  }

  /** After a deletion nearly every operator would bring children back for a moment, so no restart comes there. */
  #staleRestarts(step: number): Point[] {
    if (step === 0 || this.#steps[step - 1]?.action === "delete") return [];
    const { writes, listedFromCache } = this.#trace;
    const firstSeen = [...listedFromCache].filter(
      (id) => writes.find(({ resource }) => resource === id)?.step === step,
    );
    return [
      { step, since: step },
      { step, since: step, writes: 0 },
      ...(listedFromCache.size > 1 ? firstSeen.map((id) => ({ step, resource: String(id), since: step })) : []),
      ...Array.from({ length: step }, (_, since) =>
        this.#beforeDeletions(since).map((writes) => ({ step, since, writes })),
      ).flat(),
    ];
  }

  /** The states in which the operator deleted something. If it sees one again, it may delete the successor. */
  #beforeDeletions(step: number): number[] {
    const own = this.#eventsIn(step).filter(isByOperator);
    const deletions = firstOfEach(
      own.filter(({ request }) => request.verb.startsWith("delete")),
      actionOf,
    );
    const afterUsersDeletion = this.#steps[step - 1]?.action === "delete" ? [0] : [];
    return [...new Set([...afterUsersDeletion, ...deletions.map((write) => own.indexOf(write))])];
  }
}

const makesNoWrite = "the operator writes nothing";
const seesNoEvent = "the operator watches nothing that changes";

export const whyNoPlaceFor: Record<FaultType, string> = {
  crash: makesNoWrite,
  "lost-reply": makesNoWrite,
  conflict: "none of the operator's writes names a resourceVersion",
  lag: seesNoEvent,
  missed: seesNoEvent,
  stale: "it needs an operator that lists with resourceVersion=0, and a step that is no deletion",
};

export function planTrials(trace: Trace, steps: readonly Step[], faults: readonly FaultType[]): Trial[] {
  const { pointsOf } = new Planner(trace, steps);
  const numbers = Array.from({ length: steps.length + 1 }, (_, number) => number);
  return interleaved(faults.map((fault) => numbers.flatMap(pointsOf[fault]).map((point) => ({ fault, ...point }))));
}
