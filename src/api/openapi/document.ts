import descriptions from "../../model/generated/descriptions.json" with { type: "json" };
import type { Release } from "../../model/release/release.ts";
import type { JsonObject } from "../../model/values/json.ts";
import type { Kind } from "../kind.ts";
import { Definitions, type OpenApiVersion } from "./definitions.ts";
import { pathsOf } from "./paths.ts";

/** What some kinds add to a document. */
export function contentsOf(
  version: OpenApiVersion,
  release: Release,
  kinds: readonly Kind[],
): { paths: JsonObject; definitions: JsonObject } {
  const definitions = new Definitions(version, release, descriptions);
  const paths = Object.assign({}, ...kinds.map((kind) => pathsOf(kind, definitions)));
  return { paths, definitions: definitions.all() };
}

/** The members of a document that come before its paths. */
export function headOf(version: OpenApiVersion, { gitVersion }: Release): JsonObject {
  return {
    ...(version === 3 ? { openapi: "3.0.0" } : { swagger: "2.0" }),
    info: { title: "Kubernetes", version: gitVersion },
  };
}
