import type { ConditionRow } from "../../protocol.ts";
import { Badge, type Tone } from "./basics.tsx";

/** Only these are known to be good when they are true. An operator's other conditions may mean either. */
const readinessTypes = ["Ready", "Available"];

export const findReadiness = (conditions: readonly ConditionRow[]) =>
  conditions.find(({ type }) => readinessTypes.includes(type));

export const describeCondition = ({ type, status, isStale }: ConditionRow) =>
  `${type}: ${status}${isStale ? ", for an earlier spec" : ""}`;

export function readinessToneOf({ status, isStale }: ConditionRow): Tone {
  if (isStale || status === "Unknown") return "progressing";
  return status === "True" ? "healthy" : "stuck";
}

export function ConditionBadge({ condition }: { condition: ConditionRow }) {
  const text = describeCondition(condition);
  if (!readinessTypes.includes(condition.type)) return <span class="badge done">{text}</span>;
  return <Badge tone={readinessToneOf(condition)}>{text}</Badge>;
}
