// Annotations that the API server itself interprets on a pod or a pod template.

import type { AppArmorProfile, PodSpec, SeccompProfile, Toleration } from "../../../model/generated/types.ts";
import { allContainers } from "../../../model/kinds/pods.ts";
import { messageOf } from "../../../model/meta/errors.ts";
import type { StringMap } from "../../../model/meta/object.ts";
import { canonicalize } from "../../../model/schema/canonical.ts";
import { structSchema } from "../../../model/schema/schema.ts";
import { own } from "../../../model/values/json.ts";
import { parseJson } from "../../../wire/json.ts";
import { descendingPath } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";
import { eachContainer } from "./each-container.ts";
import { validateToleration } from "./scheduling.ts";

export const MIRROR = "kubernetes.io/config.mirror";
export const POD_SECCOMP = "seccomp.security.alpha.kubernetes.io/pod";
export const SECCOMP_PREFIX = "container.seccomp.security.alpha.kubernetes.io/";
export const APP_ARMOR_PREFIX = "container.apparmor.security.beta.kubernetes.io/";
const TOLERATIONS = "scheduler.alpha.kubernetes.io/tolerations";
const DELETION_COST = "controller.kubernetes.io/pod-deletion-cost";

/** The field that says what a seccomp or AppArmor annotation says. */
export function profileOf(annotation: string | undefined): (AppArmorProfile & SeccompProfile) | undefined {
  if (annotation === "runtime/default") return { type: "RuntimeDefault" };
  if (annotation === "unconfined") return { type: "Unconfined" };
  return annotation?.startsWith("localhost/")
    ? { type: "Localhost", localhostProfile: annotation.slice(10) }
    : undefined;
}

function validateTolerationsText(text: string, at: Report): void {
  try {
    const schema = { type: "list", items: structSchema("Toleration"), listType: "atomic", keys: [] } as const;
    at.at(TOLERATIONS).each(canonicalize<Toleration[]>(parseJson(text), schema), validateToleration);
  } catch (error) {
    at.invalid(TOLERATIONS, messageOf(error));
  }
}

export function validatePodAnnotations(annotations: StringMap | undefined, spec: PodSpec, at: Report): void {
  if (!annotations) return;
  const { [MIRROR]: mirror, [TOLERATIONS]: tolerations, [DELETION_COST]: cost } = annotations;
  if (mirror !== undefined && !spec.nodeName) at.key(MIRROR).invalid(mirror, "a mirror pod must set spec.nodeName");
  if (tolerations) validateTolerationsText(tolerations, at);
  if (cost !== undefined && !(/^(0|-\d+|[1-9]\d*)$/.test(cost) && (Number(cost) | 0) === Number(cost))) {
    at.key(DELETION_COST).invalid(cost, "must be a 32-bit integer");
  }
  const entries = Object.entries(annotations);
  for (const [key, value] of entries) {
    if ((key !== POD_SECCOMP && !key.startsWith(SECCOMP_PREFIX)) || value === "docker/default") continue;
    const profile = profileOf(value);
    if (profile) at.named(key).formatIfSet(profile.localhostProfile, descendingPath);
    else at.named(key).invalid(value, "must be a valid seccomp profile");
  }
  for (const [key, value] of entries) {
    if (!key.startsWith(APP_ARMOR_PREFIX)) continue;
    const container = key.slice(APP_ARMOR_PREFIX.length);
    if (!allContainers(spec).some(({ name }) => name === container))
      at.key(key).invalid(container, "container not found");
    if (value && !profileOf(value)) at.key(key).invalid(value, "must be a valid AppArmor profile");
  }
}

function validateAgreement(annotation: string | undefined, profile: SeccompProfile | undefined, at: Report): void {
  if (annotation === undefined || !["Localhost", "RuntimeDefault", "Unconfined"].includes(profile?.type ?? "")) return;
  const annotated = profileOf(annotation === "docker/default" ? "runtime/default" : annotation);
  if (annotated?.type !== profile?.type) at.at("type").forbidden("must match the annotation");
  else if (annotated?.type === "Localhost" && annotated.localhostProfile !== profile?.localhostProfile) {
    at.at("localhostProfile").forbidden("must match the annotation");
  }
}

/** Where a profile is given both as an annotation and as a field, the two must agree. */
export function validateProfilesAgree(annotations: StringMap | undefined, spec: PodSpec, at: Report): void {
  if (!annotations) return;
  validateAgreement(
    annotations[POD_SECCOMP],
    spec.securityContext?.seccompProfile,
    at.at("securityContext.seccompProfile"),
  );
  eachContainer(spec, ({ name, securityContext }, path) => {
    const annotation = own(annotations, SECCOMP_PREFIX + name);
    validateAgreement(annotation, securityContext?.seccompProfile, at.at(`${path}.securityContext.seccompProfile`));
  });
  if (spec.os?.name === "windows") return;
  eachContainer(spec, ({ name, securityContext }, path) => {
    const profile = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile;
    validateAgreement(
      own(annotations, APP_ARMOR_PREFIX + name),
      profile,
      at.at(`${path}.securityContext.appArmorProfile`),
    );
  });
}
