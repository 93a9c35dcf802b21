import { nodes } from "../../model/generated/resources.ts";
import { type AdmissionPlugin, isCreationOf, only } from "./plugin.ts";

const notReady = { key: "node.kubernetes.io/not-ready", effect: "NoSchedule" } as const;

/** Nothing is scheduled onto a new node before it has been seen to be ready. */
export const nodeTaint: AdmissionPlugin = {
  concerns: only(nodes),
  mutate(admission) {
    if (!isCreationOf(nodes, admission)) return undefined;
    const { taints = [], ...spec } = admission.object.spec;
    if (taints.some(({ key, effect }) => key === notReady.key && effect === notReady.effect)) return undefined;
    return { ...admission.object, spec: { ...spec, taints: [...taints, notReady] } };
  },
};
