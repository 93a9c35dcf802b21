// APIs that another server provides: passing requests on, and listing their resources in discovery.

import { text } from "node:stream/consumers";
import type { ServedGroup } from "../api/discovery.ts";
import type { APIResourceList, APIService } from "../model/generated/types.ts";
import type { User } from "../model/kinds/accounts.ts";
import { messageOf, StatusError } from "../model/meta/errors.ts";
import { basePathOf, compareVersions } from "../model/meta/resource.ts";
import { isJsonArray, isJsonObject } from "../model/values/json.ts";
import { parseJson } from "../wire/json.ts";
import type { Exchange } from "./exchange.ts";
import { type HttpResponse, textResponse } from "./http.ts";
import { passedOn } from "./passed-headers.ts";

const DISCOVERY_TIMEOUT_MS = 5_000;
const aggregator: User = { username: "system:kube-aggregator", groups: ["system:masters"] };

function identityHeaders({ username, groups, extra = {} }: User) {
  const bytes = (value: string) => Buffer.from(value).toString("latin1");
  const extras = Object.entries(extra).map(([key, values]) => [
    `x-remote-extra-${encodeURIComponent(key)}`,
    values.map(bytes),
  ]);
  return { "x-remote-user": bytes(username), "x-remote-group": groups.map(bytes), ...Object.fromEntries(extras) };
}

/** Passes an authorized request on to an aggregated API server. */
export async function forward({ api, http, user }: Exchange, { spec }: APIService): Promise<HttpResponse> {
  if (api.backendOf(spec) === "unreachable") return textResponse(503, "service unavailable\n");
  const { method, path, query } = http;
  const body = method === "GET" || method === "HEAD" ? undefined : await http.readBody();
  const given = passedOn({ ...http.headers, "content-length": body && String(body.length) });
  const request = { method, path: query.size > 0 ? `${path}?${query}` : path, body, signal: http.signal() };
  try {
    const response = await api.outbound.forward(spec, { ...request, headers: { ...given, ...identityHeaders(user) } });
    return { ...response, headers: passedOn(response.headers) };
  } catch (error) {
    throw new StatusError(503, "ServiceUnavailable", `error trying to reach service: ${messageOf(error)}`);
  }
}

/** The resources of an aggregated API, or undefined if its server gives no answer or a malformed one. */
async function resourcesOf({ api }: Exchange, { spec }: APIService): Promise<APIResourceList["resources"] | undefined> {
  if (api.backendOf(spec) === "unreachable") return undefined;
  const path = basePathOf({ group: spec.group ?? "", version: spec.version ?? "" });
  const headers = { accept: "application/json", ...identityHeaders(aggregator) };
  const list = await api.outbound
    .forward(spec, { method: "GET", path, headers, signal: AbortSignal.timeout(DISCOVERY_TIMEOUT_MS) })
    .then(async ({ body }) => parseJson(await text(body)))
    .catch(() => undefined);
  const resources = isJsonObject(list) ? list.resources : undefined;
  const isSound =
    isJsonArray(resources) && resources.every((each) => isJsonObject(each) && typeof each.name === "string");
  return isSound ? (resources as APIResourceList["resources"]) : undefined;
}

/** Only the aggregated form of discovery needs the resources, which cost a call to each backend. */
export async function withRemoteGroups(exchange: Exchange, local: readonly ServedGroup[], withResources: boolean) {
  const groups = new Map(local.map(({ name, versions }) => [name, versions]));
  const remote = exchange.api.remoteServices();
  const lists = await Promise.all(remote.map((each) => (withResources ? resourcesOf(exchange, each) : undefined)));
  for (const [index, { spec }] of remote.entries()) {
    const { group = "", version = "" } = spec;
    const others = groups.get(group)?.filter((each) => each.version !== version) ?? [];
    const versions = [...others, { version, kinds: [], remote: { resources: lists[index] } }];
    groups.set(
      group,
      versions.sort((a, b) => compareVersions(a.version, b.version)),
    );
  }
  return [...groups].map(([name, versions]): ServedGroup => ({ name, versions }));
}
