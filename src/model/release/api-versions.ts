// Every built-in type that any release has had, and when: stable, alpha and beta, and removed.
import prereleases from "../generated/api-versions.json" with { type: "json" };
import { builtInResources } from "../generated/resources.ts";
import { parseApiVersion } from "../meta/resource.ts";
import { arrivals, removals } from "./early-versions.ts";
import { OLDEST_MINOR } from "./release.ts";
import { existsIn, type Lifetime } from "./versioned.ts";

export interface ApiType {
  readonly apiVersion: string;
  readonly kind: string;
}

export interface ApiVersion extends ApiType, Lifetime {
  /** A cluster serves it only if `--runtime-config` says so. */
  readonly isOptional: boolean;
  /** The stable version that has taken the place of this one, in whichever release. */
  readonly stableVersion: string | undefined;
}

/** A type that some release does not serve by default. */
export interface UnservedApi extends ApiVersion {
  /** Completes a sentence about the type, as in `was removed in 1.16`. */
  readonly why: string;
  /** The version to move to, which that release serves. */
  readonly successor: string | undefined;
}

const keyOf = ({ apiVersion, kind }: ApiType) => `${apiVersion} ${kind}`;
const typesOf = (apiVersion: string, kinds: string) => kinds.split(" ").map((kind) => ({ apiVersion, kind }));

const arrivalByType = new Map(
  arrivals.flatMap(([apiVersion, kinds, since]) => typesOf(apiVersion, kinds).map((type) => [keyOf(type), since])),
);

const stable = builtInResources.map((resource): ApiVersion => {
  const { apiVersion, kind, since = arrivalByType.get(keyOf(resource)), until } = resource;
  return { apiVersion, kind, since, until, isOptional: false, stableVersion: undefined };
});

const optional = Object.entries<Lifetime & { plural: string }>(prereleases).map(
  ([key, { since, until }]): ApiVersion => {
    const [apiVersion = "", kind = ""] = key.split(" ");
    const { group } = parseApiVersion(apiVersion);
    const stableVersion = builtInResources.find((each) => each.group === group && each.kind === kind)?.apiVersion;
    return { apiVersion, kind, since, until, isOptional: true, stableVersion };
  },
);

const removedEarly = removals.flatMap(([apiVersion, kinds, removedIn, stableVersion]) =>
  typesOf(apiVersion, kinds).map(
    (type): ApiVersion => ({
      ...type,
      since: arrivalByType.get(keyOf(type)),
      until: removedIn - 1,
      isOptional: apiVersion.includes("alpha"),
      stableVersion,
    }),
  ),
);

export const apiVersions: readonly ApiVersion[] = [...stable, ...optional, ...removedEarly];

/** The types that are not, or are no longer, stable. */
export const outdatedVersions: readonly ApiVersion[] = [...optional, ...removedEarly];

const byType = new Map(apiVersions.map((each) => [keyOf(each), each]));

export const findApiVersion = (type: ApiType): ApiVersion | undefined => byType.get(keyOf(type));

const isServed = (api: ApiVersion | undefined, minor: number) =>
  api !== undefined && !api.isOptional && existsIn(api, minor);

/** The types that a release serves by default. */
export const servedTypesOf = (minor: number): ApiType[] => apiVersions.filter((api) => isServed(api, minor));

/** By kind, a beta that has the form of the last version, and bridges the releases that do not serve that. */
const standIns = new Map([
  ["FlowSchema", "flowcontrol.apiserver.k8s.io/v1beta3"],
  ["PriorityLevelConfiguration", "flowcontrol.apiserver.k8s.io/v1beta3"],
  ["HorizontalPodAutoscaler", "autoscaling/v2beta2"],
  ["CronJob", "batch/v1beta1"],
  ["PodSecurityPolicy", "policy/v1beta1"],
]);

function whyUnserved({ since = 0, until = Infinity }: ApiVersion, minor: number): string {
  if (minor > until) return `was removed in 1.${until + 1}`;
  if (minor < since) return `is not served before 1.${since}`;
  // The facts begin with the oldest release, so before that the version may not have existed at all.
  if (minor < OLDEST_MINOR) return `is not served by default in 1.${minor}`;
  return `is switched off in 1.${minor} unless a cluster enables it`;
}

/** Undefined for a type that the release serves, and for one that is not built in. */
export function findUnservedApi(type: ApiType, minor: number): UnservedApi | undefined {
  const api = findApiVersion(type);
  if (!api || isServed(api, minor)) return undefined;
  const { stableVersion, kind, since = 0 } = api;
  // A version that is still to come is not moved back to an earlier one.
  const successor = (minor < since ? [] : [stableVersion, standIns.get(kind)]).find((apiVersion = "") =>
    isServed(findApiVersion({ apiVersion, kind }), minor),
  );
  return { ...api, why: whyUnserved(api, minor), successor };
}
