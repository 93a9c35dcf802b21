import type { User } from "../../model/kinds/accounts.ts";
import { AUTHENTICATED, MASTERS } from "../../model/kinds/accounts.ts";

export const anonymous: User = { username: "system:anonymous", groups: ["system:unauthenticated"] };

/** A user in `system:masters`, who may do anything whatever the roles say. */
export function privilegedUser(username: string): User {
  return { username, groups: [MASTERS, AUTHENTICATED] };
}
