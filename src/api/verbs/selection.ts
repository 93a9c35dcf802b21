import { badRequest } from "../../model/meta/errors.ts";
import { parseFieldSelector } from "../../model/meta/field-selector.ts";
import { matchesSelector, parseSelector } from "../../model/meta/label-selector.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { own } from "../../model/values/json.ts";
import type { Kind } from "../kind.ts";
import type { ApiRequest } from "../request.ts";

const SELECTOR_LENGTH_MAX = 64 * 1024;

const commonFields: NonNullable<Kind["selectableFields"]> = {
  "metadata.name": ({ metadata }) => metadata.name,
  "metadata.namespace": ({ metadata }) => metadata.namespace,
};

function readerOf({ selectableFields, resource }: Kind, field: string) {
  const read = own(selectableFields, field) ?? own(commonFields, field);
  if (read) return read;
  if (selectableFields || !resource.schemaName) throw badRequest(`field label not supported: ${field}`);
  throw badRequest(`"${field}" is not a known field selector: only "metadata.name", "metadata.namespace"`);
}

/** Turns a list's or a watch's selectors into a predicate. Returns undefined if they select everything. */
export function selectionOf(kind: Kind, request: ApiRequest): ((object: KubeObject) => boolean) | undefined {
  const { labelSelector = "", fieldSelector = "" } = request;
  if (!labelSelector && !fieldSelector) return undefined;
  if (labelSelector.length + fieldSelector.length > SELECTOR_LENGTH_MAX) {
    throw badRequest(`selectors may not be longer than ${SELECTOR_LENGTH_MAX} characters`);
  }
  const labels = parseSelector(labelSelector);
  const fields = parseFieldSelector(fieldSelector)
    .filter(({ field, value }) => field || value)
    .map((each) => ({ ...each, read: readerOf(kind, each.field) }));
  return (object) =>
    fields.every(({ read, equals, value }) => (String(read(object) ?? "") === value) === equals) &&
    matchesSelector(object.metadata.labels, labels);
}
