// Starts one release's own API server, and notes what it serves.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { GateFacts } from "../../src/model/release/feature-gates.ts";
import { freePorts, referenceScript, toolsFolder } from "../../test/support/reference.ts";
import { defaultObjectPaths, type List } from "./default-objects.ts";
import { type GoType, readGoStructs } from "./go-types.ts";
import type { DiscoveredGroup } from "./resources.ts";
import type { Definition } from "./structs.ts";

export interface Survey {
  readonly gitVersion: string;
  readonly goStructs: ReadonlyMap<string, GoType>;
  readonly definitions: Readonly<Record<string, Definition>>;
  readonly groups: readonly DiscoveredGroup[];
  /** The groups with every alpha and beta version switched on. */
  readonly allGroups: readonly DiscoveredGroup[];
  readonly gates: Readonly<Record<string, GateFacts>>;
  readonly defaultObjects: readonly List[];
}

type Get = (path: string, accept?: string) => string;

export const run = (command: string, ...args: string[]) =>
  execFileSync(command, args, { encoding: "utf8", maxBuffer: 2 ** 26 }).trim();

async function withServer<T>(release: string, flags: readonly string[], ask: (get: Get) => T): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "survey-"));
  const port = await freePorts();
  const get: Get = (path, accept = "application/json") => {
    const headers = ["-H", "Authorization: Bearer reference-admin", "-H", `Accept: ${accept}`];
    return run("curl", "-fsSk", ...headers, `https://127.0.0.1:${port}${path}`);
  };
  try {
    run(referenceScript, "up", join(folder, "cluster"), "--version", release, "--port", `${port}`, ...flags);
    return ask(get);
  } finally {
    run(referenceScript, "down", join(folder, "cluster"));
    rmSync(folder, { recursive: true });
  }
}

function discover(get: Get): DiscoveredGroup[] {
  const aggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
  return ["/api", "/apis"].flatMap((path) => JSON.parse(get(path, aggregated)).items);
}

/** Unlike version 2, OpenAPI v3 has the enums and defaults. */
function readDefinitions(get: Get): Record<string, Definition> {
  const paths = Object.keys(JSON.parse(get("/openapi/v3")).paths);
  return Object.assign({}, ...paths.map((path) => JSON.parse(get(`/openapi/v3/${path}`)).components.schemas));
}

/** The metrics list every gate. The usage text lists only those that are not locked to their default. */
function readGates(get: Get, usage: string): Record<string, GateFacts> {
  const lines = get("/metrics", "text/plain").matchAll(/^kubernetes_feature_enabled\{name="(\w+)".*\} (\d)$/gm);
  return Object.fromEntries(
    [...lines].map(([, name, value]) => [
      name,
      { isOn: value === "1", isLocked: !usage.includes(`:${name}=true|false`) || undefined },
    ]),
  );
}

/** A controller fills in the role `view`, then `edit` from that, and last `admin`. */
function readDefaultObjects(get: Get): List[] {
  const rulesOf = (role: string): unknown[] =>
    JSON.parse(get(`/apis/rbac.authorization.k8s.io/v1/clusterroles/${role}`)).rules ?? [];
  const [viewRule] = rulesOf("system:aggregate-to-view");
  while (!rulesOf("admin").some((rule) => isDeepStrictEqual(rule, viewRule))) run("sleep", "1");
  return defaultObjectPaths.map((path) => JSON.parse(get(path)));
}

export async function survey(release: string): Promise<Survey> {
  const program = join(toolsFolder(release), "kube-apiserver");
  const byDefault = await withServer(release, ["--nodes", "0"], (get) => ({
    gitVersion: JSON.parse(get("/version")).gitVersion,
    definitions: readDefinitions(get),
    groups: discover(get),
    gates: readGates(get, run(program, "--help")),
    defaultObjects: readDefaultObjects(get),
  }));
  const everything = [
    "--api-only",
    "--runtime-config",
    "api/all=true",
    "--feature-gates",
    "AllAlpha=true,AllBeta=true",
  ];
  return {
    ...byDefault,
    goStructs: readGoStructs(program),
    allGroups: await withServer(release, everything, discover),
  };
}
