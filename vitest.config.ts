import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // No module keeps state between tests, so each worker loads the source only once.
    isolate: false,
    setupFiles: ["test/support/freeze-stored-objects.ts"],
    testTimeout: 60_000,
    projects: [
      {
        extends: true,
        test: { name: "node", include: ["src/**/*.test.ts", "test/*.test.ts", "test/simulation/*.test.ts"] },
      },
      {
        extends: true,
        test: { name: "compat", include: ["test/compat/**/*.test.ts"], fileParallelism: false, maxConcurrency: 2 },
      },
      { extends: true, test: { name: "dashboard", include: ["test/dashboard/*.test.ts"], testTimeout: 120_000 } },
      { extends: true, test: { name: "package", include: ["test/package/*.test.ts"], testTimeout: 120_000 } },
      { extends: true, test: { name: "frameworks", include: ["test/frameworks/*.test.ts"], testTimeout: 600_000 } },
      {
        extends: true,
        test: { name: "containers", include: ["test/containers/*.test.ts"], testTimeout: 150_000, maxConcurrency: 4 },
      },
      {
        extends: true,
        test: { name: "machines", include: ["test/machines/*.test.ts"], testTimeout: 300_000, hookTimeout: 150_000 },
      },
    ],
  },
});
