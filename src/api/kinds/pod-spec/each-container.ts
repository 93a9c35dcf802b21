import type { Container, PodSpec } from "../../../model/generated/types.ts";

const containerLists = ["initContainers", "containers", "ephemeralContainers"] as const;

/** Visits init, main and ephemeral containers, each with its path inside the spec. */
export function eachContainer(spec: PodSpec, visit: (container: Container, path: string) => void): void {
  for (const list of containerLists) {
    spec[list]?.forEach((container, index) => {
      visit(container, `${list}[${index}]`);
    });
  }
}
