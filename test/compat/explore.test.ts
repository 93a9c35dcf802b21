// The part of `wherry explore` that needs kubectl.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { manifestsIn } from "../../src/explore/inputs.ts";
import { scratchFolder } from "../support/folders.ts";
import { withTools } from "../support/reference.ts";

beforeAll(() => vi.stubEnv("PATH", withTools().env.PATH), 300_000);
afterAll(() => vi.unstubAllEnvs());

const definition =
  "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: stores.example.com}\n";

test.for(["", "kustomization.yaml"])("renders Kubebuilder's config/crd/%s", async (name) => {
  const folder = scratchFolder();
  for (const each of ["bases", "patches"]) mkdirSync(join(folder, each));
  const files = {
    "kustomization.yaml":
      "resources: [bases/stores.yaml]\npatches: [{path: patches/used.yaml}]\nconfigurations: [kustomizeconfig.yaml]",
    "kustomizeconfig.yaml": "varReference: [{path: metadata/annotations}]",
    "bases/stores.yaml": `${definition}spec: {group: example.com}`,
    "patches/used.yaml": `${definition}spec: {scope: Cluster}`,
    "patches/unused.yaml": `${definition}spec: {conversion: {strategy: Webhook}}`,
  };
  for (const [path, text] of Object.entries(files)) writeFileSync(join(folder, path), text);
  const manifests = await manifestsIn([join(folder, name)]);
  expect(manifests.map(({ object }) => object.spec)).toEqual([{ group: "example.com", scope: "Cluster" }]);
});
