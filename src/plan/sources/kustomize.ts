import { realpath, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { type Manifest, parseManifests } from "../../manifests/index.ts";
import { isEmptyObject, isJsonObject, without } from "../../model/values/json.ts";
import { annotationsOf } from "../../patch/last-applied.ts";
import { parseYaml } from "../../wire/yaml.ts";
import { withOrigin } from "./origins.ts";
import { inTemporaryFolder, outputOf } from "./programs.ts";

const ORIGIN = "config.kubernetes.io/origin";

function withoutOrigin({ object }: Manifest): Manifest["object"] {
  const metadata = without(isJsonObject(object.metadata) ? object.metadata : {}, "annotations");
  const annotations = without(annotationsOf(object), ORIGIN);
  return { ...object, metadata: isEmptyObject(annotations) ? metadata : { ...metadata, annotations } };
}

/** Renders through a wrapping kustomization, which only annotates each object with the file that it came from. */
export function renderKustomization(folder: string, file: string): Promise<Manifest[]> {
  return inTemporaryFolder(async (wrapper) => {
    const target = await realpath(folder);
    const kustomization = { resources: [relative(wrapper, target)], buildMetadata: ["originAnnotations"] };
    await writeFile(join(wrapper, "kustomization.yaml"), JSON.stringify(kustomization));
    const text = await outputOf("kubectl", ["kustomize", wrapper], { purpose: `render the kustomization ${folder}` });
    return parseManifests(text, `${file} (rendered)`, { checksValues: false }).map((manifest) => {
      const origin = parseYaml(String(annotationsOf(manifest.object)[ORIGIN] ?? ""));
      const path = isJsonObject(origin) && !origin.repo && (origin.path ?? origin.configuredIn);
      const source = typeof path === "string" ? join(folder, relative(target, join(wrapper, path))) : file;
      return withOrigin(manifest, source, withoutOrigin(manifest));
    });
  });
}
