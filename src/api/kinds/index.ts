import type { Kind } from "../kind.ts";
import { namespaceKind } from "./core/namespace.ts";

export const builtInKinds: readonly Kind[] = [namespaceKind];
