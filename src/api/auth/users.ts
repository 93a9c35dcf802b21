import type { User } from "../../model/kinds/accounts.ts";
import { AUTHENTICATED, MASTERS, serviceAccountOf } from "../../model/kinds/accounts.ts";

export const anonymous: User = { username: "system:anonymous", groups: ["system:unauthenticated"] };

/** A user in `system:masters`, who may do anything whatever the roles say. */
export function privilegedUser(username: string): User {
  return { username, groups: [MASTERS, AUTHENTICATED] };
}

/** The node that a service account's token is bound to, directly or through a pod. */
export function associatedNodeOf({ username, extra }: User): string | undefined {
  const [name, other] = extra?.["authentication.kubernetes.io/node-name"] ?? [];
  return serviceAccountOf(username) && other === undefined ? name : undefined;
}
