import type { APIService, APIServiceCondition } from "../generated/types.ts";

export const locallyAvailable: APIServiceCondition = {
  type: "Available",
  status: "True",
  reason: "Local",
  message: "Local APIServices are always available",
};

/** `skipped` is a ready simulated pod with no route. It would answer in a real cluster, so its API counts as absent. */
export type ApiBackend = "local" | "routed" | "skipped" | "unreachable";

/** The reason why a skipped APIService is not available. */
export const NOT_ROUTED = "ServiceNotRouted";

export const failsDiscovery = ({ status }: APIService): boolean =>
  Boolean(
    status.conditions?.some(
      (each) => each.type === "Available" && each.status === "False" && each.reason !== NOT_ROUTED,
    ),
  );
