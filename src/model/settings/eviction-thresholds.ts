// How little of a resource may be left before a real node evicts pods, in the form of a kubelet's `--eviction-hard`.
import { UserError } from "../meta/errors.ts";
import { nanosOf, parseQuantity, unitsOf } from "../values/quantity.ts";

export const defaultThresholds = {
  "memory.available": "100Mi",
  "nodefs.available": "10%",
  "nodefs.inodesFree": "5%",
  "imagefs.available": "15%",
  "imagefs.inodesFree": "5%",
};

export type Signal = keyof typeof defaultThresholds;
export type Thresholds = Readonly<Record<Signal, string>>;

export const signals = Object.keys(defaultThresholds) as Signal[];

function isThreshold(text: string): boolean {
  if (text.endsWith("%")) return /^\d+(\.\d+)?%$/.test(text) && Number.parseFloat(text) < 100;
  return parseQuantity(text) !== undefined && nanosOf(text) >= 0n;
}

/** A signal that the text leaves out keeps its default. */
export function parseThresholds(text: string): Thresholds {
  const given = text.split(",").map((item) => {
    const [name, amount = "", surplus] = item.split("<").map((part) => part.trim());
    const signal = signals.find((each) => each === name);
    if (signal && isThreshold(amount) && surplus === undefined) return [signal, amount];
    const form = `SIGNAL<AMOUNT or SIGNAL<PERCENT%, where SIGNAL is one of ${signals.join(", ")}`;
    throw new UserError(`--eviction-hard: ${JSON.stringify(item)} is not ${form}`);
  });
  return { ...defaultThresholds, ...Object.fromEntries(given) };
}

export function amountOf(threshold: string, capacity: number): number {
  return threshold.endsWith("%") ? Math.floor((capacity * Number.parseFloat(threshold)) / 100) : unitsOf(threshold);
}
