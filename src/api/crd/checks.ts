import { lazy } from "../lazy.ts";

/** Validation needs CEL and a regular-expression engine, so it waits for the first write. */
export const checks = lazy(() => import("./validation/index.ts"));
