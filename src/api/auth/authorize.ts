import { forbidden } from "../../model/errors.ts";
import type { User } from "../request.ts";
import { MASTERS } from "./users.ts";

export interface ResourceAccess {
  readonly user: User;
  readonly verb: string;
  readonly group: string;
  readonly plural: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
}

export interface PathAccess {
  readonly user: User;
  readonly verb: string;
  readonly path: string;
}

export type Access = ResourceAccess | PathAccess;

const publicPaths = ["/healthz", "/livez", "/readyz", "/version", "/version/"];

export function authorize(access: Access): void {
  if (access.user.groups.includes(MASTERS)) return;
  if ("path" in access && access.verb === "get" && publicPaths.includes(access.path)) return;
  const who = `User ${JSON.stringify(access.user.username)} cannot ${access.verb}`;
  if ("path" in access) throw forbidden({ group: "", plural: "" }, "", `${who} path ${JSON.stringify(access.path)}`);
  const { group, plural, subresource, namespace, name = "" } = access;
  const what = `resource "${plural}${subresource ? `/${subresource}` : ""}" in API group "${group}"`;
  throw forbidden(
    access,
    name,
    `${who} ${what} ${namespace ? `in the namespace "${namespace}"` : "at the cluster scope"}`,
  );
}
