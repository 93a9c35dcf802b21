import { builtInResources } from "../../model/generated/resources.ts";
import { findUnservedApi } from "../../model/release/api-versions.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import type { ObjectMigration } from "../object-migration.ts";

export function mendReference(migration: ObjectMigration, path: Path, kind = migration.at([...path, "kind"])): void {
  const type = { apiVersion: String(migration.at([...path, "apiVersion"])), kind: String(kind) };
  const successor = findUnservedApi(type, migration.context.target)?.successor;
  if (successor) migration.set([...path, "apiVersion"], successor);
}

const scalable = builtInResources.filter(({ subresources }) => subresources?.includes("scale"));

/** The first autoscalers found their target by its kind alone, so its version may be absent or wrong. */
function mendScaleTarget(migration: ObjectMigration, path: Path): void {
  const { apiVersion, kind } = migration.mapAt(path);
  const resource = scalable.find((each) => each.kind === kind);
  const isBuiltIn = apiVersion == null || /^(v1|(extensions|apps)\/\w+)$/.test(String(apiVersion));
  const isSettled = apiVersion === resource?.apiVersion || migration.isUncertain([...path, "apiVersion"]);
  if (resource && isBuiltIn && !isSettled)
    migration.set([...path, "apiVersion"], resource.apiVersion, { before: "kind" });
}

/** Custom resources that scale or watch a workload use the same field names as the built-in autoscaler. */
export function mendReferences(migration: ObjectMigration): void {
  const described = migration
    .itemsAt(["spec", "metrics"])
    .flatMap((metric) => ["target", "describedObject"].map((key) => [...metric, "object", key]));
  const isOldAutoscaler =
    migration.kind === "HorizontalPodAutoscaler" &&
    !migration.context.isPatch &&
    findUnservedApi(migration, migration.context.target);
  for (const key of ["scaleTargetRef", "scaleRef"])
    (isOldAutoscaler ? mendScaleTarget : mendReference)(migration, ["spec", key]);
  const targets = ["targetRef", "workloadRef"].map((key) => ["spec", key]);
  for (const path of [...targets, ...described, ...migration.itemsAt(["metadata", "ownerReferences"])])
    mendReference(migration, path);
}
