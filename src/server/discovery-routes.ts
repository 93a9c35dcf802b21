import {
  aggregatedDiscovery,
  groupDocument,
  registeredGroups,
  resourceListDocument,
  servedGroups,
} from "../api/discovery.ts";
import { apiVersionOf } from "../model/meta/resource.ts";
import type { JsonObject } from "../model/values/json.ts";
import { withRemoteGroups } from "./aggregated-routes.ts";
import { encode } from "./encoding.ts";
import type { Exchange } from "./exchange.ts";
import type { HttpResponse } from "./http.ts";
import { mediaTypes, parseAccept } from "./media.ts";
import { negotiate } from "./representation.ts";

/** The version of aggregated discovery that a client asks for, if the release has it. */
function aggregatedVersionOf({ api, http }: Exchange): string | undefined {
  const versions = api.release.isOn("AggregatedDiscoveryRemoveBetaType") ? ["v2"] : ["v2", "v2beta1"];
  return parseAccept(http.headers.accept)
    .filter(({ type, parameters }) => type === mediaTypes.json && parameters.get("as") === "APIGroupDiscoveryList")
    .map(({ parameters }) => parameters.get("v") ?? "")
    .find((version) => versions.includes(version));
}

/** Serves `/api` and `/apis`, down to a version. Gives nothing for a group or version that is not served. */
export async function serveDiscovery(
  exchange: Exchange,
  segments: readonly string[],
): Promise<HttpResponse | undefined> {
  const isCore = segments[0] === "api";
  const { api, http } = exchange;
  const aggregated = segments.length === 1 ? aggregatedVersionOf(exchange) : undefined;
  const local = servedGroups(api.registry).filter(({ name }) => (name === "") === isCore);
  const groups = isCore ? local : await withRemoteGroups(exchange, local, aggregated !== undefined);
  const [name, version] = isCore ? ["", segments[1]] : segments.slice(1);
  const reply = (document: JsonObject) =>
    encode(200, document, { ...negotiate(http, { hasProtobuf: true, hasTable: true }), as: undefined });

  if (segments.length === 1) {
    if (aggregated) {
      const type = `${mediaTypes.json};g=apidiscovery.k8s.io;v=${aggregated};as=APIGroupDiscoveryList`;
      const document = { ...aggregatedDiscovery(groups, api.release), apiVersion: `apidiscovery.k8s.io/${aggregated}` };
      const headers = { "content-type": type, vary: "Accept" };
      return { status: 200, headers, body: JSON.stringify(document) };
    }
    if (!isCore)
      return reply({
        kind: "APIGroupList",
        apiVersion: "v1",
        groups: registeredGroups(groups, api).map(groupDocument),
      });
    const serverAddressByClientCIDRs = [{ clientCIDR: "0.0.0.0/0", serverAddress: http.host }];
    return reply({ kind: "APIVersions", versions: ["v1"], serverAddressByClientCIDRs });
  }
  const group = groups.find((each) => each.name === name);
  if (group && !version) {
    const [listed = group] = registeredGroups([group], api);
    return reply({ kind: "APIGroup", apiVersion: "v1", ...groupDocument(listed) });
  }
  const served = group?.versions.find((each) => each.version === version);
  return group && served && reply(resourceListDocument(apiVersionOf(group.name, served.version), served.kinds));
}
