// test/requests/size.ts compares the limit itself with upstream's.
import { expect, test } from "vitest";
import { pod, startCluster } from "../../../test/support/cluster.ts";
import { pods, podTemplates } from "../../model/generated/resources.ts";
import { allSchemas, structSchema } from "../../model/schema/schema.ts";
import { mayBeTooLarge, REQUEST_BYTES_MAX } from "../../store/upstream-size.ts";
import { encodeProtobuf } from "../../wire/protobuf.ts";

const specWith = (text) => ({ containers: [{ name: "main", image: "app:1", args: [text] }] });
const metadata = { name: "large", namespace: "default" };

test("the refusal names the object", async () => {
  const { client } = await startCluster();
  const warnings = [];
  const large = { metadata, template: { spec: specWith("x".repeat(1_600_000)) } };
  await expect(client.create(podTemplates, large, { onWarning: (text) => warnings.push(text) })).rejects.toMatchObject({
    message: "etcdserver: request is too large",
    details: { kind: "podtemplates", name: "large" },
  });
  expect(warnings).toEqual([expect.stringMatching(/^hint: PodTemplate default\/large takes 1600\d+ bytes.* 1572864$/)]);
});

test("an object that is stored above the limit cannot grow, but can shrink and be deleted", async () => {
  const cluster = await startCluster();
  await cluster.apply(pod("large", {}, { finalizers: ["example.com/hold"], labels: { a: "b" } }));
  const small = await cluster.get(pods, "large");
  const containers = [{ ...small.spec.containers[0], args: ["x".repeat(2_000_000)] }];
  await cluster.storage.put(pods, { ...small, spec: { ...small.spec, containers } }, small, {
    user: { username: "earlier" },
  });

  await cluster.patch(pods, "large", { metadata: { labels: null } });
  const annotations = { a: "x".repeat(10_000) };
  await expect(cluster.patch(pods, "large", { metadata: { annotations } })).rejects.toThrow("too large");
  await cluster.delete(pods, "large");
  await cluster.advance("1m");
  expect((await cluster.get(pods, "large")).status.phase).toBe("Succeeded");
  await cluster.patch(pods, "large", { metadata: { finalizers: null } });
  expect(await cluster.list(pods)).toEqual([]);
});

test("the quick estimate is never below the size of a list of empty structs", () => {
  const emptyBytes = (name) => encodeProtobuf({}, structSchema(name)).length;
  const largest = Math.max(...allSchemas.names().map(emptyBytes));
  const items = Array.from({ length: Math.ceil(REQUEST_BYTES_MAX / largest) }, () => ({}));
  expect(mayBeTooLarge({ metadata, items })).toBe(true);
  expect(mayBeTooLarge(pod("small"))).toBe(false);
});
