import { controllerRevisions } from "../../../model/generated/resources.ts";
import type { ControllerRevision } from "../../../model/generated/types.ts";
import { controllerOf } from "../../../model/meta/object.ts";
import { parseApiVersion } from "../../../model/meta/resource.ts";
import { isJsonObject } from "../../../model/values/json.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";

function controllerCell(revision: ControllerRevision): string {
  const owner = controllerOf(revision);
  if (!owner) return "<none>";
  const { group } = parseApiVersion(owner.apiVersion);
  return `${owner.kind.toLowerCase()}${group && `.${group}`}/${owner.name}`;
}

export const controllerRevisionKind = defineKind<ControllerRevision>({
  resource: controllerRevisions,
  validate(next, at, previous) {
    if (previous) {
      at.nonNegativeFields(next, "revision");
      return at.immutableFields(next, previous, "data");
    }
    if (next.data == null) at.at("data").required();
    else if (!isJsonObject(next.data)) at.at("data").required("must be a JSON object");
    at.nonNegativeFields(next, "revision");
  },
  columns: [
    nameColumn,
    { name: "Controller", cell: controllerCell },
    { name: "Revision", cell: ({ revision }) => revision },
    ageColumn,
  ],
});
