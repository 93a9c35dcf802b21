import patchVersions from "../generated/releases.json" with { type: "json" };
import { builtInResources } from "../generated/resources.ts";
import { UserError } from "../meta/errors.ts";
import type { Resource } from "../meta/resource.ts";
import { Schemas } from "../schema/schema.ts";
import type { FeatureGate } from "../schema/schema-facts.ts";
import { checkGate, isOnByDefault } from "./feature-gates.ts";
import { disabledResourcesOf, legacyVersions, type RuntimeConfig } from "./runtime-config.ts";
import { existsIn, factsIn } from "./versioned.ts";

const gitVersions: Readonly<Record<number, string>> = patchVersions;

/** The minor versions of the releases that Wherry can behave as, from the oldest. */
export const minors = Object.keys(gitVersions).map(Number);
export const OLDEST_MINOR = Math.min(...minors);
export const NEWEST_MINOR = Math.max(...minors);
export const DEFAULT_MINOR = 34;

/** What a user may say about a cluster's release. */
export interface ReleaseChoice {
  /** Undefined keeps the release of a stored cluster, and gives a new one the default. */
  readonly minor?: number | undefined;
  readonly featureGates?: ReadonlyMap<string, boolean> | undefined;
  /** The APIs that are switched on and off, by the keys of upstream's `--runtime-config`. */
  readonly runtimeConfig?: RuntimeConfig | undefined;
}

const schemasByMinor = new Map(minors.map((minor) => [minor, new Schemas(minor)]));

/** A release of Kubernetes with its feature gates and APIs as one cluster has them. */
export class Release {
  /** 34 for Kubernetes 1.34. */
  readonly minor: number;
  readonly gitVersion: string;
  readonly schemas: Schemas;
  /** The built-in resources that are served, in the order of discovery. */
  readonly resources: readonly Resource[];
  /** The removed versions whose workloads are served all the same. */
  readonly legacyVersions: readonly string[];
  readonly #lacking: ReadonlySet<Resource>;
  readonly #gates: Map<string, boolean>;

  /** Throws a `UserError` that names what is wrong with the choice. */
  constructor({ minor = DEFAULT_MINOR, featureGates = new Map(), runtimeConfig = new Map() }: ReleaseChoice = {}) {
    this.minor = minor;
    this.schemas = schemasByMinor.get(minor) ?? refuseRelease(`1.${minor}`, OLDEST_MINOR);
    this.gitVersion = String(gitVersions[minor]);
    for (const [name, isOn] of featureGates) checkGate(name, isOn, minor);
    this.#gates = new Map(featureGates);
    const existing = builtInResources.filter((resource) => existsIn(resource, minor));
    const disabled = disabledResourcesOf(runtimeConfig, existing, minor);
    this.resources = existing.filter((resource) => !disabled.includes(resource));
    this.#lacking = new Set(builtInResources.filter((resource) => !this.resources.includes(resource)));
    this.legacyVersions = legacyVersions.filter((apiVersion) => runtimeConfig.get(apiVersion));
  }

  /** Such as `1.34`. */
  get name(): string {
    return `1.${this.minor}`;
  }

  isOn(gate: FeatureGate): boolean {
    let isOn = this.#gates.get(gate);
    if (isOn === undefined) {
      isOn = isOnByDefault(gate, this.minor);
      this.#gates.set(gate, isOn);
    }
    return isOn;
  }

  /** Whether a resource is built into other releases only, or is switched off. */
  lacks(resource: Resource): boolean {
    return this.#lacking.has(resource);
  }

  subresourcesOf(resource: Resource): readonly string[] {
    return factsIn(resource, this.minor).subresources ?? [];
  }
}

function refuseRelease(text: string, oldest: number): never {
  throw new UserError(`Wherry has Kubernetes 1.${oldest} to 1.${NEWEST_MINOR}, and no release ${JSON.stringify(text)}`);
}

/** The minor version in a text such as `1.35`, `v1.35.2`, `1.35.x` or `v1.35.2-eks-1`, whether Wherry has it or not. */
export function minorIn(text: string): number | undefined {
  const [, minor] = /^v?1\.(\d{1,3})(?:\.(?:x|\d+(?:[-+].*)?))?$/.exec(text.trim()) ?? [];
  return minor === undefined ? undefined : Number(minor);
}

/** Reads a release that a user has named, and refuses one that is out of range. */
export function parseKubeVersion(text: string, oldest = OLDEST_MINOR): number {
  const minor = minorIn(text) ?? 0;
  return minor >= oldest && minor <= NEWEST_MINOR ? minor : refuseRelease(text, oldest);
}

/** The release to work with beside another server, which may be of any. */
export function releaseNearest(minor = DEFAULT_MINOR): Release {
  return new Release({ minor: Math.min(Math.max(minor, OLDEST_MINOR), NEWEST_MINOR) });
}
