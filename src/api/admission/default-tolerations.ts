import { pods } from "../../model/generated/resources.ts";
import type { Toleration } from "../../model/generated/types.ts";
import { type AdmissionPlugin, isCreationOf } from "./plugin.ts";

const defaults = ["not-ready", "unreachable"].map(
  (state): Toleration => ({
    key: `node.kubernetes.io/${state}`,
    operator: "Exists",
    effect: "NoExecute",
    tolerationSeconds: 300,
  }),
);

/** A pod stays five minutes on a node that has failed, unless it says otherwise. */
export const defaultTolerations: AdmissionPlugin = {
  mutate(admission) {
    if (!isCreationOf(pods, admission)) return undefined;
    const { object: pod } = admission;
    const { tolerations } = pod.spec;
    const missing = defaults.filter(
      (wanted) =>
        !tolerations?.some(
          ({ key = wanted.key, effect = "NoExecute" }) => key === wanted.key && effect === "NoExecute",
        ),
    );
    if (missing.length === 0) return undefined;
    return { ...pod, spec: { ...pod.spec, tolerations: tolerations ? [...tolerations, ...missing] : defaults } };
  },
};
