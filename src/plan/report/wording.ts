import type { KubeObject } from "../../model/meta/object.ts";

export const titleOf = ({ kind, metadata }: KubeObject) => `${kind} ${metadata.name}`;

/** Joins items as in `a, b and c`, or as in `a, b and 7 more` if there are more than `max`. */
export function listed(items: readonly string[], max = 10): string {
  const shown = items.length > max ? [...items.slice(0, max), `${items.length - max} more`] : items;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}`;
}

export const sentence = (text: string) => (text.endsWith(".") ? text : `${text}.`);
