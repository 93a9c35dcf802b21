import type { APIServiceCondition } from "../generated/types.ts";

export const locallyAvailable: APIServiceCondition = {
  type: "Available",
  status: "True",
  reason: "Local",
  message: "Local APIServices are always available",
};
