import { formatTime } from "../values/time.ts";

interface Condition {
  readonly type: string;
  readonly status: string;
  readonly lastTransitionTime?: string | null;
}

type Conditions<C> = readonly C[] | null | undefined;

export function findCondition<C extends Condition>(conditions: Conditions<C>, type: string): C | undefined {
  return conditions?.find((condition) => condition.type === type);
}

export function isConditionTrue(conditions: Conditions<Condition>, type: string): boolean {
  return findCondition(conditions, type)?.status === "True";
}

/** Replaces the condition of that type in place, or appends it. Its transition time moves only with its status. */
export function withCondition<C extends Condition>(conditions: Conditions<C>, next: NoInfer<C>, nowMs: number): C[] {
  const current = findCondition(conditions, next.type);
  const lastTransitionTime = current?.status === next.status ? current.lastTransitionTime : formatTime(nowMs);
  const stamped = { ...next, lastTransitionTime };
  const all = conditions ?? [];
  return current ? all.map((each) => (each === current ? stamped : each)) : [...all, stamped];
}

export function withoutCondition<C extends Condition>(conditions: Conditions<C>, type: string): C[] {
  return (conditions ?? []).filter((condition) => condition.type !== type);
}

export const conditionStatus = (holds: boolean) => (holds ? "True" : "False");
