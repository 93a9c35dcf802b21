// Field ownership: `metadata.managedFields` and server-side apply.
export { applyConfiguration } from "./apply.ts";
export { describeMismatches } from "./configuration.ts";
export { differOnlyInTimes } from "./entries.ts";
export { trackUpdate } from "./update.ts";
export type { Convert } from "./versions.ts";
export type { ManagedWrite } from "./write.ts";
