import { DEFAULT_MINOR } from "../../model/release/release.ts";
import { inServedVersions, needsLegacyApis } from "../apply/old-versions.ts";
import { withDecodableValues } from "../apply/unknown-values.ts";
import type { Change } from "../plan-request.ts";
import type { SandboxOptions } from "../sandbox/cluster.ts";
import { impliedReleaseOf } from "./implied-release.ts";
import { nodeRulesOf } from "./node-rules.ts";

/** The sandbox's start time is fixed, so that the same files always give the same plan. */
const START_MS = Date.UTC(2030, 0);

/**
 * Gives a change in the form that a sandbox can apply, with the options of that sandbox. `written` are the earlier
 * manifests in the API versions that their files have. `whole` is the change of which `given` is a part.
 */
export async function prepared(given: Change, whole = given) {
  const { copy, nodes, behaviors } = given;
  const { minor, featureGates, snapshot, assumptions } = impliedReleaseOf(whole);
  const kubeMinor = minor ?? DEFAULT_MINOR;
  const written = given.history.map(withDecodableValues);
  const history = await inServedVersions(written, kubeMinor);
  const change = { ...given, history, kubeMinor, manifests: given.manifests.map(withDecodableValues) };
  const { nodeRules, assumptions: ofNodes } = nodeRulesOf(change, whole, kubeMinor);
  const sandboxOptions: SandboxOptions = {
    snapshot,
    settings: copy?.settings,
    // Timestamps in objects are whole seconds, so durations come out exact only if the clock starts on one.
    nowMs: Math.ceil((copy?.nowMs ?? START_MS) / 1000) * 1000,
    nodes,
    behaviors,
    nodeRules,
    legacyApis: needsLegacyApis(history),
    kubeMinor,
    featureGates,
  };
  return { change, written, sandboxOptions, assumptions: [...assumptions, ...ofNodes] };
}
