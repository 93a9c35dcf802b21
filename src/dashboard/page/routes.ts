import type { ObjectRef, PageRoute } from "../protocol.ts";

export const linkTo = ({ kind, namespace, name }: ObjectRef) =>
  `#/${[kind, namespace, name].map(encodeURIComponent).join("/")}`;

export const isCustom = ({ kind }: ObjectRef) => kind.includes(".");

export const queryIn = (hash: string) => new URLSearchParams(hash.split("?")[1]);

/** Parses the URL's fragment. One that cannot be parsed leads to the list of workloads. */
export function routeOf(hash: string): PageRoute {
  const [, first, ...rest] = hash.split("?")[0]?.split("/") ?? [];
  if (first === "custom" || first === "nodes" || first === "apply") return { view: first };
  try {
    const [namespace, name] = rest.map(decodeURIComponent);
    if (first && namespace !== undefined && name) return { view: "object", target: { kind: first, namespace, name } };
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
  }
  return { view: "workloads" };
}
