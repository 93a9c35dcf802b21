import { lazy } from "../../lazy.ts";

export const x509 = lazy(() => import("../../../pki/x509.ts"));
