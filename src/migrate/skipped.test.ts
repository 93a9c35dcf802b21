import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { migratedFolder, oldDeployment } from "../../test/support/migration.ts";
import { summaryLines } from "./formats.ts";

const cronJob = "apiVersion: batch/v1beta1\nkind: CronJob\n";
const files = {
  ".gitignore": "out/\n",
  "out/web.yaml": oldDeployment(),
  "charts/db-1.0.0.tgz": gzipSync(cronJob),
  "deploy.sh": `kubectl apply -f - <<END\n${cronJob}END\n`,
  "main.tf": 'manifest = {\n  "kind" = "CronJob"\n  "apiVersion" = "batch/v1beta1"\n}\n',
  "play.yml": "- k8s:\n    definition:\n      apiVersion: batch/v1beta1\n      kind: CronJob\n",
  "current.jsonnet": "{ apiVersion: 'batch/v1', kind: 'CronJob' }\n// apiVersion: 'batch/v1beta1'\n",
  "custom.yaml": "apiVersion: example.com/v1beta1\nkind: CronJob\nmetadata: {name: a}\n",
};

test("the files that are not migrated are named, if they hold what the release has removed", async () => {
  expect((await migratedFolder(files)).findings).toEqual([
    "play.yml:3 warning skipped",
    "charts/db-1.0.0.tgz warning skipped",
    "deploy.sh:2 warning skipped",
    "main.tf:3 warning skipped",
    "out/web.yaml:1 warning skipped",
  ]);
  expect((await migratedFolder(files, { target: 20 })).findings).toEqual(["out/web.yaml:1 warning skipped"]);
});

test("a custom object is not counted as current", async () => {
  expect(summaryLines((await migratedFolder(files)).results, false).slice(0, 2)).toEqual([
    "0 objects to migrate in 0 of 2 files, 0 already current, 0 reported.",
    expect.stringContaining("Not checked: 1 custom object"),
  ]);
});
