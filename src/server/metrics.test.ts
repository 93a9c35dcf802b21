import { expect, test } from "vitest";
import { workload } from "../../test/support/cluster.ts";
import { scratchFolder } from "../../test/support/folders.ts";
import { startServed } from "../../test/support/served.ts";

const deployments = "/apis/apps/v1/namespaces/default/deployments";

test("/metrics counts requests, watchers, passes and objects under upstream's names", async () => {
  const { call, open } = await startServed({ dataFolder: scratchFolder() });
  const figure = async (series) => {
    const line = (await call("GET", "/metrics")).text.split("\n").find((each) => each.startsWith(`${series} `));
    return Number(line?.slice(series.length));
  };
  const labels = (scope, verb, dryRun = 'dry_run="",') =>
    `component="apiserver",${dryRun}group="apps",resource="deployments",scope="${scope}",subresource="",verb="${verb}",version="v1"`;
  const watch = await open("GET", `${deployments}?watch=1`);
  for (const _ of [1, 2, 3]) await call("POST", deployments, { body: workload("Deployment", "web", { replicas: 2 }) });

  expect(await figure(`apiserver_request_total{code="201",${labels("resource", "POST")}}`)).toBe(1);
  expect(await figure(`apiserver_request_total{code="409",${labels("resource", "POST")}}`)).toBe(2);
  expect(await figure(`apiserver_request_duration_seconds_bucket{${labels("resource", "POST")},le="+Inf"}`)).toBe(3);
  const headers = { "content-type": "application/apply-patch+yaml" };
  await call("PATCH", `${deployments}/new?fieldManager=me&dryRun=All`, {
    headers,
    body: workload("Deployment", "new"),
  });
  expect(await figure(`apiserver_request_total{code="201",${labels("resource", "APPLY", 'dry_run="All",')}}`)).toBe(1);
  await expect.poll(() => figure('apiserver_storage_objects{resource="pods"}'), { timeout: 30_000 }).toBe(2);
  await expect.poll(() => figure('workqueue_depth{name="deployment"}'), { timeout: 30_000 }).toBe(0);
  expect(await figure('workqueue_work_duration_seconds_count{name="deployment"}')).toBeGreaterThan(0);
  expect(await figure('apiserver_storage_size_bytes{storage_cluster_id="etcd-0"}')).toBeGreaterThan(100_000);

  const watchers = () => figure(`apiserver_longrunning_requests{${labels("namespace", "WATCH", "")}}`);
  expect(await watchers()).toBe(1);
  watch.destroy();
  await expect.poll(watchers, { timeout: 30_000 }).toBe(0);
  expect((await call("GET", "/metrics", { headers: { "impersonate-user": "someone" } })).code).toBe(403);
});
