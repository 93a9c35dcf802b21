// The earlier manifests run in production, so the cluster there has every API and feature gate that they need.

import { builtInResources, horizontalPodAutoscalers } from "../../model/generated/resources.ts";
import { UserError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { gateExistsIn, isOnByDefault, switchableGates } from "../../model/release/feature-gates.ts";
import { recordedMinorOf } from "../../model/release/record.ts";
import { DEFAULT_MINOR, Release, type ReleaseChoice } from "../../model/release/release.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import { structSchema } from "../../model/schema/schema.ts";
import type { FeatureGate } from "../../model/schema/schema-facts.ts";
import { valueAt } from "../../model/values/paths.ts";
import type { Snapshot } from "../../store/store.ts";
import { isOfResource } from "../../workloads/group-kind.ts";
import type { RootManifest } from "../deployers/root.ts";
import { gatedFieldsOf } from "../gated-fields.ts";
import { distinct } from "../grouping.ts";
import type { Change, ClusterCopy } from "../plan-request.ts";

export interface ImpliedRelease extends ReleaseChoice {
  /** The copy's objects, as that release can hold them. */
  readonly snapshot?: Snapshot;
  readonly assumptions: readonly string[];
}

const scalesToZero = ({ object }: RootManifest) =>
  isOfResource(object, horizontalPodAutoscalers) && valueAt(object, ["spec", "minReplicas"]) === 0;

/** The schema of each resource's stored version, which is its first. */
const schemaNames = new Map(builtInResources.toReversed().map(({ id, schemaName }) => [id, schemaName]));

/**
 * Drops the fields of gates that stay off. A Deployment that kept one would never match the ReplicaSets that it makes,
 * and would make them without end.
 */
function withoutGatedFields(snapshot: Snapshot, release: Release): Snapshot {
  const objects = [...snapshot.objects].map(([id, list]) => {
    const name = schemaNames.get(id);
    const dropped =
      name && list.map((each) => canonicalize<KubeObject>(each, structSchema(name), { defaulting: { release } }));
    return [id, dropped || list] as const;
  });
  return { ...snapshot, objects: new Map(objects) };
}

/** A server stores a gated field only while its gate is on. */
function gatesUsedIn({ objects }: Snapshot): FeatureGate[] {
  const fields = [...objects].flatMap(([id, list]) => {
    const name = schemaNames.get(id);
    return name ? list.flatMap((each) => gatedFieldsOf(each, name)) : [];
  });
  return distinct(fields.map(({ gate }) => gate));
}

function releaseOfCopy({ snapshot, settings }: ClusterCopy, wanted: number | undefined): ImpliedRelease {
  const actual = recordedMinorOf(snapshot.objects);
  const minor = wanted ?? actual;
  if (minor < actual)
    throw new UserError(
      `--kube-version 1.${minor} is earlier than the cluster's 1.${actual}, and clusters only upgrade`,
    );
  // A copy of a cluster in this process comes with its gates.
  const needed = settings ? [] : gatesUsedIn(snapshot).filter((gate) => !isOnByDefault(gate, minor));
  const gates = needed.filter((gate) => switchableGates.includes(gate) && gateExistsIn(gate, minor));
  const featureGates = new Map(gates.map((gate) => [gate, true]));
  const lacking = needed.filter((gate) => !gates.includes(gate));
  return {
    minor,
    featureGates,
    snapshot: lacking.length > 0 ? withoutGatedFields(snapshot, new Release({ minor, featureGates })) : snapshot,
    assumptions: [
      ...(minor > actual ? [`The copy is first upgraded from 1.${actual} to 1.${minor}.`] : []),
      ...gates.map((gate) => `The feature gate ${gate} is on, since the cluster has an object that needs it.`),
      ...lacking.map(
        (gate) => `The fields of the feature gate ${gate} are left out, since Wherry cannot switch it on.`,
      ),
    ],
  };
}

export function impliedReleaseOf({ history, kubeMinor, copy }: Change): ImpliedRelease {
  if (copy) return releaseOfCopy(copy, kubeMinor);
  const used = new Set(history.map(({ object }) => `${object.apiVersion} ${object.kind}`));
  const [newest] = builtInResources
    .filter(({ apiVersion, kind, since = 0 }) => since > DEFAULT_MINOR && used.has(`${apiVersion} ${kind}`))
    .sort((a, b) => (b.since ?? 0) - (a.since ?? 0));
  const needsGate = history.some(scalesToZero);
  return {
    minor: kubeMinor ?? newest?.since,
    featureGates: new Map(needsGate ? [["HPAScaleToZero", true]] : []),
    assumptions: [
      ...(newest && !kubeMinor
        ? [
            `The cluster runs Kubernetes 1.${newest.since}, since the start has a ${newest.kind} of ${newest.apiVersion}.`,
          ]
        : []),
      ...(needsGate ? ["Autoscalers may scale to zero, since one of the start does."] : []),
    ],
  };
}
