import type { KubeObject } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Context } from "../context.ts";
import type { Admission, AdmissionPlugin } from "./plugin.ts";

interface Steps {
  readonly mutations: readonly NonNullable<AdmissionPlugin["mutate"]>[];
  readonly validations: readonly NonNullable<AdmissionPlugin["validate"]>[];
}

/** Runs plugins in order, each on the writes that concern it. */
export class AdmissionChain {
  readonly #plugins: readonly AdmissionPlugin[];
  readonly #steps = new WeakMap<Resource, Map<string | undefined, Steps>>();

  constructor(plugins: readonly AdmissionPlugin[]) {
    this.#plugins = plugins;
  }

  async mutate(admission: Admission, context: Context): Promise<KubeObject | undefined> {
    let current = admission;
    for (const mutate of this.#stepsFor(admission).mutations) {
      const result = mutate(current, context);
      const object = result instanceof Promise ? await result : result;
      if (!object) continue;
      // An object literal, and not a spread, so that plugins always see the same hidden class.
      const { operation, resource, subresource, namespace, name, previous, normalize } = admission;
      current = { operation, resource, subresource, namespace, name, object, previous, normalize };
    }
    return current.object && current !== admission ? admission.normalize(current.object) : admission.object;
  }

  async validate(admission: Admission, context: Context): Promise<void> {
    for (const validate of this.#stepsFor(admission).validations) {
      const result = validate(admission, context);
      if (result) await result;
    }
  }

  #stepsFor({ resource, subresource }: Admission): Steps {
    const known = this.#steps.get(resource)?.get(subresource);
    if (known) return known;
    const concerned = this.#plugins.filter(({ concerns }) => concerns?.(resource, subresource) ?? true);
    const steps = {
      mutations: concerned.flatMap(({ mutate }) => mutate ?? []),
      validations: concerned.flatMap(({ validate }) => validate ?? []),
    };
    this.#steps.set(resource, (this.#steps.get(resource) ?? new Map()).set(subresource, steps));
    return steps;
  }
}
