// What must be true of the store after every single write, however requests interleave.

import assert from "node:assert/strict";
import {
  customResourceDefinitions,
  jobs,
  namespaces,
  pods,
  secrets,
  services,
} from "../../../src/model/generated/resources.ts";
import type { Cache } from "../../../src/store/cache.ts";
import { QUOTA_NAMESPACE, SECRETS_MAX, widgets } from "./requests.ts";

export function checkInvariants(stored: Cache): void {
  for (const resource of [services, secrets, widgets]) {
    for (const { kind, metadata } of stored.list(resource)) {
      assert(
        stored.get(namespaces, { name: metadata.namespace }),
        `${kind} ${metadata.name} has outlived its namespace`,
      );
    }
  }
  const isDefined = stored.get(customResourceDefinitions, { name: String(widgets.id) });
  assert(isDefined || [...stored.list(widgets)].length === 0, "a Widget has outlived its definition");

  const held = [...stored.list(services)].flatMap(({ spec }) => [spec.clusterIP, spec.ports[0].nodePort ?? []].flat());
  assert(new Set(held).size === held.length, `two Services share an address or a port: ${held}`);

  const secretCount = [...stored.list(secrets, QUOTA_NAMESPACE)].length;
  assert(secretCount <= SECRETS_MAX, `${secretCount} Secrets are more than the quota of ${SECRETS_MAX}`);

  for (const { metadata, spec } of stored.list(jobs)) {
    const owned = [...stored.list(pods)].filter((pod) => pod.metadata.ownerReferences[0].uid === metadata.uid);
    assert(owned.length <= spec.parallelism, `Job ${metadata.name} has ${owned.length} of ${spec.parallelism} pods`);
  }
}
