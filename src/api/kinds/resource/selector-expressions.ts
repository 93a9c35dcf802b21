// The CEL of a device selector. It is compiled to be validated, and never run.
import { compile } from "../../cel/index.ts";
import { BOOL, DYN, mapOf, objectOf, STRING, type Type, typeNamed } from "../../cel/types.ts";
import type { Report } from "../../validation/report.ts";

const COST_MAX = 1_000_000;
const ENTRIES_MAX = 32;

const sized = (type: Type, sizeMax: number): Type => ({ ...type, sizeMax });
const byDomainAndName = (value: Type) =>
  sized(mapOf(sized(STRING, 63), sized(mapOf(sized(STRING, 32), value), ENTRIES_MAX)), ENTRIES_MAX);

const attribute = sized(DYN, 64);
const fields = {
  driver: sized(STRING, 63),
  attributes: byDomainAndName(attribute),
  capacity: byDomainAndName(typeNamed("Quantity")),
};

export function validateSelectorExpression(expression: string, at: Report): void {
  const device = objectOf({
    ...fields,
    ...(at.release.isOn("DRAConsumableCapacity") && { allowMultipleAllocations: BOOL }),
  });
  const program = compile(expression, { device }, { minor: at.release.minor, hasBindings: true });
  if (typeof program === "string") at.invalid(expression, program);
  else if (program.type.name !== "bool" && program.type !== attribute) at.invalid(expression, "must evaluate to bool");
  else if (program.estimateCost(device) > COST_MAX) at.forbidden("too complex, exceeds cost limit");
}
