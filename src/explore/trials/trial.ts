import { UserError } from "../../model/meta/errors.ts";
import { type FaultType, faultTypes } from "../report.ts";
import { describeStep, type Step } from "../steps.ts";

/** One fault at one point of a run. Points are counted within a step and a resource, where runs agree best. */
export interface Trial {
  readonly fault: FaultType;
  /** The step in which the fault begins. A stale restart comes after it. */
  readonly step: number;
  /** As in `deployments.apps`. Without it, a crash lasts for the whole step, and all lists are stale. */
  readonly resource?: string | undefined;
  /** With `subresource` and `nth`, the write that a crash, a lost reply or a conflict hits. */
  readonly verb?: string;
  readonly subresource?: string | undefined;
  readonly nth?: number;
  /** How many of the step's events pass before the rest are held back. */
  readonly after?: number;
  /** The last step for which events are held back, if it is not the first. */
  readonly through?: number;
  /** Stale lists show the cluster before this step, or with `writes`, in it and after that many of the operator's writes. */
  readonly since?: number;
  readonly writes?: number;
}

const textKeys = ["resource", "verb", "subresource"];
const stepKeys = ["step", "through", "since"];
const countKeys = ["nth", "after", "writes"];

/** The step that the operator sees only together with the next, if there is one. */
export const unseenStepOf = ({ step, through }: Trial) => (through === undefined ? undefined : step);

/** As in `crash,step=1,resource=secrets,verb=create,nth=1`. */
export function idOf({ fault, ...point }: Trial): string {
  const pairs = Object.entries(point).filter(([, value]) => value !== undefined);
  return [fault, ...pairs.map((pair) => pair.join("="))].join(",");
}

export function parseTrial(id: string, steps: readonly Step[]): Trial {
  const mistake = new UserError(`${JSON.stringify(id)} names no fault of these steps: copy --replay from a finding`);
  const [name, ...pairs] = id.split(",");
  const entries = pairs.map((pair) => {
    const [key = "", text = ""] = pair.split("=");
    if (textKeys.includes(key) && text) return [key, text];
    const isInRange = countKeys.includes(key) || (stepKeys.includes(key) && Number(text) <= steps.length);
    if (!/^\d+$/.test(text) || !isInRange) throw mistake;
    return [key, Number(text)];
  });
  const trial: Trial = { fault: name, ...Object.fromEntries(entries) };
  const { fault, step, resource, verb, through = step, since = step } = trial;
  const needsWrite = fault === "lost-reply" || fault === "conflict" || (fault === "crash" && resource);
  if (!faultTypes.includes(fault) || !(since <= step && step <= through) || (needsWrite && !(resource && verb)))
    throw mistake;
  return trial;
}

function ordinal(number: number): string {
  const suffixes: Record<string, string> = { one: "st", two: "nd", few: "rd" };
  return `${number}${suffixes[new Intl.PluralRules("en", { type: "ordinal" }).select(number)] ?? "th"}`;
}

export function describeTrial(trial: Trial, steps: readonly Step[]): string {
  const { resource, verb, subresource, nth = 1, after, through, since = trial.step, writes } = trial;
  const step = describeStep(steps, trial.step);
  const write = `${ordinal(nth)} ${verb} of ${resource}${subresource ? `/${subresource}` : ""} in ${step}`;
  const events = `events of ${resource ?? "all kinds"}`;
  const from = after ? `, after the ${ordinal(after)},` : "";
  const span = `${step}${through === undefined ? "" : ` and ${describeStep(steps, through)}`}`;
  switch (trial.fault) {
    case "crash":
      if (!resource) return `The operator is down during ${step}, and then starts again.`;
      return `The operator is killed right after its ${write}, and starts again.`;
    case "lost-reply":
      return `The operator's ${write} is committed, but answered with an error.`;
    case "conflict":
      return `The operator's ${write} conflicts with someone else's write.`;
    case "lag":
      return `The ${events}${from} reach the operator late in ${span}.`;
    case "missed":
      return `The operator misses the ${events} in ${span}, and gets a 410.`;
    case "stale": {
      const moment = writes === undefined ? "before" : `before its ${ordinal(writes + 1)} write in`;
      return `The operator restarts after ${step}, and lists ${resource ?? "all kinds"} as they were ${moment} ${describeStep(steps, since)}.`;
    }
  }
}
