// `authorizer.group("apps").resource("deployments").namespace("a").check("create").allowed()`.

import type { User } from "../../../model/kinds/accounts.ts";
import type { AccessDecision } from "../../../model/telemetry/request-record.ts";
import type { Access } from "../../auth/access.ts";
import { fail } from "../errors.ts";
import { forEachType, type Library } from "../overloads.ts";

/** The access that an `authorizer` expression has described so far. Each method adds to it, and `check` decides it. */
export interface PendingCheck {
  readonly user: User;
  decide(access: Access): AccessDecision;
}

type ResourceCheck = PendingCheck & { readonly group: string; readonly plural: string };

function check(
  { decide, ...subject }: ResourceCheck | (PendingCheck & { path: string }),
  verb: string,
): AccessDecision {
  return decide({ ...subject, verb });
}

const nonEmpty = (what: string, text: string) => (text.trim() ? text : fail(`${what} must not be empty`));

export const authorization: Library = {
  "Authorizer#path(string): PathCheck": (asker: PendingCheck, path: string) => ({
    ...asker,
    path: nonEmpty("path", path),
  }),
  "Authorizer#group(string): GroupCheck": (asker: PendingCheck, group: string) => ({ ...asker, group }),
  "Authorizer#serviceAccount(string, string): Authorizer": (asker: PendingCheck, namespace: string, name: string) => {
    const groups = ["system:serviceaccounts", `system:serviceaccounts:${namespace}`];
    return { ...asker, user: { username: `system:serviceaccount:${namespace}:${name}`, groups } };
  },
  "GroupCheck#resource(string): ResourceCheck": (asker: PendingCheck, plural: string) => ({
    ...asker,
    plural: nonEmpty("resource", plural),
  }),
  ...forEachType(["subresource", "namespace", "name", "fieldSelector", "labelSelector"], (field) => ({
    [`ResourceCheck#${field}(string): ResourceCheck`]: (asker: ResourceCheck, text: string) => ({
      ...asker,
      [field]: text,
    }),
  })),
  "ResourceCheck#check(string): Decision": check,
  "PathCheck#check(string): Decision": check,
  "Decision#allowed(): bool": ({ allowed }: AccessDecision) => allowed,
  // Authorizers read from memory, and cannot fail.
  "Decision#errored(): bool": () => false,
  "Decision#error(): string": () => "",
  "Decision#reason(): string": ({ reason = "" }: AccessDecision) => reason,
};
