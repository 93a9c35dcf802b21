import type { KubeObject } from "../meta/object.ts";
import { compareText } from "../values/json.ts";

const marks: Readonly<Record<string, readonly string[]>> = {
  StorageClass: ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"],
  IngressClass: ["ingressclass.kubernetes.io/is-default-class"],
};

/** If several classes are marked as the default, the newest wins. */
export function defaultClassAmong<T extends KubeObject>(classes: Iterable<T>): T | undefined {
  return [...classes]
    .filter(({ kind, metadata }) => marks[kind]?.some((mark) => metadata.annotations?.[mark] === "true"))
    .sort(
      (a, b) =>
        compareText(b.metadata.creationTimestamp, a.metadata.creationTimestamp) ||
        compareText(a.metadata.name, b.metadata.name),
    )[0];
}
