import { clusterRoleBindings, roleBindings } from "../../../model/generated/resources.ts";
import type { RoleBinding, Subject } from "../../../model/generated/types.ts";
import type { Resource } from "../../../model/meta/resource.ts";
import { type Defaults, withDefaults } from "../../../model/schema/canonical.ts";
import { dnsSubdomain, pathSegment } from "../../../model/values/names.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { type Column, defineKind, type KindSource } from "../../kind.ts";
import type { Report } from "../../validation/report.ts";

const GROUP = "rbac.authorization.k8s.io";

const defaults: Defaults = {
  RoleRef: (reference) => (reference.apiGroup ? reference : { ...reference, apiGroup: GROUP }),
  Subject: (subject) =>
    subject.kind === "User" || subject.kind === "Group" ? withDefaults(subject, { apiGroup: GROUP }) : subject,
};

function validateSubject({ kind, name, namespace, apiGroup = "" }: Subject, at: Report, isNamespaced: boolean): void {
  if (!name) at.at("name").required();
  if (kind === "User" || kind === "Group") return at.at("apiGroup").oneOf(apiGroup, [GROUP]);
  if (kind !== "ServiceAccount") return at.at("kind").unsupported(kind, ["ServiceAccount", "User", "Group"]);
  if (name) at.at("name").format(name, dnsSubdomain);
  at.at("apiGroup").oneOf(apiGroup, [""]);
  if (!isNamespaced && !namespace) at.at("namespace").required();
}

function subjectsColumn(name: string, kind: string): Column<RoleBinding> {
  const label = (subject: Subject) =>
    kind === "ServiceAccount" ? `${subject.namespace ?? ""}/${subject.name}` : subject.name;
  return {
    name,
    wide: true,
    cell: ({ subjects = [] }) =>
      subjects
        .filter((each) => each.kind === kind)
        .map(label)
        .join(", "),
  };
}

function bindingKind(resource: Resource<RoleBinding>): KindSource {
  return defineKind<RoleBinding>({
    resource,
    nameFormat: pathSegment,
    defaults,
    createsOnUpdate: true,
    validate({ roleRef, subjects }, at, previous) {
      at.at("roleRef.apiGroup").oneOf(roleRef.apiGroup, [GROUP]);
      at.at("roleRef.kind").oneOf(roleRef.kind, resource.namespaced ? ["Role", "ClusterRole"] : ["ClusterRole"]);
      if (roleRef.name) at.at("roleRef.name").format(roleRef.name, pathSegment);
      else at.at("roleRef.name").required();
      at.at("subjects").each(subjects, (subject, at) => validateSubject(subject, at, resource.namespaced));
      if (previous && roleRef !== previous.roleRef)
        at.at("roleRef")
          .onUpdate()
          .invalid(roleRef, at.release.minor >= 37 ? "field is immutable" : "cannot change roleRef");
    },
    columns: [
      nameColumn,
      { name: "Role", cell: ({ roleRef }) => `${roleRef.kind}/${roleRef.name}` },
      ageColumn,
      subjectsColumn("Users", "User"),
      subjectsColumn("Groups", "Group"),
      subjectsColumn("ServiceAccounts", "ServiceAccount"),
    ],
  });
}

export const roleBindingKind = bindingKind(roleBindings);
export const clusterRoleBindingKind = bindingKind(clusterRoleBindings);
