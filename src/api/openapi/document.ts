import descriptions from "../../model/generated/descriptions.json" with { type: "json" };
import { kubernetesVersion } from "../../model/meta/version.ts";
import type { JsonObject } from "../../model/values/json.ts";
import type { Kind } from "../kind.ts";
import { Definitions, type OpenApiVersion } from "./definitions.ts";
import { pathsOf } from "./paths.ts";

export function openApiDocument(version: OpenApiVersion, kinds: readonly Kind[]): JsonObject {
  const definitions = new Definitions(version, descriptions);
  const paths = Object.assign({}, ...kinds.map((kind) => pathsOf(kind, definitions)));
  const info = { title: "Kubernetes", version: kubernetesVersion.gitVersion };
  if (version === 3) return { openapi: "3.0.0", info, paths, components: { schemas: definitions.all() } };
  return { swagger: "2.0", info, paths, definitions: definitions.all() };
}
