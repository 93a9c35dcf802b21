import { indexOn } from "../../informers/indexes.ts";
import { clusterRoles } from "../../model/generated/resources.ts";
import type { ClusterRole } from "../../model/generated/types.ts";
import { compareText, deepEqual } from "../../model/values/json.ts";
import { patch } from "../runner/actions.ts";
import { objectController, trigger } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";

const aggregating = indexOn<ClusterRole>(({ aggregationRule }) => aggregationRule && "");

/** Gives a role such as `admin` the rules of the roles that its selectors match. */
export const roleAggregationController = objectController({
  name: "clusterrole-aggregation",
  component: "clusterrole-aggregation-controller",
  fieldManager: "clusterrole-aggregation-controller",
  resource: clusterRoles,
  wakesOn: () => false,
  triggers: [
    trigger(clusterRoles, (_change, view) =>
      view.lookup(clusterRoles, aggregating, "").map(({ metadata }) => metadata.name),
    ),
  ],
  decide(role, { view }) {
    const selectors = role.aggregationRule?.clusterRoleSelectors;
    if (!selectors) return {};
    const all = selectors
      .flatMap((selector) =>
        view.select(clusterRoles, undefined, selector).sort((a, b) => compareText(a.metadata.name, b.metadata.name)),
      )
      .flatMap((each) => (each === role ? [] : (each.rules ?? [])));
    const rules = [...new Map(all.map((rule) => [JSON.stringify(rule), rule])).values()];
    if (deepEqual(rules, role.rules ?? [])) return {};
    // The uid keeps the apply from bringing back a role that has been deleted.
    const {
      apiVersion,
      kind,
      metadata: { name, uid },
    } = role;
    const body = { apiVersion, kind, metadata: { name, uid }, rules };
    return {
      reason: `the roles that it aggregates have ${counted(rules.length, "rule")}`,
      steps: [patch(clusterRoles, role, { type: "apply", body })],
    };
  },
});
