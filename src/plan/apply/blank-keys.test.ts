import { describe, expect, test } from "vitest";
import { workload } from "../../../test/support/cluster.ts";
import { configMap, planOf, problemsOf, running, secret } from "../../../test/support/plan.ts";

const kinds = [
  ["Secret", secret, "secretKeyRef"],
  ["ConfigMap", configMap, "configMapKeyRef"],
];

describe.each(kinds)("a key of a %s that has no value", (_, config, reference) => {
  const holding = (value) => config("auth", { data: { TOKEN: value } });
  const env = [{ name: "TOKEN", valueFrom: { [reference]: { name: "auth", key: "TOKEN" } } }];
  const reader = workload("Deployment", "web", { replicas: 2, ...running("app:1", { env }) });

  test.each(["client", "server", "helm"])("is no change against itself in %s mode", async (mode) => {
    const plan = await planOf([holding(null), reader], [holding(null), reader], { mode });
    expect([plan.of("auth").action, problemsOf(plan)]).toEqual(["unchanged", []]);
  });

  // Asked of a 1.34 API server: `helm install` and server-side apply store an empty value, and client-side apply none.
  test.each([
    ["client", "stuck"],
    ["server", "complete"],
    ["helm", "complete"],
  ])("is created in %s mode so that a new reader's rollout is %s", async (mode, outcome) => {
    const plan = await planOf([], [holding(null), reader], { mode });
    expect(plan.of("web").rollout.outcome).toBe(outcome);
  });

  test.each(["client", "helm"])("is deleted in %s mode if the change takes its value away", async (mode) => {
    const plan = await planOf([holding("YQ=="), reader], [holding(null), reader], { mode });
    expect(problemsOf(plan)).toContain("error cannot-replace web");
  });

  test("is deleted by Helm when it leaves the manifest", async () => {
    const plan = await planOf([holding(null), reader], [config("auth"), reader], { mode: "helm" });
    expect(problemsOf(plan)).toContain("error cannot-replace web");
  });
});
