// Findings that say why an object was rejected.

import { pathInManifest } from "../../manifests/refused-field.ts";
import {
  customResourceDefinitions,
  daemonSets,
  deployments,
  jobs,
  namespaces,
  persistentVolumeClaims,
  persistentVolumes,
  pods,
  replicaSets,
  secrets,
  services,
  statefulSets,
} from "../../model/generated/resources.ts";
import type { StatusError } from "../../model/meta/errors.ts";
import type { FieldCause } from "../../model/meta/field-cause.ts";
import type { Resource, ResourceId } from "../../model/meta/resource.ts";
import { formatPath, type Path } from "../../model/schema/decode-error.ts";
import { startsWith, valueAt } from "../../model/values/paths.ts";
import { counted } from "../../model/values/wording.ts";
import { isOfResource } from "../../workloads/group-kind.ts";
import type { SandboxApplyResult } from "../apply/apply-result.ts";
import type { Difference } from "../diff/differences.ts";
import type { Redactor } from "../diff/redactor.ts";
import type { PlanFinding } from "../report/report.ts";
import { sentence } from "../report/wording.ts";
import { finding } from "./finding.ts";

export interface RefusalContext {
  readonly redactor: Redactor;
  /** How many pods the object has before the change. */
  readonly podCount: number;
}

const IMMUTABLE_FIELDS_SHOWN_MAX = 10;
const resourceVersionPath = ["metadata", "resourceVersion"];

/** The fields of `spec` that may change, for resources whose server error names only `spec` as a whole. */
const mutableSpecFields = new Map<ResourceId | undefined, RegExp>([
  [
    statefulSets.id,
    /^spec\.(replicas|ordinals|template|updateStrategy|revisionHistoryLimit|persistentVolumeClaimRet|minReadySeconds)/,
  ],
  [pods.id, /^spec\.((initC|c)ontainers\[\d+\]\.image$|activeDeadlineSeconds|tolerations)/],
  [persistentVolumeClaims.id, /^spec\.(resources\.requests|volumeAttributesClassName)/],
]);

function recreationCost(resource: Resource | undefined, podCount: number): string {
  const outage = `stops its ${counted(podCount, "pod")}, with downtime until new ones are ready`;
  switch (resource?.id) {
    case statefulSets.id:
      return `${outage}. Its claims keep their old size and class, unless its retention policy deletes them. Deleting it without cascade keeps the pods running`;
    case deployments.id:
    case daemonSets.id:
      return `${outage}, and loses its revision history. A copy under a new name can run beside it first`;
    case replicaSets.id:
    case pods.id:
      return outage;
    case jobs.id:
      return "removes its pods with their logs, and runs the Job again from the start";
    case persistentVolumeClaims.id:
    case persistentVolumes.id:
      return "loses the data, unless the volume's reclaim policy is Retain";
    case services.id:
      return "changes its address, and breaks connections until clients look it up again";
    case customResourceDefinitions.id:
      return "deletes every object of its kind";
    default:
      return "leaves whatever uses it without it in between";
  }
}

function immutableDifferences({ desired, differences }: SandboxApplyResult, refused: Path): Difference[] {
  const mutable = refused.length === 1 ? mutableSpecFields.get(desired.resource?.id) : undefined;
  // The server's error names `spec.clusterIPs[0]` when a manifest changes `spec.clusterIP`.
  const alias = formatPath(refused) === "spec.clusterIPs[0]" ? "spec.clusterIP" : undefined;
  const isRefused = (path: Path) =>
    startsWith(path, refused) || startsWith(refused, path) || formatPath(path) === alias;
  return differences.filter(({ path }) => isRefused(path) && !mutable?.test(formatPath(path)));
}

function immutableFindings(result: SandboxApplyResult, cause: FieldCause, { redactor, podCount }: RefusalContext) {
  const { manifest, kind, resource } = result.desired;
  const remedy = `Undo the change, or delete and recreate the ${kind}, which ${recreationCost(resource, podCount)}.`;
  const flagAdvice = resource?.id === statefulSets.id ? "kubectl delete does that with --cascade=orphan." : undefined;
  const at = (path: Path) => ({ manifest, path: pathInManifest(manifest, { ...cause, path }) });
  const immutable = immutableDifferences(result, cause.path).slice(0, IMMUTABLE_FIELDS_SHOWN_MAX);
  if (immutable.length === 0)
    return [
      finding(
        "immutable-field",
        at(cause.path),
        `${formatPath(cause.path) || "The object"} is immutable.`,
        remedy,
        flagAdvice,
      ),
    ];
  return immutable.map((difference) => {
    const { before = "nothing", after = "nothing", ...shown } = redactor.format(manifest.object, difference);
    const message = `${shown.field} is immutable, and would change from ${before} to ${after}.`;
    // A null asks to remove the field, while a manifest without the key leaves the server's value alone.
    const isNull = valueAt(manifest.object, difference.path) === null;
    return isNull
      ? finding("immutable-field", at(difference.path), message, "Leave the key out, where it is now empty or null.")
      : finding("immutable-field", at(difference.path), message, remedy, flagAdvice);
  });
}

