import type { SimulationResult } from "../analysis/simulation-result.ts";
import { brokenReferences } from "./broken-references.ts";
import { blockedDrains } from "./budgets.ts";
import { dataLosses } from "./data-loss.ts";
import { differingResults, keptSecretKeys } from "./differing-results.ts";
import { droppedFields } from "./dropped-fields.ts";
import { detachedRoutes } from "./gateways.ts";
import { lostReleases } from "./lost-releases.ts";
import { lostMadeSecrets } from "./made-secrets.ts";
import { irreplaceablePods } from "./next-pods.ts";
import { Causes, type Outage } from "./outage.ts";
import { portMismatches } from "./ports.ts";
import { blockedTraffic } from "./traffic.ts";
import { undefinedVariables } from "./variables.ts";
import { volumeConflicts } from "./volume-conflicts.ts";

const checks = [
  differingResults,
  keptSecretKeys,
  droppedFields,
  dataLosses,
  lostReleases,
  irreplaceablePods,
  lostMadeSecrets,
  brokenReferences,
  detachedRoutes,
  undefinedVariables,
  portMismatches,
  volumeConflicts,
  blockedDrains,
  blockedTraffic,
];

export function outagesOf(simulation: SimulationResult): Outage[] {
  const causes = new Causes(simulation);
  return checks.flatMap((check) => check(simulation, causes));
}
