import type { Subject, Target } from "../protocol.ts";

export const linkTo = ({ kind, namespace, name }: Target) =>
  `#/${[kind, namespace, name].map(encodeURIComponent).join("/")}`;

export const queryIn = (hash: string) => new URLSearchParams(hash.split("?")[1]);

/** A link that cannot be read leads to the list of workloads. */
export function subjectOf(hash: string): Subject {
  const [, first, ...rest] = hash.split("?")[0]?.split("/") ?? [];
  if (first === "nodes" || first === "apply") return { view: first };
  try {
    const [namespace, name] = rest.map(decodeURIComponent);
    if (first && namespace && name) return { view: "object", target: { kind: first, namespace, name } };
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
  }
  return { view: "workloads" };
}
