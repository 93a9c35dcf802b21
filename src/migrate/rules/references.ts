import { findUnservedApi } from "../../model/release/api-versions.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import type { ObjectMigration } from "../object-migration.ts";

export function mendReference(migration: ObjectMigration, path: Path, kind = migration.at([...path, "kind"])): void {
  const type = { apiVersion: String(migration.at([...path, "apiVersion"])), kind: String(kind) };
  const successor = findUnservedApi(type, migration.context.target)?.successor;
  if (successor) migration.set([...path, "apiVersion"], successor);
}

/** Custom resources that scale or watch a workload use the same field names as the built-in autoscaler. */
export function mendReferences(migration: ObjectMigration): void {
  const described = migration
    .itemsAt(["spec", "metrics"])
    .flatMap((metric) => ["target", "describedObject"].map((key) => [...metric, "object", key]));
  const targets = ["scaleTargetRef", "scaleRef", "targetRef", "workloadRef"].map((key) => ["spec", key]);
  for (const path of [...targets, ...described, ...migration.itemsAt(["metadata", "ownerReferences"])])
    mendReference(migration, path);
}
