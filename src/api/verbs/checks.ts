import type { KubeObject } from "../../model/meta/object.ts";
import { dnsSubdomain } from "../../model/values/names.ts";
import type { PartSubresource } from "../kind.ts";
import { forbidPrivileged } from "../kinds/pod-spec/privileged.ts";
import { validateFinalizerDomain, validateMetadata } from "../validation/metadata.ts";
import { Report } from "../validation/report.ts";
import { admissionOf, type Call, refuseIfInvalid } from "./call.ts";

/** Validation, then warnings: what every write must pass once nothing more will change it. */
export function validate(
  call: Call,
  next: KubeObject,
  previous?: KubeObject,
  part?: PartSubresource<KubeObject>,
): void {
  const { kind } = call;
  const report = Report.under(call.release);
  validateMetadata(next.metadata, kind.nameFormat ?? dnsSubdomain, report.at("metadata"), previous?.metadata);
  if (
    kind.resource.schemaName &&
    !kind.acceptsAnyFinalizer &&
    !part &&
    next.metadata.finalizers !== previous?.metadata.finalizers
  ) {
    report.at("metadata.finalizers").each(next.metadata.finalizers, validateFinalizerDomain);
  }
  if (part && previous) part.validate?.(next, report, previous, call);
  else kind.validate?.(next, report, previous, call);
  const writesSpec = !part || call.request.subresource === "ephemeralcontainers";
  if (!call.settings.allowsPrivileged && kind.resource.schemaName && writesSpec) forbidPrivileged(next, report);
  refuseIfInvalid(report, kind.resource, next.metadata.name);
  if (!part && call.request.onWarning)
    for (const warning of kind.warnings?.(next, previous, call.release) ?? []) call.warn(warning);
}

export function admit(call: Call, next: KubeObject | undefined, previous: KubeObject | undefined): Promise<void> {
  const operation = next ? (previous ? "UPDATE" : "CREATE") : "DELETE";
  const admission = admissionOf(call, operation, next, previous, (object) => object as KubeObject);
  return call.admission.validate(admission, call);
}
