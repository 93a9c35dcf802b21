import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/folders.ts";
import { freePorts, referenceFlags, referenceScript, testedRelease } from "../support/reference.ts";
import { startServed } from "../support/served.ts";

const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

/** Descriptions are prose, and ours come from the client library. Only a described reference is wrapped in `allOf`. */
function withoutProse(schemas) {
  const plain = (key, value) => {
    if (key === "description" && typeof value === "string") return undefined;
    const { allOf, ...rest } = value?.allOf?.[0]?.$ref ? value : {};
    return allOf ? { ...rest, ...allOf[0] } : value;
  };
  return JSON.parse(JSON.stringify(schemas, plain));
}

test("discovery and the OpenAPI schemas are the reference's", { timeout: 180_000 }, async () => {
  const folder = join(scratchFolder(), "reference");
  const port = await freePorts();
  onTestFinished(() => void execFileSync(referenceScript, ["down", folder]));
  execFileSync(referenceScript, ["up", folder, ...referenceFlags, "--api-only", "--port", `${port}`]);
  const { call } = await startServed({ addons: false, releaseChoice: testedRelease });
  const both = async (path, accept = "application/json") => {
    const headers = ["-H", "Authorization: Bearer reference-admin", "-H", `Accept: ${accept}`];
    const theirs = execFileSync("curl", ["-fsSk", ...headers, `https://127.0.0.1:${port}${path}`], {
      maxBuffer: 2 ** 26,
    });
    return [(await call("GET", path, { headers: { accept } })).body, JSON.parse(theirs.toString())];
  };
  const expectSame = ([ours, theirs], what) => expect.soft(ours, what).toEqual(theirs);

  for (const path of ["/api", "/apis"]) expectSame(await both(path, AGGREGATED), path);
  const groups = await both("/apis");
  expectSame(groups, "/apis");
  const versionPaths = groups[1].groups.flatMap(({ versions }) =>
    versions.map(({ groupVersion }) => `/apis/${groupVersion}`),
  );
  for (const path of ["/api/v1", ...versionPaths]) {
    // The hash names the version in which a kind is stored, and upstream still stores a few in a beta.
    expectSame(
      (await both(path)).map(({ resources, ...rest }) => ({
        ...rest,
        resources: resources.map((each) => ({ ...each, storageVersionHash: each.storageVersionHash?.length })),
      })),
      path,
    );
    const [ours, theirs] = (await both(`/openapi/v3${path}`)).map(({ components }) => withoutProse(components.schemas));
    // Upstream also describes paths that we do not publish, and has DeleteOptions claim kinds in groups that are off.
    const { "io.k8s.apimachinery.pkg.apis.meta.v1.DeleteOptions": _, ...published } = ours;
    expectSame(
      [published, Object.fromEntries(Object.keys(published).map((id) => [id, theirs[id]]))],
      `schemas of ${path}`,
    );
  }
});
