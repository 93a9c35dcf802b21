import type { CrossVersionObjectReference, Scale } from "../../model/generated/types.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { StatusError } from "../../model/meta/errors.ts";
import { parseApiVersion, type Resource } from "../../model/meta/resource.ts";

export type ScaleResult =
  | { readonly resource: Resource; readonly scale: Scale; readonly error?: undefined }
  | {
      readonly error: string;
      readonly missing?: "kind" | "object" | "subresource";
      readonly resource?: Resource;
      readonly scale?: undefined;
    };

/** Reads the `scale` subresource of an object of any kind. */
export async function readScale(
  client: Client,
  { apiVersion = "", kind, name }: CrossVersionObjectReference,
  namespace: string | undefined,
): Promise<ScaleResult> {
  const { group } = parseApiVersion(apiVersion);
  const resource = (await client.discover()).find((each) => each.group === group && each.kind === kind);
  if (!resource) return { error: `no matches for kind "${kind}" in group "${group}"`, missing: "kind" };
  try {
    return {
      resource,
      scale: await client.subresource<Scale>("get", resource, { namespace, name, subresource: "scale" }),
    };
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    if (error.status.code !== 404) return { error: error.message };
    return { error: error.message, resource, missing: error.status.details?.name ? "object" : "subresource" };
  }
}
