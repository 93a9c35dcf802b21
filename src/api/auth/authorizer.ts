import { MASTERS } from "../../model/kinds/accounts.ts";
import { nodeNameOf } from "../../model/kinds/joining.ts";
import { forbidden, type StatusError } from "../../model/meta/errors.ts";
import type { Release } from "../../model/release/release.ts";
import type { AuthorizationMode } from "../../model/settings/settings.ts";
import type { AccessDecision } from "../../model/telemetry/request-record.ts";
import type { Storage } from "../storage.ts";
import type { Access } from "./access.ts";
import { decideNodeAccess } from "./node-authorizer.ts";
import { decideByRoles } from "./rbac.ts";

type Decide = (storage: Storage, access: Access, release: Release) => AccessDecision;

const allowed: AccessDecision = { allowed: true };
const noOpinion: AccessDecision = { allowed: false };

const byMode: Record<AuthorizationMode, Decide> = {
  Node(storage, access, release) {
    const nodeName = nodeNameOf(access.user);
    return nodeName === undefined || "path" in access
      ? noOpinion
      : decideNodeAccess(storage, nodeName, access, release);
  },
  RBAC: decideByRoles,
  AlwaysAllow: () => allowed,
  AlwaysDeny: () => ({ allowed: false, reason: "Everything is forbidden." }),
};

/** Asks each authorization mode in turn. The group `system:masters` may do anything, whatever the modes. */
export class Authorizer {
  readonly #storage: Storage;
  readonly #modes: readonly AuthorizationMode[];
  readonly #release: Release;

  constructor(storage: Storage, modes: readonly AuthorizationMode[], release: Release) {
    this.#storage = storage;
    this.#modes = modes;
    this.#release = release;
  }

  decide(access: Access): AccessDecision {
    if (access.user.groups.includes(MASTERS)) return allowed;
    let reason: string | undefined;
    for (const mode of this.#modes) {
      const decision = byMode[mode](this.#storage, access, this.#release);
      if (decision.allowed) return decision;
      reason ??=
        decision.reason && this.#release.minor >= 37 ? `${mode.toLowerCase()}: ${decision.reason}` : decision.reason;
    }
    return { allowed: false, reason };
  }

  /** Throws a 403 unless the access is allowed. */
  require(access: Access): void {
    const decision = this.decide(access);
    if (!decision.allowed) throw accessDenied(access, decision);
  }
}

export function accessDenied(access: Access, { reason }: AccessDecision): StatusError {
  const who = `User ${JSON.stringify(access.user.username)} cannot ${access.verb}`;
  const why = reason ? `: ${reason}` : "";
  if ("path" in access)
    return forbidden({ group: "", plural: "" }, "", `${who} path ${JSON.stringify(access.path)}${why}`);
  const { group, plural, subresource, namespace, name = "" } = access;
  const what = `resource "${plural}${subresource ? `/${subresource}` : ""}" in API group "${group}"`;
  const where = namespace ? `in the namespace "${namespace}"` : "at the cluster scope";
  return forbidden(access, name, `${who} ${what} ${where}${why}`);
}
