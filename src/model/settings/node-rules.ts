import { checkAllowedSysctls } from "../kinds/sysctls.ts";

/** What a node agent takes and refuses, whatever its runtime. */
export interface NodeRules {
  /** The sysctls beyond the safe ones that a pod may set: names, and prefixes that end in `*`. */
  readonly allowedUnsafeSysctls: readonly string[];
  /** Malformed image names that are taken for well-formed ones, which a pipeline puts in their place. */
  readonly placeholderImages: ReadonlySet<string>;
  /**
   * How long a node waits between rejections of pods that have a controller, which replaces each with one that is rejected
   * too. Upstream's rate limits slow that loop down, and without a pause it would never let virtual time pass.
   */
  readonly rejectionPauseMs: number;
}

export const nodeRulesAllowing = (unsafeSysctls: readonly string[] = []): NodeRules => ({
  allowedUnsafeSysctls: checkAllowedSysctls(unsafeSysctls),
  placeholderImages: new Set(),
  rejectionPauseMs: 1_000,
});
