// Derives `src/model/generated/` from a running reference cluster and its binary.
// Usage: test/reference/cluster up DIR, then KUBECONFIG=DIR/kubeconfig npm run generate
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { defaultObjectPaths, writeDefaultObjects } from "./default-objects.ts";
import { readGoStructs } from "./go-types.ts";
import { type Definition, describeStructs } from "./structs.ts";
import { type DiscoveredGroup, writeResources, writeTypes } from "./typescript.ts";

const run = (command: string, ...args: string[]) =>
  execFileSync(command, args, { encoding: "utf8", maxBuffer: 2 ** 26 }).trim();
const tools = run("test/reference/cluster", "install");
const { clusters, users } = JSON.parse(run(`${tools}/kubectl`, "config", "view", "--raw", "--minify", "-o", "json"));

function get<T>(path: string, accept = "application/json"): T {
  const headers = ["-H", `Authorization: Bearer ${users[0].user.token}`, "-H", `Accept: ${accept}`];
  return JSON.parse(run("curl", "-fsSk", ...headers, clusters[0].cluster.server + path));
}

// Unlike version 2, OpenAPI v3 has the enums and defaults.
const definitions: Record<string, Definition> = {};
for (const path of Object.keys(get<{ paths: object }>("/openapi/v3").paths)) {
  Object.assign(definitions, get<{ components: { schemas?: object } }>(`/openapi/v3/${path}`).components.schemas);
}
const structs = describeStructs(readGoStructs(`${tools}/kube-apiserver`), definitions);

const aggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const groups = ["/api", "/apis"].flatMap((path) => get<{ items: DiscoveredGroup[] }>(path, aggregated).items);

const lines = Object.entries(structs).map(([name, facts]) => `${JSON.stringify(name)}:${JSON.stringify(facts)}`);
writeFileSync("src/model/generated/schemas.json", `{\n${lines.join(",\n")}\n}\n`);
writeFileSync("src/model/generated/types.ts", writeTypes(structs));
writeFileSync("src/model/generated/resources.ts", writeResources(groups, structs));
writeFileSync(
  "src/model/generated/default-objects.json",
  writeDefaultObjects(defaultObjectPaths.map((path) => get(path))),
);
console.log(`${lines.length} structs`);
