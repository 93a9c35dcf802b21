import type { PodSpec } from "../../../model/generated/types.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import type { Report } from "../../validation/report.ts";

/** The fields that lead from a built-in object to its pod spec, if it has one. */
const steps = ["spec", "jobTemplate", "template"] as const;
const containerLists = ["containers", "initContainers", "ephemeralContainers"] as const;

type Holder = Partial<PodSpec> & { readonly [Step in (typeof steps)[number]]?: Holder };

function forbidIn(holder: Holder, at: Report): void {
  for (const list of containerLists) {
    at.at(list).each(holder[list], ({ securityContext }, at) => {
      if (securityContext?.privileged) at.at("securityContext.privileged").forbidden("disallowed by cluster policy");
    });
  }
  for (const step of steps) if (holder[step]) forbidIn(holder[step], at.at(step));
}

/** Refuses the privileged containers of a pod or of a workload's template. */
export const forbidPrivileged = (object: KubeObject, at: Report) => forbidIn(object as Holder, at);
