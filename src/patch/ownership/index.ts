// Field ownership: `metadata.managedFields` and server-side apply.
export { applyConfiguration } from "./apply.ts";
export { atomicPathsIn, describeMismatches } from "./configuration.ts";
export { differOnlyInTimes } from "./entries.ts";
export { mergeConfiguration } from "./merge.ts";
export { trackUpdate, untrackedEntries } from "./update.ts";
export type { Convert } from "./versions.ts";
export type { ManagedWrite } from "./write.ts";
