// Runs the steps of the GitHub Action as a runner would, with a stand-in for `gh`.
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { workload } from "./support/cluster.ts";
import { scratchFolder } from "./support/folders.ts";
import { start } from "./support/processes.ts";
import { repositoryWith, writeFiles } from "./support/repository.ts";

test("the plan step writes the summary and its outputs, and fails with the plan", async () => {
  const { top } = repositoryWith({ "my apps/web.yaml": workload("Deployment", "web") });
  writeFiles(top, { "my apps/web.yaml": workload("Deployment", "web", { image: "app:does-not-exist" }) });
  const runner = scratchFolder();
  const env = {
    GITHUB_ACTION_PATH: resolve("."),
    GITHUB_OUTPUT: join(runner, "output"),
    GITHUB_STEP_SUMMARY: join(runner, "summary"),
    RUNNER_TEMP: runner,
    PLAN_PATHS: "my apps\n",
    PLAN_BASE: "HEAD",
    PLAN_ARGUMENTS: "--namespace=shop\n--prune",
    PLAN_FAIL_ON: "error",
  };
  expect((await start(resolve("action/plan"), [], { cwd: top, env }).ended).code).toBe(1);
  const [, report, sarif] = /^report=(.*)\nsarif=(.*)\n$/.exec(readFileSync(env.GITHUB_OUTPUT, "utf8"));
  expect(readFileSync(report, "utf8")).toContain("`stuck-rollout` in `Deployment shop/web`");
  expect(readFileSync(env.GITHUB_STEP_SUMMARY, "utf8")).toBe(readFileSync(report, "utf8"));
  expect(JSON.parse(readFileSync(sarif, "utf8")).runs[0].results).toMatchObject([{ ruleId: "stuck-rollout" }]);
});

test.for([
  ["", "POST repos/team/site/issues/7/comments"],
  ["42", "PATCH repos/team/site/issues/comments/42"],
])("with the earlier comment %j, the comment step sends %s", async ([EARLIER, request]) => {
  const runner = scratchFolder();
  writeFiles(runner, {
    "plan.md": "The report\n",
    gh: '#!/bin/sh\n[ "$2" = --paginate ] && echo "$EARLIER" || echo "$*"\n',
  });
  chmodSync(join(runner, "gh"), 0o755);
  const PLAN_REPORT = join(runner, "plan.md");
  const PATH = runner + delimiter + process.env.PATH;
  const env = {
    PATH,
    EARLIER,
    PLAN_REPORT,
    PLAN_PULL_REQUEST: "7",
    GITHUB_JOB: "plan",
    GITHUB_REPOSITORY: "team/site",
  };
  const { stdout } = await start(resolve("action/comment"), [], { env }).ended;
  expect(stdout).toBe(`api --silent --method ${request} --field body=@${PLAN_REPORT}.comment\n`);
  expect(readFileSync(`${PLAN_REPORT}.comment`, "utf8")).toBe("<!-- wherry plan: plan -->\nThe report\n");
});
