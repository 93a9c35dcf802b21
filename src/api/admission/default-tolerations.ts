import { pods } from "../../model/generated/resources.ts";
import type { Pod, Toleration } from "../../model/generated/types.ts";
import { type AdmissionPlugin, only } from "./plugin.ts";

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
  concerns: only(pods),
  mutate(admission) {
    // Updates count too, so that replacing a pod with its own manifest removes no toleration.
    const pod = admission.object as Pod | undefined;
    if (!pod) return undefined;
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
