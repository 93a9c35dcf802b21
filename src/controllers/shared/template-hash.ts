import type { PodTemplateSpec } from "../../model/generated/types.ts";
import { fnv32 } from "../../model/interfaces/random.ts";
import { stringifyJson } from "../../model/values/json.ts";

const digests = new WeakMap<PodTemplateSpec, number>();

/**
 * A hash that looks like upstream's, but does not equal it. It is used only in names: templates are compared by
 * content.
 */
export function templateHash(template: PodTemplateSpec, collisionCount = 0): string {
  const digest = digests.get(template) ?? fnv32(stringifyJson(template));
  digests.set(template, digest);
  const digits = String(collisionCount === 0 ? digest : fnv32(`${collisionCount}:${digest}`));
  return digits.replace(/\d/g, (digit) => "456789bcdf".charAt(Number(digit)));
}
