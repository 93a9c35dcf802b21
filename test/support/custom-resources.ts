import { defineResource } from "../../src/model/meta/resource.ts";

/** A namespaced CRD in the group `example.com`, with a `scale` subresource and no schema to speak of. */
export function customResource(kind, plural, shortNames = []) {
  const scale = {
    specReplicasPath: ".spec.replicas",
    statusReplicasPath: ".status.replicas",
    labelSelectorPath: ".status.selector",
  };
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    resource: defineResource({
      group: "example.com",
      version: "v1",
      kind,
      plural,
      singular: kind.toLowerCase(),
      namespaced: true,
    }),
    definition: {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `${plural}.example.com` },
      spec: {
        group: "example.com",
        scope: "Namespaced",
        names: { kind, plural, shortNames },
        versions: [{ name: "v1", served: true, storage: true, schema, subresources: { scale } }],
      },
    },
    object: (name, metadata = {}, rest = {}) => ({
      apiVersion: "example.com/v1",
      kind,
      metadata: { name, ...metadata },
      ...rest,
    }),
  };
}
