import type { ObjectName } from "../meta/object.ts";
import type { Resource } from "../meta/resource.ts";

/** Why a controller or a node agent makes a request. It explains a write, and never steers one. */
export interface Cause {
  /** What the component saw, in a few plain words: "it has 2 of 3 pods". Never a Secret's value or a token. */
  readonly reason: string;
  /** The object that was being reconciled. */
  readonly subject?: (ObjectName & { readonly resource: Resource }) | undefined;
  /** The revision of the write that woke the component. Absent after a timer or a back-off. */
  readonly trigger?: number | undefined;
}
