import { componentStatuses } from "../../../model/generated/resources.ts";
import type { ComponentStatus } from "../../../model/generated/types.ts";
import { nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";

/** These components run in the process that is answering, so an answer proves that they are healthy. */
const components = ["controller-manager", "etcd-0", "scheduler"].map((name) => ({
  kind: "ComponentStatus",
  apiVersion: "v1",
  metadata: { name },
  conditions: [{ type: "Healthy", status: "True", message: "ok" }],
}));

export const componentStatusKind = defineKind<ComponentStatus>({
  resource: componentStatuses,
  deprecation: "v1 ComponentStatus is deprecated in v1.19+",
  computeAll: () => components as unknown as ComponentStatus[],
  columns: [
    nameColumn,
    { name: "Status", cell: ({ conditions }) => (conditions?.[0]?.status === "True" ? "Healthy" : "Unhealthy") },
    { name: "Message", cell: ({ conditions }) => conditions?.[0]?.message ?? "" },
    { name: "Error", cell: ({ conditions }) => conditions?.[0]?.error ?? "" },
  ],
});
