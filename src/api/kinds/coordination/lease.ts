import { leases } from "../../../model/generated/resources.ts";
import type { Lease } from "../../../model/generated/types.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";
import { gating } from "../defaults.ts";

export const leaseKind = defineKind<Lease>({
  resource: leases,
  defaults: { LeaseSpec: gating("strategy", "preferredHolder") },
  validate({ spec }, at) {
    at.at("spec.leaseDurationSeconds").positive(spec.leaseDurationSeconds);
    at.at("spec.leaseTransitions").nonNegative(spec.leaseTransitions);
  },
  acceptsAnyFinalizer: true,
  createsOnUpdate: true,
  requiresResourceVersion: true,
  columns: [nameColumn, { name: "Holder", cell: ({ spec }) => spec.holderIdentity ?? "" }, ageColumn],
});
