import type { LabelSelector, ObjectMeta, OwnerReference } from "../../model/generated/types.ts";
import type { StringMap } from "../../model/meta/object.ts";
import { dnsLabel, type Format, labelValue, qualifiedName } from "../../model/values/names.ts";
import type { Report } from "./report.ts";

const ANNOTATION_BYTES_MAX = 256 * 1024;

export function validateLabels(labels: StringMap | undefined, at: Report): void {
  for (const [key, value] of Object.entries(labels ?? {})) {
    at.format(key, qualifiedName);
    at.format(value, labelValue);
  }
}

export function validateAnnotations(annotations: StringMap | undefined, at: Report): void {
  let bytes = 0;
  for (const [key, value] of Object.entries(annotations ?? {})) {
    for (const problem of qualifiedName(key.toLowerCase())) at.invalid(key, problem);
    bytes += key.length + Buffer.byteLength(value);
  }
  if (bytes > ANNOTATION_BYTES_MAX) at.tooLong(ANNOTATION_BYTES_MAX);
}

export function validateLabelSelector(selector: LabelSelector | null | undefined, at: Report): void {
  validateLabels(selector?.matchLabels, at.at("matchLabels"));
  at.at("matchExpressions").each(selector?.matchExpressions, ({ key, operator, values }, at) => {
    if (operator === "In" || operator === "NotIn") {
      if (!values) at.at("values").required("must be specified when `operator` is 'In' or 'NotIn'");
    } else if (operator === "Exists" || operator === "DoesNotExist") {
      if (values) at.at("values").forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
    } else {
      at.at("operator").invalid(operator, "must be In, NotIn, Exists or DoesNotExist");
    }
    at.at("key").format(key, qualifiedName);
    at.at("values").each(values, (value, at) => at.format(value, labelValue));
  });
}

function validateOwners(owners: readonly OwnerReference[] = [], at: Report): void {
  at.each(owners, (owner, item) => {
    const isItemized = at.release.minor >= 37;
    const place = isItemized ? item : at;
    for (const field of ["apiVersion", "kind", "name", "uid"] as const) {
      if (!owner[field] && isItemized) item.at(field).required();
      else if (!owner[field]) at.at(field).invalid("", "must not be empty");
      else if (field === "apiVersion" && !/^([^/]*\/)?[^/]+$/.test(owner.apiVersion))
        place.at(field).invalid(owner.apiVersion, "needs a version");
    }
    if (owner.apiVersion === "v1" && owner.kind === "Event") place.invalid(owner, "an Event cannot be an owner");
  });
  for (const { kind, name } of owners.filter((owner) => owner.controller).slice(1)) {
    at.invalid(owners, `only one reference can be the controller, and ${kind}/${name} is a second`);
  }
}

function validateFinalizers(finalizers: readonly string[] = [], at: Report): void {
  for (const finalizer of finalizers) at.format(finalizer, qualifiedName);
  if (finalizers.includes("orphan") && finalizers.includes("foregroundDeletion")) {
    at.invalid(finalizers, "orphan and foregroundDeletion cannot both be set");
  }
}

const standardFinalizers = ["kubernetes", "orphan", "foregroundDeletion"];

export function validateFinalizerDomain(finalizer: string, at: Report): void {
  if (!finalizer.includes("/") && !standardFinalizers.includes(finalizer)) {
    at.invalid(finalizer, "must be a standard finalizer or have a domain prefix");
  }
}

function validateIdentity(
  { name, generateName, namespace, generation }: ObjectMeta,
  nameFormat: Format,
  at: Report,
): void {
  if (generateName) {
    // A prefix may end in the dash that the suffix will follow.
    const problems = nameFormat(generateName.replace(/(?<=.)-$/, "a"));
    for (const problem of problems) at.at("generateName").invalid(generateName, problem);
  }
  if (name) at.at("name").format(name, nameFormat);
  else at.at("name").required("name or generateName is required");
  if (namespace) at.at("namespace").format(namespace, dnsLabel);
  at.at("generation").nonNegative(generation);
}

function validateChange(next: ObjectMeta, previous: ObjectMeta, at: Report): void {
  const added = next.finalizers?.filter((finalizer) => !previous.finalizers?.includes(finalizer)) ?? [];
  if (previous.deletionTimestamp && added.length > 0) {
    const why = "no new finalizers can be added if the object is being deleted, found new finalizers";
    at.at("finalizers").forbidden(`${why} []string{${added.map((each) => JSON.stringify(each)).join(", ")}}`);
  }
  for (const field of ["name", "uid", "deletionTimestamp", "deletionGracePeriodSeconds"] as const) {
    if (next[field] !== previous[field]) at.at(field).immutable(next[field], previous[field]);
  }
}

/** The rules for every kind. Parts that an update left alone are not checked again. */
export function validateMetadata(next: ObjectMeta, nameFormat: Format, at: Report, previous?: ObjectMeta): void {
  if (next === previous) return;
  if (previous) validateChange(next, previous, at);
  else validateIdentity(next, nameFormat, at);
  if (next.labels !== previous?.labels) validateLabels(next.labels, at.at("labels"));
  if (next.annotations !== previous?.annotations) validateAnnotations(next.annotations, at.at("annotations"));
  if (next.ownerReferences !== previous?.ownerReferences) {
    validateOwners(next.ownerReferences, at.at("ownerReferences"));
  }
  if (next.finalizers !== previous?.finalizers) validateFinalizers(next.finalizers, at.at("finalizers"));
}
