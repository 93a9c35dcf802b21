// The tokens with which nodes join. Each is a Secret in kube-system, as upstream's are.

import { timingSafeEqual } from "node:crypto";
import { secrets } from "../../model/generated/resources.ts";
import type { User } from "../../model/kinds/accounts.ts";
import { AUTHENTICATED } from "../../model/kinds/accounts.ts";
import { BOOTSTRAP_TOKEN_TYPE, bootstrapSecretName, parseBootstrapToken } from "../../model/kinds/joining.ts";
import { isDeleting } from "../../model/meta/object.ts";
import type { Storage } from "../storage.ts";

const GROUP = "system:bootstrappers";

export function bootstrapUserOf(token: string, storage: Storage, nowMs: number): User | undefined {
  const parts = parseBootstrapToken(token);
  const secret = parts && storage.get(secrets, bootstrapSecretName(parts.id));
  if (!parts || secret?.type !== BOOTSTRAP_TOKEN_TYPE || isDeleting(secret)) return undefined;
  const field = (key: string) => Buffer.from(secret.data?.[key] ?? "", "base64").toString();
  const given = Buffer.from(parts.secret);
  const known = Buffer.from(field("token-secret"));
  const extraGroups = field("auth-extra-groups").split(",").filter(Boolean);
  const isGood =
    given.length === known.length &&
    timingSafeEqual(given, known) &&
    field("token-id") === parts.id &&
    field("usage-bootstrap-authentication") === "true" &&
    (!field("expiration") || nowMs < Date.parse(field("expiration"))) &&
    extraGroups.every((group) => /^system:bootstrappers:[a-z0-9:-]{0,255}[a-z0-9]$/.test(group));
  const groups = [...new Set([GROUP, ...extraGroups.sort(), AUTHENTICATED])];
  return isGood ? { username: `system:bootstrap:${parts.id}`, groups } : undefined;
}
