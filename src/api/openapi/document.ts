import descriptions from "../../model/generated/descriptions.json" with { type: "json" };
import type { Release } from "../../model/release/release.ts";
import type { JsonObject } from "../../model/values/json.ts";
import type { Kind } from "../kind.ts";
import { Definitions, type OpenApiVersion } from "./definitions.ts";
import { pathsOf } from "./paths.ts";

export function openApiDocument(version: OpenApiVersion, release: Release, kinds: readonly Kind[]): JsonObject {
  const definitions = new Definitions(version, release, descriptions);
  const paths = Object.assign({}, ...kinds.map((kind) => pathsOf(kind, definitions)));
  const info = { title: "Kubernetes", version: release.gitVersion };
  if (version === 3) return { openapi: "3.0.0", info, paths, components: { schemas: definitions.all() } };
  return { swagger: "2.0", info, paths, definitions: definitions.all() };
}
