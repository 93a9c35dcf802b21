import { controllerOf, type KubeObject } from "../model/meta/object.ts";

/** Makes `value` use each subtree of `model` that equals its own. Returns `model` itself if they are equal throughout. */
function shareEqualParts(value: unknown, model: unknown): unknown {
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

/**
 * Restores what parsing loses: in a running cluster, the pods of one workload share their template. Without it, a cluster
 * could outgrow at its next start the heap that it ran in.
 */
export class SiblingSharing {
  readonly #lastByOwner = new Map<string, KubeObject>();
  readonly #ownersMax: number;

  /** Past `ownersMax`, the owner that was seen longest ago is forgotten. */
  constructor(ownersMax = Number.POSITIVE_INFINITY) {
    this.#ownersMax = ownersMax;
  }

  /** Changes the object in place, so it must be freshly parsed. */
  share(object: KubeObject): KubeObject {
    const owner = controllerOf(object);
    if (!owner) return object;
    const key = `${owner.uid} ${object.kind}`;
    shareEqualParts(object, this.#lastByOwner.get(key));
    this.#lastByOwner.delete(key);
    this.#lastByOwner.set(key, object);
    if (this.#lastByOwner.size > this.#ownersMax) {
      const [oldest = ""] = this.#lastByOwner.keys();
      this.#lastByOwner.delete(oldest);
    }
    return object;
  }
}
