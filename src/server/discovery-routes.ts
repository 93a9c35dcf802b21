import { aggregatedDiscovery, groupDocument, resourceListDocument, servedGroups } from "../api/discovery.ts";
import { apiVersionOf } from "../model/meta/resource.ts";
import type { JsonObject } from "../model/values/json.ts";
import { withRemoteGroups } from "./aggregated-routes.ts";
import { encode } from "./encoding.ts";
import type { Exchange } from "./exchange.ts";
import type { HttpResponse } from "./http.ts";
import { mediaTypes, parseAccept } from "./media.ts";
import { negotiate } from "./representation.ts";

const AGGREGATED = `${mediaTypes.json};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList`;

/** Serves `/api` and `/apis`, down to a version. Gives nothing for a group or version that is not served. */
export async function serveDiscovery(
  exchange: Exchange,
  segments: readonly string[],
): Promise<HttpResponse | undefined> {
  const isCore = segments[0] === "api";
  const { api, http } = exchange;
  const aggregates =
    segments.length === 1 &&
    parseAccept(http.headers.accept).some(
      ({ type, parameters }) =>
        type === mediaTypes.json && parameters.get("as") === "APIGroupDiscoveryList" && parameters.get("v") === "v2",
    );
  const local = servedGroups(api.registry).filter(({ name }) => (name === "") === isCore);
  const groups = isCore ? local : await withRemoteGroups(exchange, local, aggregates);
  const [name, version] = isCore ? ["", segments[1]] : segments.slice(1);
  const reply = (document: JsonObject) =>
    encode(200, document, { ...negotiate(http, { hasProtobuf: true, hasTable: true }), as: undefined });

  if (segments.length === 1) {
    if (aggregates) {
      const headers = { "content-type": AGGREGATED, vary: "Accept" };
      return { status: 200, headers, body: JSON.stringify(aggregatedDiscovery(groups)) };
    }
    if (!isCore) return reply({ kind: "APIGroupList", apiVersion: "v1", groups: groups.map(groupDocument) });
    const serverAddressByClientCIDRs = [{ clientCIDR: "0.0.0.0/0", serverAddress: http.host }];
    return reply({ kind: "APIVersions", versions: ["v1"], serverAddressByClientCIDRs });
  }
  const group = groups.find((each) => each.name === name);
  if (group && !version) return reply({ kind: "APIGroup", apiVersion: "v1", ...groupDocument(group) });
  const served = group?.versions.find((each) => each.version === version);
  return group && served && reply(resourceListDocument(apiVersionOf(group.name, served.version), served.kinds));
}
