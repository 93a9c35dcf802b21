import { UserError } from "../model/meta/errors.ts";
import type { ObjectName } from "../model/meta/object.ts";
import type { OptionTypes } from "../model/meta/options.ts";
import type { Resource } from "../model/meta/resource.ts";
import type { KindScope, Selection } from "./types.ts";

export const scopeOptionTypes: OptionTypes<KindScope> = { namespace: "string", apiVersion: "string" };
export const selectionOptionTypes: OptionTypes<Selection> = {
  ...scopeOptionTypes,
  labelSelector: "string",
  fieldSelector: "string",
};

export function checkName(name: unknown): void {
  if (typeof name !== "string" || name === "") throw new UserError("a name is needed, as a string");
}

export function objectNameOf(
  { namespaced }: Resource,
  name: string,
  { namespace = "default" }: KindScope = {},
): ObjectName {
  return { name, namespace: namespaced ? namespace : undefined };
}
