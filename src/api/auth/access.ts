import type { User } from "../../model/kinds/accounts.ts";
import type { PathAction, ResourceAction } from "./rules.ts";

export interface ResourceAccess extends ResourceAction {
  readonly user: User;
  readonly namespace?: string;
  readonly fieldSelector?: string;
}

/** What a user wants to do: to a resource, or to a path such as `/metrics`. */
export type Access = ResourceAccess | (PathAction & { readonly user: User });
