import fc from "fast-check";
import { expect, test } from "vitest";
import { pods } from "../generated/resources.ts";
import { QuotaUsage } from "../kinds/quota.ts";
import { Summaries } from "./summaries.ts";

const quota = { spec: { scopes: ["NotTerminating"] } };

const podOf = (name, millis, activeDeadlineSeconds) => ({
  metadata: { namespace: "default", name },
  spec: { activeDeadlineSeconds, containers: [{ resources: { requests: { cpu: `${millis}m` } } }] },
  status: {},
});

test("a quota's running total equals a count of the pods, whenever it is first asked for", () => {
  const step = fc.record({
    name: fc.constantFrom("a", "b", "c"),
    millis: fc.constantFrom(undefined, 100, 150),
    deadline: fc.constantFrom(undefined, 60),
    isAsked: fc.boolean(),
  });
  const property = fc.property(fc.array(step, { maxLength: 30 }), (steps) => {
    const summaries = new Summaries();
    const stored = new Map();
    for (const { name, millis, deadline, isAsked } of steps) {
      const [previous, next] = [stored.get(name), millis && podOf(name, millis, deadline)];
      if (next) stored.set(name, next);
      else stored.delete(name);
      summaries.onChange(previous, next);
      if (!isAsked) continue;
      const counted = [...stored.values()].filter(({ spec }) => !spec.activeDeadlineSeconds);
      const sum = counted.reduce(
        (sum, { spec }) => sum + Number.parseInt(spec.containers[0].resources.requests.cpu, 10),
        0,
      );
      const usage = summaries.of(QuotaUsage, pods, "default", () => stored.values());
      expect(usage.total(quota, ["pods", "cpu"])).toEqual({ pods: `${counted.length}`, cpu: sum ? `${sum}m` : "0" });
    }
  });
  fc.assert(property, { seed: 1 });
});
