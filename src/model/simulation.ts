// The labels and annotations through which users steer simulated nodes and pods.
import type { Node, Pod } from "./generated/types.ts";
import { own } from "./json.ts";
import type { StringMap } from "./object.ts";
import { parseQuantity } from "./quantity.ts";
import { parseDurationMs } from "./time.ts";

const PREFIX = "sim.wherry/";
export const SIMULATED_NODE_LABEL = `${PREFIX}node`;
/** On a node: its agent falls silent, as if the machine had lost power. */
export const NODE_DOWN_ANNOTATION = `${PREFIX}down`;

export function isSimulatedNode({ metadata }: Node): boolean {
  return metadata.labels?.[SIMULATED_NODE_LABEL] === "true";
}

const duration = {
  expects: "a duration such as 5s or 1m30s, or forever",
  parse(text: string) {
    const durationMs = text === "forever" ? Number.POSITIVE_INFINITY : parseDurationMs(text);
    return durationMs !== undefined && durationMs >= 0 ? durationMs : undefined;
  },
};

const quantity = {
  expects: "a quantity such as 250m or 64Mi",
  parse: (text: string) => ((parseQuantity(text)?.nanos ?? -1n) >= 0n ? text : undefined),
};

/** A pod's annotations, without their prefix. */
const simulationSettings = {
  "start-after": duration,
  "run-for": duration,
  "stop-after": duration,
  ready: { expects: "true or false", parse: (text: string) => own({ true: true, false: false }, text) },
  "exit-code": {
    expects: "a number from 0 to 255",
    parse: (text: string) => (/^\d+$/.test(text) && Number(text) < 256 ? Number(text) : undefined),
  },
  cpu: quantity,
  memory: quantity,
} as const;

/** What is wrong with the simulation's annotations among these, so that a typo is not ignored in silence. */
export function simulationHints(annotations: StringMap | undefined): string[] {
  return Object.entries(annotations ?? {}).flatMap(([key, text]) => {
    if (!key.startsWith(PREFIX)) return [];
    const setting = own<{ expects: string; parse(text: string): unknown }>(
      simulationSettings,
      key.slice(PREFIX.length),
    );
    if (!setting) return `${key} is ignored: the settings are ${Object.keys(simulationSettings).join(", ")}`;
    return setting.parse(text) === undefined ? `${key} is ignored: it takes ${setting.expects}` : [];
  });
}

/** A value that cannot be read counts as absent. The API warned of it when the pod was written. */
export function settingOf<Name extends keyof typeof simulationSettings>({ metadata }: Pod, name: Name) {
  const text = own(metadata.annotations, PREFIX + name);
  return (text === undefined ? undefined : simulationSettings[name].parse(text)) as ReturnType<
    (typeof simulationSettings)[Name]["parse"]
  >;
}
