import { namespaces } from "../../../model/generated/resources.ts";
import type { Namespace } from "../../../model/generated/types.ts";
import { isDeleting, withMetadata } from "../../../model/meta/object.ts";
import { withDefaults } from "../../../model/schema/canonical.ts";
import { dnsLabel, qualifiedName } from "../../../model/values/names.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, statusSubresource } from "../../kind.ts";
import { validateFinalizerDomain } from "../../validation/metadata.ts";
import type { Report } from "../../validation/report.ts";

const NAME_LABEL = "kubernetes.io/metadata.name";

function withNameLabel(namespace: Namespace): Namespace {
  const { name, labels } = namespace.metadata;
  if (!name || labels?.[NAME_LABEL] === name) return namespace;
  return withMetadata(namespace, { labels: { ...labels, [NAME_LABEL]: name } });
}

function validateFinalizer(finalizer: string, at: Report): void {
  at.format(finalizer, qualifiedName);
  validateFinalizerDomain(finalizer, at);
}

export const namespaceKind = defineKind<Namespace>({
  resource: namespaces,
  nameFormat: dnsLabel,
  defaults: {
    Namespace: withNameLabel,
    NamespaceStatus: (status) => withDefaults(status, { phase: "Active" }),
  },
  prepare(next, previous) {
    if (previous) return { ...next, spec: previous.spec };
    // A generated name was not yet known when defaults were applied.
    const { finalizers = [] } = next.spec;
    return {
      ...withNameLabel(next),
      spec: { finalizers: finalizers.includes("kubernetes") ? finalizers : [...finalizers, "kubernetes"] },
    };
  },
  validate({ spec }, at) {
    for (const finalizer of spec.finalizers ?? []) validateFinalizer(finalizer, at.at("spec.finalizers"));
  },
  beginDeletion: (namespace) => ({ ...namespace, status: { ...namespace.status, phase: "Terminating" } }),
  holdsDeletion: ({ spec }) => spec.finalizers !== undefined,
  returnsDeleted: true,
  subresources: {
    finalize: {
      type: "part",
      verbs: ["update"],
      ignored: [["status"]],
      prepare: (next, previous) => ({ ...next, status: previous.status }),
      validate: ({ spec }, at) => at.at("spec.finalizers").each(spec.finalizers, validateFinalizer),
    },
    status: statusSubresource({
      validate(next, at) {
        const expected = isDeleting(next) ? "Terminating" : "Active";
        if (next.status.phase !== expected) at.at("status.Phase").invalid(next.status.phase, `must be ${expected}`);
      },
    }),
  },
  selectableFields: { "status.phase": ({ status }) => status.phase },
  columns: [nameColumn, { name: "Status", cell: ({ status }) => status.phase ?? "" }, ageColumn],
});
