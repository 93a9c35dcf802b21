import type { PodSpec } from "../../model/generated/types.ts";
import type { NamedImage } from "../protocol.ts";

export function imagesIn(spec: PodSpec | undefined): NamedImage[] {
  const containers = [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])];
  return containers.map(({ name, image = "" }) => ({ name, image }));
}
