import type { Change } from "../../informers/informer.ts";
import type { View } from "../../informers/view.ts";
import type { Client } from "../../model/interfaces/client.ts";
import type { Random } from "../../model/interfaces/random.ts";
import { type KubeObject, keyOf, nameOfKey, type ObjectName } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Cause } from "../../model/telemetry/cause.ts";
import type { BackoffLimits, ObjectBackoff } from "../../reconcile/backoff.ts";
import type { FailureHandler, Step } from "./actions.ts";

/** A decision to write nothing. */
interface IdleDecision {
  readonly steps?: undefined;

  /** When to decide again, for a moment that no watch event announces, such as a deadline. */
  readonly wakeAtMs?: number | undefined;
  /** Asks for another pass as soon as this one has succeeded. */
  readonly repeats?: boolean;
}

export interface WriteDecision extends Omit<IdleDecision, "steps"> {
  /** Why the steps are needed, as `-v` and `wherry why` print it. `because` gives one action a different reason. */
  readonly reason: string;
  /** The object that the steps are for, where that is not the object that the key names. */
  readonly subject?: Cause["subject"];
  /** The steps run in order. A failure outside an `isolated` action ends the pass, and the key backs off. */
  readonly steps: readonly Step[];
  /** Replaces the remaining steps after a failure, unless the failure was a lost race. */
  readonly onFailure?: FailureHandler;
}

export type Decision = IdleDecision | WriteDecision;

export interface Observation {
  /** Shows every write that earlier passes over the same key made, so nothing pending needs remembering. */
  readonly view: View;
  readonly nowMs: number;
  readonly random: Random;
  /** What the server has now. Empty unless the controller has an `everyResource` trigger. */
  readonly resources: readonly Resource[];
  /** The back-off of an object whose `isolated` steps failed the last time that they ran. */
  backoffOf(object: KubeObject): ObjectBackoff | undefined;
}

type Keys = Iterable<string> | undefined;

/** Says which keys a change concerns. The cause of a wake-up never steers the decision. */
export interface Trigger {
  readonly resource: Resource;
  keysFor(change: Change<KubeObject>, view: View): Keys;
}

export function trigger<T extends KubeObject>(
  resource: Resource<T>,
  keysFor: (change: Change<T>, view: View) => Keys,
): Trigger {
  return { resource, keysFor };
}

export interface Controller<Facts = unknown> {
  /** As `--controllers` names it. */
  readonly name: string;
  /** The source of its events. */
  readonly component: string;
  /** `kube-controller-manager`, if absent. */
  readonly fieldManager?: string;
  /** The resource whose objects its keys name, if they do. */
  readonly resource?: Resource;
  /** The back-off of `isolated` actions, where it differs from a work queue's. */
  readonly backoff?: BackoffLimits;
  readonly triggers: readonly Trigger[];
  /** A trigger on every resource that can be listed, watched and deleted, as CRDs come and go. Not on events. */
  everyResource?(change: Change<KubeObject>, resource: Resource, observation: Observation): Keys;
  /** Resources that it reads and no trigger names. Nothing is decided until all that it reads has been listed. */
  readonly reads?: readonly Resource[];
  /** Reads, before each decision, what cannot be watched: metrics, or the scale of a kind that it does not know. */
  gather?(key: string, client: Client, view: View): Promise<Facts> | undefined;
  /** Pure: no I/O, no clock, and no memory whose loss at a restart would do harm. */
  decide(key: string, observation: Observation, facts?: Facts): Decision;
}

interface ObjectController<T extends KubeObject, Facts>
  extends Omit<Controller, "resource" | "triggers" | "gather" | "decide"> {
  readonly resource: Resource<T>;
  /** Which changes to its own objects need a decision. All, if absent. */
  wakesOn?(change: Change<T>): boolean;
  readonly triggers?: readonly Trigger[];
  gather?(object: T, client: Client, view: View): Promise<Facts>;
  decide(object: T, observation: Observation, facts?: Facts): Decision;
  decideMissing?(name: ObjectName, observation: Observation): Decision;
}

/** The usual controller, whose keys are the objects of one resource. */
export function objectController<T extends KubeObject, Facts = never>(
  definition: ObjectController<T, Facts>,
): Controller<Facts> {
  const { resource, wakesOn = () => true, triggers = [], gather, decide, decideMissing } = definition;
  const own = trigger(resource, (change) => (wakesOn(change) ? [keyOf(change.object.metadata)] : undefined));
  return {
    ...definition,
    triggers: [own, ...triggers],
    gather(key, client, view) {
      const object = gather && view.get(resource, nameOfKey(key));
      return object && gather?.(object, client, view);
    },
    decide(key, observation, facts) {
      const name = nameOfKey(key);
      const object = observation.view.get(resource, name);
      return object ? decide(object, observation, facts) : (decideMissing?.(name, observation) ?? {});
    },
  };
}
