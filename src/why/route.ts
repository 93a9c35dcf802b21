// `GET /wherry/why?type=deploy&namespace=default&name=web`.

import type { Api } from "../api/api.ts";
import type { Registry } from "../api/registry.ts";
import { storedResourceOf } from "../api/verbs/call.ts";
import { badRequest } from "../model/meta/errors.ts";
import type { Resource } from "../model/meta/resource.ts";
import type { HttpResponse } from "../server/http.ts";
import { mediaTypes } from "../server/media.ts";
import type { ExplainedCluster } from "./explain.ts";
import { explainObject } from "./explain.ts";

/** Takes a type as kubectl does: `pods`, `pod`, `po` or `Pod`, and perhaps `.GROUP` or `.VERSION.GROUP`. */
function resourceNamed(type: string, registry: Registry): Resource {
  const [name = "", ...groupParts] = type.toLowerCase().split(".");
  const wantedGroup = groupParts.join(".");
  // The registry lists built-in kinds first.
  const found = registry.all().find(({ resource: { group, version, plural, singular, kind, shortNames = [] } }) => {
    const isNamed = [plural, singular, kind.toLowerCase(), ...shortNames].includes(name);
    return isNamed && (!wantedGroup || [group, `${version}.${group}`].includes(wantedGroup));
  });
  if (!found) throw badRequest(`the server doesn't have a resource type ${JSON.stringify(type)}`);
  return storedResourceOf(found);
}

export async function serveWhy(
  cluster: ExplainedCluster & { readonly api: Api },
  query: URLSearchParams,
): Promise<HttpResponse> {
  await cluster.storage.catchUp();
  // The reason for which a pod waits may be in an event that is still to be written.
  await cluster.clock.catchUpOnIdleWork?.();
  const resource = resourceNamed(query.get("type") ?? "", cluster.api.registry);
  const namespace = resource.namespaced ? query.get("namespace") || "default" : undefined;
  const explanation = explainObject(cluster, resource, { namespace, name: query.get("name") ?? "" });
  return { status: 200, headers: { "content-type": mediaTypes.json }, body: JSON.stringify(explanation) };
}
