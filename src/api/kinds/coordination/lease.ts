import { leases } from "../../../model/generated/resources.ts";
import type { Lease } from "../../../model/generated/types.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";

export const leaseKind = defineKind<Lease>({
  resource: leases,
  validate({ spec }, at) {
    at.at("spec.leaseDurationSeconds").positive(spec.leaseDurationSeconds);
    at.at("spec.leaseTransitions").nonNegative(spec.leaseTransitions);
  },
  acceptsAnyFinalizer: true,
  createsOnUpdate: true,
  requiresResourceVersion: true,
  columns: [nameColumn, { name: "Holder", cell: ({ spec }) => spec.holderIdentity ?? "" }, ageColumn],
});
