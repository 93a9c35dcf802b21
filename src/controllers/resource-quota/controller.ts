import { byNamespace } from "../../informers/indexes.ts";
import { resourceQuotas } from "../../model/generated/resources.ts";
import { QuotaUsage, resourceIdOfQuotaName, usageOf } from "../../model/kinds/quota.ts";
import { keyOf } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import { updateStatus } from "../runner/actions.ts";
import { objectController } from "../runner/controller.ts";

/**
 * Recounts the usage of each quota. Admission raises the usage as objects are created, and only this controller lowers
 * it.
 */
export const resourceQuotaController = objectController({
  name: "resourcequota",
  component: "resourcequota-controller",
  resource: resourceQuotas,
  everyResource({ previous, next, object: { metadata } }, resource, { view }) {
    if (!metadata.namespace || view.count(resourceQuotas, byNamespace, metadata.namespace) === 0) return undefined;
    if (previous && next && deepEqual(usageOf(resource, previous), usageOf(resource, next))) return undefined;
    return view.inNamespace(resourceQuotas, metadata.namespace).map((quota) => keyOf(quota.metadata));
  },
  decide(quota, { view, resources }) {
    const { hard } = quota.spec;
    const totals = resources.map((resource) => {
      const names = Object.keys(hard ?? {}).filter((name) => resourceIdOfQuotaName(name) === resource.id);
      return names.length > 0
        ? view.summary(resource, quota.metadata.namespace ?? "", QuotaUsage).total(quota, names)
        : {};
    });
    return {
      reason: "the quota's limits or the namespace's usage changed",
      steps: [updateStatus(resourceQuotas, quota, { hard, used: Object.assign({}, ...totals) })],
    };
  },
});
