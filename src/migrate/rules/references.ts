import { findRemovedApi } from "../../model/meta/removed-apis.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import type { Draft } from "../draft.ts";

export function mendReference(draft: Draft, path: Path, kind = draft.at([...path, "kind"])): void {
  const successor = findRemovedApi(String(draft.at([...path, "apiVersion"])), String(kind))?.successor;
  if (successor) draft.set([...path, "apiVersion"], successor);
}

/** Custom resources that scale or watch a workload use the same field names as the built-in autoscaler. */
export function mendReferences(draft: Draft): void {
  const described = draft
    .itemsAt(["spec", "metrics"])
    .flatMap((metric) => ["target", "describedObject"].map((key) => [...metric, "object", key]));
  const targets = ["scaleTargetRef", "scaleRef", "targetRef", "workloadRef"].map((key) => ["spec", key]);
  for (const path of [...targets, ...described, ...draft.itemsAt(["metadata", "ownerReferences"])])
    mendReference(draft, path);
}
