// The label and annotations by which Helm tells a release's objects from others.

import { StatusError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { JsonObject } from "../../model/values/json.ts";
import type { Root } from "../deployers/root.ts";
import { objectAt } from "../fields.ts";

const RELEASE_NAME = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE = "meta.helm.sh/release-namespace";
const MANAGED_BY = "app.kubernetes.io/managed-by";

function ownerOf(live: KubeObject | undefined) {
  const { [RELEASE_NAME]: name, [RELEASE_NAMESPACE]: namespace } = live?.metadata.annotations ?? {};
  return name === undefined ? undefined : { name, namespace };
}

/** Helm marks every object, whatever the chart says. If the release's name is not known, the live marks are kept. */
export function withOwnership(object: JsonObject, { deployer, namespace }: Root, live?: KubeObject): JsonObject {
  const name = deployer.release?.name;
  const owner = name === undefined ? ownerOf(live) : { name, namespace };
  if (!owner) return object;
  const metadata = objectAt(object, "metadata");
  const marks = { [RELEASE_NAME]: owner.name, [RELEASE_NAMESPACE]: owner.namespace };
  const annotations = { ...objectAt(metadata, "annotations"), ...marks };
  const labels = { ...objectAt(metadata, "labels"), [MANAGED_BY]: "Helm" };
  return { ...object, metadata: { ...metadata, annotations, labels } };
}

/** Throws Helm's refusal if an object that the release's last manifest lacks is not marked as the release's. */
export function checkOwnership(live: KubeObject, { deployer: { release }, namespace }: Root): void {
  if (release?.takesOwnership) return;
  const owner = ownerOf(live);
  const refuse = (message: string) => new StatusError(409, "AlreadyExists", message);
  if (owner && release?.name !== undefined && (owner.name !== release.name || owner.namespace !== namespace))
    throw refuse(`It belongs to the release ${owner.namespace}/${owner.name}, and Helm does not take it over.`);
  if (!owner || live.metadata.labels?.[MANAGED_BY] !== "Helm")
    throw refuse("It exists, and Helm does not take over what is not part of the release.");
}
