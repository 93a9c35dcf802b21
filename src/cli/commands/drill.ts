import { drillRepository } from "../../drill/drill-repository.ts";
import type { DrillName } from "../../drill/report.ts";
import { UserError } from "../../model/meta/errors.ts";
import { behaviorsOf } from "../cluster-flags.ts";
import type { PlanFlags } from "../plan-flags.ts";
import { drillFormats } from "../plan-output/drill.ts";
import { report } from "../plan-output/print.ts";

function pathsOf(name: DrillName, { filename, live, render }: PlanFlags): readonly string[] {
  if (filename || live || render !== undefined) return filename ?? ["."];
  throw new UserError(`name the manifests with -f, or pass --live, as in: wherry drill ${name} -f .`);
}

export function drill(name: DrillName, flags: PlanFlags): Promise<void> {
  return report(flags, drillFormats, async () =>
    drillRepository(name, {
      ...flags,
      paths: pathsOf(name, flags),
      kubeMinor: flags.kubeVersion,
      behaviors: await behaviorsOf(flags),
    }),
  );
}
