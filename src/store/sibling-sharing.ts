import { controllerOf, type KubeObject } from "../model/meta/object.ts";

/** Makes `value` use each subtree of `model` that equals its own. Returns `model` itself if they are equal throughout. */
export function shareEqualParts(value: unknown, model: unknown): unknown {
  if (value === model) return model;
  if (typeof value !== "object" || typeof model !== "object" || value === null || model === null) return value;
  const [parts, modelParts] = [value as Record<string, unknown>, model as Record<string, unknown>];
  const [keys, modelKeys] = [Object.keys(parts), Object.keys(modelParts)];
  let isEqual = Array.isArray(value) === Array.isArray(model) && keys.length === modelKeys.length;
  for (const [index, key] of keys.entries()) {
    if (Object.hasOwn(modelParts, key)) parts[key] = shareEqualParts(parts[key], modelParts[key]);
    isEqual &&= key === modelKeys[index] && parts[key] === modelParts[key];
  }
  return isEqual ? model : value;
}

/** Objects of one family are made from one template. Pods keep their generated prefix when they are orphaned. */
export function familyOf(object: KubeObject): string | undefined {
  return controllerOf(object)?.uid ?? object.metadata.generateName;
}

/**
 * Restores what parsing loses: in a running cluster, the pods of one workload share their template. Without it, a cluster
 * could outgrow at its next start the heap that it ran in.
 */
export class SiblingSharing {
  readonly #lastOfFamily = new Map<string, KubeObject>();
  readonly #familiesMax: number;

  /** Past `familiesMax`, the family that was seen longest ago is forgotten. */
  constructor(familiesMax = Number.POSITIVE_INFINITY) {
    this.#familiesMax = familiesMax;
  }

  /** Changes the object in place, so it must be freshly parsed. */
  share(object: KubeObject): KubeObject {
    const family = familyOf(object);
    if (!family) return object;
    const key = `${object.kind} ${object.metadata.namespace} ${family}`;
    shareEqualParts(object, this.#lastOfFamily.get(key));
    this.#lastOfFamily.delete(key);
    this.#lastOfFamily.set(key, object);
    if (this.#lastOfFamily.size > this.#familiesMax) {
      const [oldest = ""] = this.#lastOfFamily.keys();
      this.#lastOfFamily.delete(oldest);
    }
    return object;
  }
}
