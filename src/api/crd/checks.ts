import { lazy } from "../lazy.ts";

/** Validation of custom resources needs CEL and a regular-expression engine, so it is loaded at the first write. */
export const checks = lazy(() => import("./validation/index.ts"));
