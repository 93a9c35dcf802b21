// What admission and conversion webhooks have in common: where they are, and which reviews they take.
import type { WebhookClientConfig } from "../../model/generated/types.ts";
import { dns1035Label, dnsSubdomain } from "../../model/values/names.ts";
import type { Report } from "../validation/report.ts";
import { parseUri } from "../validation/uri.ts";

export const reviewVersions = ["v1", "v1beta1"];

function validateUrl(url: string, at: Report): void {
  const uri = parseUri(url);
  if (!uri) return at.required("must be a valid URL, such as https://host/path");
  if (uri.scheme !== "https") at.invalid(uri.scheme, "'https' is the only allowed URL scheme");
  if (!uri.host) at.invalid("", "must have a host");
  if (uri.user !== undefined) at.invalid(url, "may not have a user");
  if (uri.fragment) at.invalid(uri.fragment, "may not have a fragment");
  if (uri.query) at.invalid(uri.query, "may not have a query");
}

function validateServicePath(path: string, at: Report): void {
  if (path === "" || path === "/") return;
  if (!path.startsWith("/")) at.invalid(path, "must start with a '/'");
  for (const [index, segment] of path.slice(1).replace(/\/$/, "").split("/").entries()) {
    for (const problem of segment ? dnsSubdomain(segment) : ["may not be empty"]) {
      at.invalid(path, `segment[${index}]: ${problem}`);
    }
  }
}

export function validateClientConfig({ url, service }: WebhookClientConfig, at: Report): void {
  if ((url === undefined) === (service === undefined)) return at.required("exactly one of url or service is required");
  if (!service) return validateUrl(url ?? "", at.at("url"));
  // Upstream has the paths of these two the wrong way round.
  if (!service.namespace) at.at("service.name").required("the service needs a namespace");
  if (!service.name) at.at("service.namespace").required("the service needs a name");
  at.at("service.port").within(service.port, 1, 65_535);
  validateServicePath(service.path ?? "", at.at("service.path"));
}

export function validateReviewVersions(versions: readonly string[] | null | undefined, at: Report): void {
  if (!versions?.length) return at.required(`must name one of ${reviewVersions.join(", ")}`);
  at.each(versions, (version, at, index) => {
    if (versions.indexOf(version) < index) at.invalid(version, "duplicate version");
    else at.format(version, dns1035Label);
  });
  if (!versions.some((version) => reviewVersions.includes(version))) {
    at.invalid(versions, `must include at least one of ${reviewVersions.join(", ")}`);
  }
}
