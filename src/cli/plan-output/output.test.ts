import { expect, test } from "vitest";
import { workload } from "../../../test/support/cluster.ts";
import { configMap, customObject, planOf, rolling, running, secret } from "../../../test/support/plan.ts";
import { asJson } from "./json.ts";
import { asMarkdown } from "./markdown.ts";
import { asText } from "./text.ts";

test("the text shows the field, the timeline and the assumptions", async () => {
  const probe = { readinessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 10 } };
  const web = (image) => [
    workload("Deployment", "web", { replicas: 2, strategy: rolling(1, 0), ...running(image, probe) }),
  ];
  const text = asText(await planOf(web("app:1"), web("app:2")), false);
  expect(text.replace(/web-\w+/, "web-HASH")).toContain(
    [
      "~ Deployment default/web update",
      '    spec.template.spec.containers[0].image: "app:1" → "app:2"',
      "    Complete in 20s: 2 pods created, 2 deleted; at least 2 available, at most 3 at once.",
      "    Caused by spec.template.spec.containers[0].image. New: ReplicaSet web-HASH.",
      "                 before  0s  10s  20s",
      "      old             2   2    1    0",
      "      new             0   1    2    2",
      "      available       2   2    2    2",
    ].join("\n"),
  );
  expect(text).toMatch(/3 nodes, each with room for 32 CPUs.*\n.*Images are healthy/);
});

test.for(["client", "server", "helm"])("no format shows a Secret's value in %s mode", async (mode) => {
  const objects = (value, later) => [
    secret(
      "plain",
      { stringData: { a: value, short: value.slice(-4) } },
      { annotations: { copy: btoa(`{${value}}`) } },
    ),
    secret("frozen", { immutable: true, data: { a: btoa(value) } }),
    secret("misspelt", { [later ? "stringdata" : "stringData"]: { a: value } }),
    secret("unencoded", later ? { data: { a: `${value}!` } } : {}),
    secret(
      "registry",
      later ? { type: "kubernetes.io/dockerconfigjson", stringData: { ".dockerconfigjson": value } } : {},
    ),
    configMap("copied", { data: { url: `db://user:${value}@host` } }),
  ];
  const values = ["hunter-QQQQ", "swordfish-ZZZZ"];
  const plan = await planOf(objects(values[0], false), objects(values[1], true), { mode });
  expect(plan.objects.map(({ action }) => action)).toEqual([
    "update",
    "rejected",
    "rejected",
    "rejected",
    "rejected",
    "update",
  ]);
  const everything = [asText(plan, false), asMarkdown(plan), asJson(plan), JSON.stringify(plan)].join();
  expect(everything).toContain("data.a: (hidden) → (hidden)");
  for (const value of values.flatMap((each) => [each, each.slice(-4), `{${each}}`]))
    for (const spelling of [value, btoa(value)]) expect(everything).not.toContain(spelling);
});

test("names and values stay text", async () => {
  const hostile = "x`|<img src=x>[a](http://e.example) @team #12 **b**\n# c\x1b[2J";
  const plan = await planOf(
    [configMap("a", { data: { a: "1" } })],
    [configMap("a", { data: { a: hostile } }), configMap(hostile)],
  );
  for (const output of [asText(plan, false), asMarkdown(plan), asJson(plan)]) {
    expect(output).not.toContain("\x1b");
    expect(output).not.toMatch(/^# c/m);
  }
  const markdown = asMarkdown(plan);
  expect(markdown).toContain("x&#96;&#124;&#60;img src=x&#62;");
  const outsideCode = markdown
    .replace(/^(`{3,})diff\n.*?\n\1$|<\/?(details|summary)>/gms, "")
    .replace(/<code>[^<`|*[\]]*<\/code>|`[^`|\n]*`/g, "");
  expect(outsideCode).not.toMatch(/[`<@]|\]\(|http|#12|\*\*b/);
});

test("every format tells a custom kind from the built-in kind of the same name", async () => {
  const plan = await planOf(
    [],
    [workload("Deployment", "web"), customObject("Deployment", "web"), customObject("Boat", "b")],
  );
  for (const output of [asText(plan, false), asMarkdown(plan)])
    for (const title of ["Deployment default/web", "Deployment.example.com default/web", "Boat default/b"])
      expect(output).toContain(title);
  expect(JSON.parse(asJson(plan)).objects.map(({ group }) => group)).toEqual([undefined, "example.com", undefined]);
});
