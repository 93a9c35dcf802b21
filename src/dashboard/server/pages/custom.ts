// The list of custom objects, and the page of one.

import type { Column, Kind } from "../../../api/kind.ts";
import { isDeleting, type KubeObject } from "../../../model/meta/object.ts";
import { compareText } from "../../../model/values/json.ts";
import { qualifiedKindOf } from "../../../workloads/group-kind.ts";
import { isWorkload } from "../../../workloads/workload.ts";
import type { CauseChain, CustomTable, OwnedRow } from "../../protocol.ts";
import { customKindsOf } from "../custom-kinds.ts";
import type { DashboardReader } from "../reader.ts";
import { customTargetOf, findTargetOf, targetOf } from "../targets.ts";
import type { PageContent } from "../update-tracker.ts";
import { conditionRowsOf, detailsOf } from "./details.ts";
import { compareRefs, rowOf } from "./workloads.ts";

/** The first column of every table is the name, which the page shows as a link. */
const printerColumnsOf = ({ columns = [] }: Kind) => columns.slice(1);
const cellOf = (column: Column<KubeObject>, object: KubeObject, { nowMs }: DashboardReader) =>
  String(column.cell(object, nowMs) ?? "");

function tableOf(kind: Kind, reader: DashboardReader): CustomTable {
  const { resource } = kind;
  const columns = printerColumnsOf(kind).filter(({ wide }) => !wide);
  const rows = [...reader.storage.list(resource)].map((object) => ({
    ...customTargetOf(object),
    cells: columns.map((column) => cellOf(column, object, reader)),
    conditions: conditionRowsOf(object),
  }));
  return {
    kind: resource.kind,
    apiVersion: resource.apiVersion,
    isNamespaced: resource.namespaced,
    columns: columns.map(({ name }) => name),
    rows: rows.sort(compareRefs),
  };
}

export function buildCustomPage(reader: DashboardReader): PageContent {
  const tables = [...customKindsOf(reader).values()].map((kind) => tableOf(kind, reader));
  tables.sort((a, b) => compareText(a.kind, b.kind) || compareText(a.apiVersion, b.apiVersion));
  return { page: { view: "custom", tables } };
}

/** An owner reference may be in an object of any kind, in the owner's namespace or, if it has none, in any. */
function objectsOwnedBy({ metadata: { uid, namespace } }: KubeObject, { registry, storage }: DashboardReader) {
  const resources = new Map(registry.all().map(({ resource }) => [resource.id, resource]));
  return [...resources.values()]
    .flatMap((resource) => [...storage.list(resource, namespace)])
    .filter(({ metadata }) => metadata.ownerReferences?.some((owner) => owner.uid === uid));
}

function ownedRowsOf(owner: KubeObject, reader: DashboardReader): OwnedRow[] {
  const customKinds = customKindsOf(reader);
  const rows = objectsOwnedBy(owner, reader).map((object) => {
    const target = findTargetOf(object, object.metadata, customKinds);
    return {
      ...(target ?? { ...targetOf(object), kind: qualifiedKindOf(object) }),
      hasPage: target !== undefined,
      workload: isWorkload(object) ? rowOf(object, reader) : undefined,
    };
  });
  return rows.sort((a, b) => compareText(a.kind, b.kind) || compareRefs(a, b));
}

export function buildCustomObjectPage(
  kind: Kind,
  object: KubeObject,
  reader: DashboardReader,
  chain: CauseChain,
): PageContent {
  return {
    page: {
      view: "customObject",
      ...detailsOf(object, chain, reader),
      apiVersion: object.apiVersion,
      isDeleting: isDeleting(object),
      columns: printerColumnsOf(kind).map((column) => [column.name, cellOf(column, object, reader)]),
      owned: ownedRowsOf(object, reader),
    },
  };
}
