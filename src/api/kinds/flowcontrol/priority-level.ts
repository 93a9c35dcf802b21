import { priorityLevelConfigurations } from "../../../model/generated/resources.ts";
import type {
  LimitedPriorityLevelConfiguration,
  PriorityLevelConfiguration,
  QueuingConfiguration,
} from "../../../model/generated/types.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { bareStatusSubresource, type Column, defineKind, specChanged } from "../../kind.ts";
import type { Report } from "../../validation/report.ts";
import { filling, withChanges } from "../defaults.ts";
import { validateStatus } from "./status.ts";

/** Shuffle sharding picks a request's queues from one hash, which has this many bits. */
const HASH_BITS_MAX = 60;

function validateQueuing({ queues, handSize, queueLengthLimit }: QueuingConfiguration, at: Report): void {
  at.at("queueLengthLimit").positive(queueLengthLimit);
  at.at("queues").within(queues, 1, 10_000_000);
  if (handSize <= 0) at.at("handSize").positive(handSize);
  else if (handSize > queues) at.at("handSize").invalid(handSize, `should not be greater than queues (${queues})`);
  else if (Math.ceil(Math.log2(queues) * handSize) > HASH_BITS_MAX)
    at.at("handSize").invalid(handSize, `is too large for ${queues} queues`);
}

function validateLimited(limited: LimitedPriorityLevelConfiguration, at: Report): void {
  const { type, queuing } = limited.limitResponse;
  at.at("nominalConcurrencyShares").nonNegative(limited.nominalConcurrencyShares);

  at.at("limitResponse.type").requiredSince(36, type, (at) => at.oneOf(type, ["Queue", "Reject"]));
  const queues = at.at("limitResponse.queuing");
  if (queuing && (at.release.minor >= 37 ? type !== "Queue" : type === "Reject"))
    queues.forbidden("may only be set when `type` is 'Queue'");
  if (type === "Queue" && !queuing) queues.required("when `type` is 'Queue'");
  if (type === "Queue" && queuing) validateQueuing(queuing, queues);
  at.at("lendablePercent").within(limited.lendablePercent, 0, 100);
  at.at("borrowingLimitPercent").nonNegative(limited.borrowingLimitPercent);
}

function queuingColumn(name: string, field: keyof QueuingConfiguration): Column<PriorityLevelConfiguration> {
  return { name, cell: ({ spec }) => spec.limited?.limitResponse.queuing?.[field] ?? "<none>" };
}

export const priorityLevelKind = defineKind<PriorityLevelConfiguration>({
  resource: priorityLevelConfigurations,
  defaults: {
    LimitedPriorityLevelConfiguration: filling({ nominalConcurrencyShares: 30, lendablePercent: 0 }),
    ExemptPriorityLevelConfiguration: filling({ nominalConcurrencyShares: 0, lendablePercent: 0 }),
    QueuingConfiguration: (given) =>
      withChanges(given, {
        queues: given.queues || 64,
        handSize: given.handSize || 8,
        queueLengthLimit: given.queueLengthLimit || 50,
      }),
  },
  isNewGeneration: specChanged,
  validate({ metadata, spec }, root) {
    const { type, limited, exempt } = spec;
    const at = root.at("spec");
    if ((metadata.name === "exempt") !== (type === "Exempt"))
      at.at("type").invalid(type, "must be 'Exempt' if and only if the name is 'exempt'");
    at.at("type").requiredSince(36, type, (at) => at.oneOf(type, ["Exempt", "Limited"]));
    if (type === "Exempt") {
      at.forbiddenFields(spec, ["limited"], "may only be set when `type` is 'Limited'");
      at.at("exempt.nominalConcurrencyShares").nonNegative(exempt?.nominalConcurrencyShares);
      at.at("exempt.lendablePercent").within(exempt?.lendablePercent, 0, 100);
    } else if (type === "Limited") {
      at.forbiddenFields(spec, ["exempt"], "may only be set when `type` is 'Exempt'");
      at.requiredFields(spec, "limited");
      if (limited) validateLimited(limited, at.at("limited"));
    } else if (at.release.minor >= 37) {
      at.forbiddenFields(spec, ["limited", "exempt"], "does not match `type`");
      if (limited) at.at("limited.limitResponse").requiredFields(limited.limitResponse, "type");
    }
  },
  subresources: { status: bareStatusSubresource<PriorityLevelConfiguration>(validateStatus) },
  columns: [
    nameColumn,
    { name: "Type", cell: ({ spec }) => spec.type },
    { name: "NominalConcurrencyShares", cell: ({ spec }) => spec.limited?.nominalConcurrencyShares ?? "<none>" },
    queuingColumn("Queues", "queues"),
    queuingColumn("HandSize", "handSize"),
    queuingColumn("QueueLengthLimit", "queueLengthLimit"),
    ageColumn,
  ],
});
