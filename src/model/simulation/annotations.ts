// The labels and annotations through which users steer simulated nodes and pods.

import type { Node, Pod } from "../generated/types.ts";
import type { StringMap } from "../meta/object.ts";
import { own } from "../values/json.ts";
import { canonicalQuantity, parseQuantity } from "../values/quantity.ts";
import { parseSpanMs } from "../values/time.ts";
import { parseExecReplies } from "./exec-replies.ts";

const PREFIX = "sim.wherry/";
export const SIMULATED_NODE_LABEL = `${PREFIX}node`;
/** This annotation stops a node's agent, as if the machine had lost power. */
export const NODE_DOWN_ANNOTATION = `${PREFIX}down`;

export function isSimulatedNode({ metadata }: Node): boolean {
  return metadata.labels?.[SIMULATED_NODE_LABEL] === "true";
}

const duration = {
  expects: "a duration such as 5s or 1m30s, or forever",
  parse(text: string) {
    const durationMs = text === "forever" ? Number.POSITIVE_INFINITY : parseSpanMs(text);
    return durationMs !== undefined && durationMs >= 0 ? durationMs : undefined;
  },
};

const quantity = {
  expects: "a quantity such as 250m or 64Mi",
  parse: (text: string) => ((parseQuantity(text)?.nanos ?? -1n) >= 0n ? canonicalQuantity(text) : undefined),
};

const flag = { expects: "true or false", parse: (text: string) => own({ true: true, false: false }, text) };

const numberUpTo = (max: number) => ({
  expects: `a number from 0 to ${max}`,
  parse: (text: string) => (/^\d+$/.test(text) && Number(text) <= max ? Number(text) : undefined),
});

const readers = {
  startAfter: duration,
  ready: flag,
  readyAfter: duration,
  runFor: duration,
  exitCode: numberUpTo(255),
  oomKilled: flag,
  failures: numberUpTo(1_000_000),
  stopAfter: duration,
  logs: { expects: "lines of text", parse: (text: string) => (text ? text.replace(/\n$/, "").split("\n") : []) },
  exec: {
    expects: 'a list such as [{"command": "pg_isready *", "stdout": "text", "stderr": "text", "exitCode": 0}]',
    parse: parseExecReplies,
  },
  cpu: quantity,
  memory: quantity,
} as const;

type SettingName = keyof typeof readers;
/** How one simulated container acts. Durations are in milliseconds. */
export type ContainerBehavior = { [Name in SettingName]?: ReturnType<(typeof readers)[Name]["parse"]> };

export const settingNames = Object.keys(readers) as SettingName[];

/** Maps each annotation to its setting: `sim.wherry/exit-code` sets `exitCode`. */
const settingsByAnnotation = new Map(
  settingNames.map((name) => [PREFIX + name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`), name]),
);

export function readSetting(name: SettingName, text: string): ContainerBehavior | { readonly expects: string } {
  const { parse, expects } = readers[name];
  const value = parse(text);
  return value === undefined ? { expects } : { [name]: value };
}

/** Returns hints about wrong `sim.wherry/` annotations, so that a typo is not ignored in silence. */
export function simulationHints(annotations: StringMap | undefined): string[] {
  return Object.entries(annotations ?? {}).flatMap(([key, text]) => {
    if (!key.startsWith(PREFIX)) return [];
    const name = settingsByAnnotation.get(key);
    const known = [...settingsByAnnotation.keys()].map((each) => each.slice(PREFIX.length));
    if (!name) return `${key} is ignored: the settings are ${known.join(", ")}`;
    const reading = readSetting(name, text);
    return "expects" in reading ? `${key} is ignored: it takes ${reading.expects}` : [];
  });
}

/** A value that cannot be read counts as absent. The API warned of it when the pod was written. */
export function annotatedSettings({ metadata: { annotations } }: Pod): ContainerBehavior {
  const settings: ContainerBehavior = {};
  for (const key in annotations) {
    const name = settingsByAnnotation.get(key);
    const reading = name && readSetting(name, annotations[key] ?? "");
    if (reading && !("expects" in reading)) Object.assign(settings, reading);
  }
  return settings;
}
