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

test("every edit of a long value is shown, and a Secret's value in it is hidden", async () => {
  const lines = Array.from({ length: 40 }, (_, index) => `route_${index} = backend-${index}`);
  const objects = (first, last) => [
    secret("db", { stringData: { password: "swordfish" } }),
    configMap("proxy", { data: { file: [first, ...lines, last].join("\n") } }),
    workload("Deployment", "web", running("app:1", { args: [first, ...lines, last] })),
  ];
  const plan = await planOf(objects("workers = 4", "key = none"), objects("workers = 8", "key = swordfish"));
  for (const output of [asText(plan, false), asMarkdown(plan), asJson(plan)]) {
    expect(output.match(/\+(- )?(workers = 8|key = \(hidden\))/g)).toHaveLength(4);
    expect(output).not.toMatch(/swordfish|route_20 /);
  }
});

test("markdown fits a comment whatever the change, and begins with the verdict and the worst finding", async () => {
  const text = (word) => Array.from({ length: 300 }, (_, index) => `${word} ${index} ünïcödé`).join("\n");
  const objects = (word) =>
    Array.from({ length: 140 }, (_, index) => configMap(`c${index}`, { data: { a: text(word) } }));
  const plan = await planOf(objects("old"), [...objects("new"), customObject("Boat", "b"), configMap("Bad")]);
  const markdown = asMarkdown(plan);
  expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(65_536);
  expect(markdown).toMatch(/^## The change has errors\n\n.*\n\n- \*\*error\*\* `invalid` in `ConfigMap default\/Bad`/);
  expect(markdown).toMatch(/… and \d+ more/);
  expect(markdown.match(/<details>/g)).toHaveLength(markdown.match(/<\/details>/g).length);
});

test("unchanged objects are counted, and a repeated note is told once", async () => {
  const boats = ["a", "b", "c", "d", "e"].map((name) => customObject("Boat", name));
  const plan = await planOf([configMap("same")], [configMap("same"), ...boats]);
  for (const output of [asText(plan, false), asMarkdown(plan)]) {
    expect(output).toContain("5 to create, 1 unchanged");
    expect(output).not.toContain("default/same");
    expect(output.match(/Not simulated/g)).toHaveLength(1);
  }
});
