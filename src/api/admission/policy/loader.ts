import { lazy } from "../../lazy.ts";

/** CEL waits for the first policy or match condition. */
export const expressions = lazy(() => import("./expressions.ts"));
