import type { User } from "../request.ts";

/** Members may do anything, whatever the roles say. */
export const MASTERS = "system:masters";

export const anonymous: User = { username: "system:anonymous", groups: ["system:unauthenticated"] };

export function privilegedUser(username: string): User {
  return { username, groups: [MASTERS, "system:authenticated"] };
}
