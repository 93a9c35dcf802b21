// A route that loses its Gateway, or the listener that it names. Both are read from their manifests.

import { groupOf } from "../../workloads/group-kind.ts";
import { manifestIdOf, nameOf, namespaceOf, type RootManifest } from "../deployers/root.ts";
import { listAt, textAt } from "../fields.ts";
import { type OutageCheck, subjectOfResult } from "./outage.ts";
import { isRoute } from "./references.ts";

const isGateway = ({ object }: RootManifest) =>
  object.kind === "Gateway" && groupOf(object) === "gateway.networking.k8s.io";

export const detachedRoutes: OutageCheck = ({ results, written }, causes) => {
  const earlier = new Map(written.filter(isGateway).map((manifest) => [manifestIdOf(manifest), manifest]));
  const gateways = results.filter(({ desired }) => earlier.has(manifestIdOf(desired.manifest)));
  const routes = results.filter(({ desired, action }) => isRoute(desired.manifest.object) && action !== "delete");
  return routes.flatMap((route) =>
    listAt(route.desired.manifest.object, "spec", "parentRefs").flatMap((parent, index) => {
      const gateway = gateways.find(
        ({ desired: { manifest } }) =>
          (textAt(parent, "kind") ?? "Gateway") === "Gateway" &&
          nameOf(manifest) === textAt(parent, "name") &&
          namespaceOf(manifest) === (textAt(parent, "namespace") ?? route.desired.namespace),
      );
      if (!gateway) return [];
      const { manifest, name } = gateway.desired;
      const section = textAt(parent, "sectionName");
      const hasSection = (each: RootManifest | undefined) =>
        listAt(each?.object, "spec", "listeners").some((listener) => textAt(listener, "name") === section);
      const isDeleted = gateway.action === "delete";
      if (!isDeleted && (hasSection(manifest) || !hasSection(earlier.get(manifestIdOf(manifest))))) return [];
      return causes.outage({
        code: "broken-reference",
        subject: subjectOfResult(route),
        path: ["spec", "parentRefs", index],
        suspects: [gateway],
        message: `It names Gateway ${name}, which ${isDeleted ? "does not exist" : `has no listener ${section}`}.`,
        remedy: "Change the reference together with its target.",
      });
    }),
  );
};
