// Acting as another user: with the verb `impersonate`, or constrained to some identities and some requests.

import type { User } from "../../model/kinds/accounts.ts";
import { AUTHENTICATED, MASTERS, serviceAccountGroups, serviceAccountOf } from "../../model/kinds/accounts.ts";
import { NODE_USER_PREFIX, NODES_GROUP } from "../../model/kinds/joining.ts";
import { badRequest, StatusError } from "../../model/meta/errors.ts";
import type { Release } from "../../model/release/release.ts";
import { dnsSubdomain } from "../../model/values/names.ts";
import type { Access, ResourceAccess } from "./access.ts";
import { type Authorizer, accessDenied } from "./authorizer.ts";
import { anonymous, associatedNodeOf } from "./users.ts";

const GROUP = "authentication.k8s.io";
const SENDERS_MAX = 10_000;

/** One part of an identity, as the resource that stands for it. A part with an objection is never allowed. */
type Part = Pick<ResourceAccess, "plural" | "name" | "namespace" | "subresource"> & { readonly objection?: string };

/** One way of being allowed to impersonate. */
interface Mode {
  readonly name: "associated-node" | "arbitrary-node" | "serviceaccount" | "user-info" | "unconstrained";
  readonly parts: readonly Part[];
  /** The groups that the user gets, if the request names none. */
  readonly groups: readonly string[];
}

function otherParts({ uid, groups, extra = {} }: User): { groups: Part[]; extra: Part[]; uid: Part[] } {
  return {
    groups: groups.map((name) => ({ plural: "groups", name })),
    extra: Object.entries(extra).flatMap(([subresource, values]) =>
      values.map((name) => ({ plural: "userextras", subresource, name })),
    ),
    uid: uid ? [{ plural: "uids", name: uid }] : [],
  };
}

function unconstrained(wanted: User): Mode {
  const account = serviceAccountOf(wanted.username);
  const who = account ? { plural: "serviceaccounts", ...account } : { plural: "users", name: wanted.username };
  const { groups, extra, uid } = otherParts(wanted);
  const parts = [who, ...groups, ...extra, ...uid];
  return { name: "unconstrained", parts, groups: account ? serviceAccountGroups(account.namespace) : [] };
}

function withObjection(part: Part): Part {
  const { plural, name, subresource: key } = part;
  const object = (what: string, name?: string) => ({ plural, name, objection: `impersonating ${what}` });
  if (key === undefined && name === MASTERS) return object(`the ${MASTERS} group is not allowed`, name);
  if (key === undefined) return name ? part : object("the empty string group is not allowed");
  const [, domain = ""] = /^([^/]+)\/./.exec(key) ?? [];
  if (dnsSubdomain(domain).length > 0) {
    const why = `Invalid value: ${JSON.stringify(key)}: must be a domain-prefixed path (such as "acme.io/foo")`;
    return object(`an invalid key in extra is not allowed: extra.key: ${why}`);
  }
  return name ? part : object("the empty string value in extra is not allowed");
}

/** A node or a service account can be impersonated in these ways only by its name alone. */
function constrainedModes(wanted: User, sender: User): Mode[] {
  const { username } = wanted;
  const { groups, extra, uid } = otherParts(wanted);
  const account = serviceAccountOf(username);
  const nodeName = username.startsWith(NODE_USER_PREFIX) && username.slice(NODE_USER_PREFIX.length);
  if (!account && !nodeName) {
    const parts = [{ plural: "users", name: username }, ...uid, ...[...groups, ...extra].map(withObjection)];
    return [{ name: "user-info", parts, groups: [] }];
  }
  if (groups.length + extra.length + uid.length > 0) return [];
  if (account) {
    const parts = [{ plural: "serviceaccounts", ...account }];
    return [{ name: "serviceaccount", parts, groups: serviceAccountGroups(account.namespace) }];
  }
  const asNode = (mode: Mode["name"], name: string) => ({
    name: mode,
    parts: [{ plural: "nodes", name }],
    groups: [NODES_GROUP],
  });
  const arbitrary = asNode("arbitrary-node", String(nodeName));
  return associatedNodeOf(sender) === nodeName ? [asNode("associated-node", "*"), arbitrary] : [arbitrary];
}

function userOf({ username, uid, groups, extra }: User, mode: Mode): User {
  const stated = groups.length > 0 ? groups : mode.groups;
  const isAnonymous = username === anonymous.username || stated.some((group) => anonymous.groups.includes(group));
  return {
    username,
    uid,
    groups: [...new Set([...stated, ...(isAnonymous ? anonymous.groups : [AUTHENTICATED])])],
    extra,
  };
}

export class Impersonation {
  readonly #authorizer: Authorizer;
  readonly #release: Release;
  /** The mode that last worked for each sender. Upstream tries it first, and reports the first refusal. */
  readonly #lastModes = new Map<string, Mode["name"]>();

  constructor(authorizer: Authorizer, release: Release) {
    this.#authorizer = authorizer;
    this.#release = release;
  }

  /** Gives the user that the sender of `request` asks to act as, or throws a 403. */
  impersonate(request: Access, { username, groups = [], ...rest }: Partial<User>): User {
    if (!username) {
      const why = "groups, a uid or extras cannot be impersonated without a user";
      throw this.#release.minor >= 35 ? badRequest(why) : new StatusError(500, "", why);
    }
    const wanted = { ...rest, username, groups };
    const sender = request.user;
    const modes = [
      ...(this.#release.isOn("ConstrainedImpersonation") ? constrainedModes(wanted, sender) : []),
      unconstrained(wanted),
    ];
    const wasLast = ({ name }: Mode) => Number(name === this.#lastModes.get(sender.username));
    let firstRefusal: StatusError | undefined;
    for (const mode of modes.sort((a, b) => wasLast(b) - wasLast(a))) {
      const refusal = this.#refusalOf(mode, request);
      firstRefusal ??= refusal;
      if (refusal) continue;
      if (this.#lastModes.size === SENDERS_MAX) this.#lastModes.clear();
      this.#lastModes.set(sender.username, mode.name);
      return userOf(wanted, mode);
    }
    throw firstRefusal;
  }

  #refusalOf({ name, parts }: Mode, request: Access): StatusError | undefined {
    const { user } = request;
    const needs: (Access & Pick<Part, "objection">)[] =
      name === "unconstrained"
        ? parts.map((part) => ({
            ...part,
            user,
            verb: "impersonate",
            group: /^(uids|userextras)$/.test(part.plural) ? GROUP : "",
          }))
        : [
            { ...request, verb: `impersonate-on:${name}:${request.verb}` },
            ...parts.map((part) => ({ ...part, user, verb: `impersonate:${name}`, group: GROUP })),
          ];
    for (const { objection, ...access } of needs) {
      const decision = objection ? { allowed: false, reason: objection } : this.#authorizer.decide(access);
      if (!decision.allowed) return accessDenied(access, decision);
    }
    return undefined;
  }
}
