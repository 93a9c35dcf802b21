import { drillEnvironment } from "../../src/drill/drill.ts";
import { changeOf } from "../../src/plan/plan-request.ts";
import { manifestsOf } from "./plan.ts";

/** A budget for the pods with the label `app`. */
export const budget = (app, spec, name = app) => ({
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  metadata: { name },
  spec: { selector: { matchLabels: { app } }, ...spec },
});

export function drillOf(name, objects) {
  const manifests = manifestsOf(objects);
  return drillEnvironment(name, changeOf({ manifests, history: manifests }));
}
