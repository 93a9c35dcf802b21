// Measures the processor time that one pod costs in the codecs and in field tracking.
// Usage: npx rolldown bench/codecs-and-ownership.ts -p node | node --input-type=module

import type { Pod } from "../src/model/generated/types.ts";
import { withMetadata } from "../src/model/meta/object.ts";
import { canonicalize } from "../src/model/schema/canonical.ts";
import { structSchema } from "../src/model/schema/schema.ts";
import { trackUpdate } from "../src/patch/ownership/index.ts";
import { parseJson } from "../src/wire/json.ts";
import { decodeProtobuf, encodeProtobuf } from "../src/wire/protobuf.ts";

const RUNS = 50_000;
const schema = structSchema("Pod");
const time = "2030-01-01T00:00:00Z";
const creator = { schema, manager: "controller", apiVersion: "v1", time, ignored: [["status"]] };
const kubelet = { ...creator, manager: "kubelet", subresource: "status", ignored: [["spec"]] };
const laterKubelet = { ...kubelet, time: "2030-01-01T00:00:01Z" };

const container = { name: "web", image: "web:1", ports: [{ containerPort: 80 }], env: [{ name: "A", value: "1" }] };
const fromTemplate = canonicalize<Pod>(
  {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "web", labels: { app: "web" } },
    spec: { containers: [container] },
  },
  schema,
);
const withStatus = (pod: Pod, ready: string): Pod => {
  const conditions = ["PodScheduled", "Initialized", "ContainersReady", "Ready"].map((type) => {
    return { type, status: type.endsWith("Ready") ? ready : "True", lastTransitionTime: time };
  });
  const status = { phase: "Running", conditions, podIP: "10.0.0.1", podIPs: [{ ip: "10.0.0.1" }] };
  return canonicalize({ ...pod, status }, schema, { previous: pod });
};
const created = withMetadata(fromTemplate, { managedFields: trackUpdate(undefined, fromTemplate, creator) });
const started = withStatus(created, "False");
const running = withMetadata(started, { managedFields: trackUpdate(created, started, kubelet) });
const ready = withStatus(running, "True");
const json = JSON.stringify(ready);
const protobuf = encodeProtobuf(ready, schema);
const unsharedStatuses = Array.from({ length: RUNS }, () => withStatus(created, "False"));

const cases: Record<string, (run: number) => unknown> = {
  "track a create": () => trackUpdate(undefined, { ...fromTemplate, spec: { ...fromTemplate.spec } }, creator),
  "track the first status": (run) => trackUpdate(created, unsharedStatuses[run] ?? started, kubelet),
  "track a later status": () => trackUpdate(running, ready, laterKubelet),
  "JSON.stringify": () => JSON.stringify(ready),
  encodeProtobuf: () => encodeProtobuf(ready, schema),
  "JSON.parse": () => JSON.parse(json),
  "parseJson, strict": () => parseJson(json, () => {}),
  decodeProtobuf: () => decodeProtobuf(protobuf, () => schema),
};

console.log(`A pod of ${json.length} bytes. Microseconds of CPU for each operation:`);
for (const [name, operation] of Object.entries(cases)) {
  const before = process.cpuUsage();
  for (let run = 0; run < RUNS; run++) operation(run);
  const { user, system } = process.cpuUsage(before);
  console.log(`${((user + system) / RUNS).toFixed(1).padStart(7)}  ${name}`);
}