function adviceFor({ field, reason, message }: FieldCause): [remedy: string, flagAdvice?: string] {
  // A deployer deletes last, so a renamed Service meets the one that it replaces.
  if (message.endsWith("is already allocated"))
    return ["Choose another, or delete the Service that holds it in an earlier change."];
  if (field !== "metadata.annotations" || reason !== "FieldValueTooLong") return [`Correct ${field}.`];
  return ["Client-side apply keeps a copy of the object there. Apply it server-side.", "Plan that with --mode server."];
}

/** The server quotes a body or a patch that it cannot decode. Its validation never quotes a Secret's value. */
function mayQuoteBody({ code, fieldCauses }: StatusError): boolean {
  return code === 400 || code === 500 || fieldCauses.some(({ field }) => field === "patch");
}

/** A manifest that was copied from `kubectl get` has a resourceVersion. The server's refusals of it name no field. */
function isAboutResourceVersion(
  { desired }: SandboxApplyResult,
  { reason, message, fieldCauses }: StatusError,
): boolean {
  if (!valueAt(desired.manifest.object, resourceVersionPath) || fieldCauses.length > 0) return false;
  return reason === "Conflict" || message.includes("resourceVersion");
}

function serverFindings(result: SandboxApplyResult, error: StatusError, context: RefusalContext): PlanFinding[] {
  const { manifest, kind } = result.desired;
  const { fieldCauses } = error;
  const isHidden = isOfResource(manifest.object, secrets) && mayQuoteBody(error);
  const explain = (text: string) =>
    isHidden
      ? "The server refuses it, with a message that is hidden because it may quote a value."
      : sentence(context.redactor.scrub(text));
  const at = (cause: FieldCause | undefined) => ({ manifest, path: cause ? pathInManifest(manifest, cause) : [] });
  if (isAboutResourceVersion(result, error)) {
    const remedy = "Remove metadata.resourceVersion, which ties the manifest to one revision of the object.";
    return [finding("invalid", { manifest, path: resourceVersionPath }, explain(error.message), remedy)];
  }
  if (error.code === 409) {
    const [remedy, flagAdvice] =
      error.reason === "Conflict"
        ? ["Leave the field out.", "Or apply with --force-conflicts to take it over."]
        : ["Delete it first.", "Or upgrade with --take-ownership."];
    return [finding("ownership-conflict", at(fieldCauses[0]), explain(error.message), remedy, flagAdvice)];
  }
  if (fieldCauses.length === 0) {
    const isNamespaceMissing =
      error.reason === "NotFound" && error.details?.kind === namespaces.plural && !error.details.group;
    const remedy = isNamespaceMissing
      ? "Create the namespace, or add it to the manifests."
      : "Change the object to meet that.";
    const path = isNamespaceMissing ? ["metadata", "namespace"] : [];
    return [finding("invalid", { manifest, path }, explain(error.message), remedy)];
  }
  return fieldCauses.flatMap((cause) => {
    if (cause.rule === "immutable") return immutableFindings(result, cause, context);
    if (cause.rule === "unknown-field")
      return finding("invalid", at(cause), `${kind} has no field ${cause.field}.`, "Correct or remove it.");
    return finding("invalid", at(cause), explain(`${cause.field}: ${cause.message}`), ...adviceFor(cause));
  });
}

export function refusalFindings(result: SandboxApplyResult, context: RefusalContext): PlanFinding[] {
  const rejection = result.rejection ?? result.tolerated;
  const { manifest, kind } = result.desired;
  const { apiVersion } = manifest.object;
  const atVersion = { manifest, path: ["apiVersion"] };
  switch (rejection?.type) {
    case "server":
      return serverFindings(result, rejection.error, context);
    case "mistakes":
      return rejection.mistakes.map(({ path, problem, hint }) => {
        const remedy = hint
          ? sentence(hint.replace(/^an? /, (article) => `A${article.slice(1)}`))
          : "Correct or remove it.";
        return finding("invalid", { manifest, path }, sentence(context.redactor.scrub(problem)), remedy);
      });
    case "removed": {
      const { why, successor } = rejection.api;
      const message = `${kind} in ${apiVersion} ${why.replace("1.", "Kubernetes 1.")}.`;
      const isNewer = why.startsWith("is not served before");
      if (isNewer) {
        const flagAdvice = "If the cluster is newer, pass --kube-version.";
        return [finding("removed-api", atVersion, message, "Use a version that this release serves.", flagAdvice)];
      }
      const remedy = successor
        ? `Run \`wherry migrate\` to move it to ${successor}.`
        : "It has no successor; `wherry migrate` says what to use instead.";
      return [finding("removed-api", atVersion, message, remedy)];
    }
    case "unnamed":
      return [finding("invalid", { manifest, path: [] }, "It has no metadata.name, which apply needs.", "Name it.")];
    case "unserved":
      return [
        finding("invalid", atVersion, `${apiVersion} has no kind ${kind}.`, "Correct the kind or the apiVersion."),
      ];
    case "no-definition": {
      const remedy = "Install its CustomResourceDefinition, or add that to the manifests.";
      return [finding("invalid", atVersion, `The cluster has no kind ${kind} in ${apiVersion}.`, remedy)];
    }
    case "pending": {
      const message = `Helm refuses to upgrade ${manifest.root.title}, whose last operation is still ${rejection.status}.`;
      const remedy = "Wait for it to end or, if it was interrupted, run helm rollback.";
      return [finding("release-pending", { manifest, path: [] }, message, remedy)];
    }
    case undefined:
      return [];
  }
}
