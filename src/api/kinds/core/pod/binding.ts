// Assigning a pod to a node, through `pods/binding` or the older `bindings` resource.

import { bindings, pods } from "../../../../model/generated/resources.ts";
import type { Binding, Pod } from "../../../../model/generated/types.ts";
import { withCondition } from "../../../../model/meta/conditions.ts";
import { badRequest, conflict, notFound, StatusError } from "../../../../model/meta/errors.ts";
import { isDeleting, keyOf } from "../../../../model/meta/object.ts";
import { canonicalize } from "../../../../model/schema/canonical.ts";
import { structSchema } from "../../../../model/schema/schema.ts";
import { pathSegment } from "../../../../model/values/names.ts";
import type { Context } from "../../../context.ts";
import { defineKind, type Operation } from "../../../kind.ts";
import type { Reply } from "../../../request.ts";
import { Report } from "../../../validation/report.ts";

export const created: Reply = {
  code: 201,
  body: { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success", code: 201 },
};

function checkTarget({ target }: Binding): void {
  const at = new Report();
  if (target.kind && target.kind !== "Node") at.at("target.kind").unsupported(target.kind, ["Node", "<empty>"]);
  at.at("target").requiredFields(target, "name");
  // Upstream reports these as a failure of its own, not as an invalid object.
  if (at.causes.length > 0)
    throw new StatusError(500, "", at.causes.map(({ field, message }) => `${field}: ${message}`).join(", "));
}

function checkBindable(pod: Pod, { metadata }: Binding): void {
  const { name } = pod.metadata;
  for (const [field, label] of [
    ["uid", "UID"],
    ["resourceVersion", "ResourceVersion"],
  ] as const) {
    if (!metadata[field] || metadata[field] === pod.metadata[field]) continue;
    const why = `Precondition failed: ${label} in precondition: ${metadata[field]}, ${label} in object meta: ${pod.metadata[field]}`;
    const key = `/registry/pods/${keyOf(pod.metadata)}`;
    throw conflict(
      pods,
      name,
      `StorageError: invalid object, Code: 4, Key: ${key}, ResourceVersion: 0, AdditionalErrorMsg: ${why}`,
    );
  }
  const refuse = (why: string) => conflict({ group: "", plural: "pods/binding" }, name, `pod ${name} ${why}`);
  if (isDeleting(pod)) throw refuse("is being deleted, cannot be assigned to a host");
  if (pod.spec.nodeName) throw refuse(`is already assigned to node "${pod.spec.nodeName}"`);
  if (pod.spec.schedulingGates) throw refuse("has non-empty .spec.schedulingGates");
}

function bound(pod: Pod, { metadata, target }: Binding, { clock, release }: Context): Pod {
  const { annotations } = metadata;
  const labels = release.isOn("PodTopologyLabelsAdmission") ? metadata.labels : undefined;
  const conditions = withCondition(pod.status.conditions, { type: "PodScheduled", status: "True" }, clock.now());
  const nominatedNodeName = release.isOn("ClearingNominatedNodeNameAfterBinding")
    ? undefined
    : pod.status.nominatedNodeName;
  const next = {
    ...pod,
    metadata:
      annotations || labels
        ? {
            ...pod.metadata,
            labels: { ...pod.metadata.labels, ...labels },
            annotations: { ...pod.metadata.annotations, ...annotations },
          }
        : pod.metadata,
    spec: { ...pod.spec, nodeName: target.name },
    status: { ...pod.status, conditions, nominatedNodeName },
  };
  return canonicalize(next, structSchema("Pod"), { previous: pod });
}

async function bind(binding: Binding, context: Context): Promise<Reply> {
  const { request, storage } = context;
  checkTarget(binding);
  const { name } = binding.metadata;
  for (;;) {
    const pod = storage.get(pods, { namespace: request.namespace, name });
    if (!pod) throw notFound(pods, name);
    checkBindable(pod, binding);
    if (request.dryRun || (await storage.put(pods, bound(pod, binding, context), pod, request))) return created;
  }
}

export const podBinding: Operation = {
  type: "operation",
  verbs: ["create"],
  responseKind: { group: "", version: "", kind: "Binding" },
  bodySchema: "Binding",
  async handle(body, context) {
    const binding = body as Binding;
    if (binding.metadata.name !== context.request.name)
      throw badRequest("name in URL does not match name in Binding object");
    return bind(binding, context);
  },
};

export const bindingKind = defineKind<Binding>({ resource: bindings, nameFormat: pathSegment, answer: bind });
