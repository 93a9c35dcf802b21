// A `$(VARIABLE)` in a container that loses its variable, and so stays as it is written.

import { configMaps, secrets } from "../../model/generated/resources.ts";
import type { Container } from "../../model/generated/types.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import { deepEqual } from "../../model/values/json.ts";
import { templateOf, topLevelWorkloads } from "../../workloads/workload.ts";
import type { SandboxState } from "../sandbox/state.ts";
import { podSpecPathOf } from "../start/needs.ts";
import { isStandIn } from "../start/stand-ins.ts";
import type { OutageCheck } from "./outage.ts";
import { earlierSpecOf } from "./outage.ts";

interface Use {
  readonly name: string;
  readonly path: Path;
  readonly isDefined: boolean;
}

/** A value can use only the variables before it. A command and its arguments can use all. */
function usesIn(
  { env = [], envFrom = [], command = [], args = [] }: Container,
  namespace: string | undefined,
  state: SandboxState,
): Use[] {
  const defined = new Set(
    envFrom.flatMap(({ prefix = "", configMapRef, secretRef }) => {
      const name = configMapRef?.name ?? secretRef?.name ?? "";
      const source = configMapRef
        ? state.get(configMaps, { name, namespace })
        : state.get(secrets, { name, namespace });
      return Object.keys(source?.data ?? {}).map((key) => prefix + key);
    }),
  );
  const uses: Use[] = [];
  const add = (text: string, path: Path) => {
    for (const [, name] of text.matchAll(/\$\$|\$\(([-.\w]+)\)/g))
      if (name) uses.push({ name, path, isDefined: defined.has(name) });
  };
  for (const [index, { name, value = "" }] of env.entries()) {
    add(value, ["env", index]);
    defined.add(name);
  }
  for (const [index, text] of command.entries()) add(text, ["command", index]);
  for (const [index, text] of args.entries()) add(text, ["args", index]);
  return uses;
}

/**
 * Whether a new use is of a variable that is defined too late, or stands where one that worked did. Any other may be a
 * shell's command, or a variable that the kubelet sets for a Service.
 */
function isLikelyMistake({ name, path }: Use, { env = [] }: Container, earlierUses: readonly Use[]): boolean {
  if (earlierUses.some((use) => use.name === name)) return false;
  const isDefinedLater = env.some((variable, index) => variable.name === name && index > Number(path[1]));
  const looksLikeVariable = /^[A-Z][A-Z\d_]*$/.test(name) && !/_SERVICE_(HOST|PORT)|_PORT_\d/.test(name);
  return isDefinedLater || (looksLikeVariable && earlierUses.some((use) => use.isDefined && deepEqual(use.path, path)));
}

export const undefinedVariables: OutageCheck = ({ before, after }, causes) =>
  topLevelWorkloads(after).flatMap((workload) => {
    const { namespace } = workload.metadata;
    const [old, spec] = [earlierSpecOf(workload, before), templateOf(workload)?.spec];
    return (["initContainers", "containers"] as const).flatMap((list) =>
      (spec?.[list] ?? []).flatMap((container, index) => {
        const earlier = old?.[list]?.find(({ name }) => name === container.name);
        const earlierUses = earlier ? usesIn(earlier, namespace, before) : [];
        const broken = usesIn(container, namespace, after).filter(({ isDefined }) => !isDefined);
        const lost = broken.find(({ name }) => earlierUses.some((use) => use.isDefined && use.name === name));
        const use = lost ?? broken.find((each) => earlier && isLikelyMistake(each, container, earlierUses));
        if (!use) return [];
        const sources = (container.envFrom ?? []).flatMap(
          ({ configMapRef, secretRef }) =>
            after.get(configMapRef ? configMaps : secrets, {
              name: (configMapRef ?? secretRef)?.name ?? "",
              namespace,
            }) ?? [],
        );
        return causes.outage({
          code: "broken-reference",
          subject: workload,
          path: [...podSpecPathOf(workload), list, index, ...use.path],
          suspects: [causes.resultOf(workload), ...sources.map((source) => causes.resultOf(source))],
          message: `Its container ${container.name} uses $(${use.name}), which is ${lost ? "no longer" : "not"} defined before that, and so stays as it is written.`,
          remedy: "Define the variable above its first use.",
          // A stand-in may well have the variable.
          isWarning: !lost || sources.some(isStandIn),
        });
      }),
    );
  });
