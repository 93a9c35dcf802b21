import { lazy } from "../../lazy.ts";

/** CEL is loaded only when the first policy or match condition needs it. */
export const expressions = lazy(() => import("./expressions.ts"));
