import type { PodTemplateSpec } from "../../model/generated/types.ts";
import { fnv32 } from "../../model/interfaces/random.ts";
import { stringifyJson } from "../../model/values/json.ts";

const digests = new WeakMap<PodTemplateSpec, number>();

/** Looks like upstream's hash and does not equal it. It only names things: versions are told apart by content. */
export function templateHash(template: PodTemplateSpec, collisionCount = 0): string {
  const digest = digests.get(template) ?? fnv32(stringifyJson(template));
  digests.set(template, digest);
  const digits = String(collisionCount === 0 ? digest : fnv32(`${collisionCount}:${digest}`));
  return digits.replace(/\d/g, (digit) => "456789bcdf".charAt(Number(digit)));
}
