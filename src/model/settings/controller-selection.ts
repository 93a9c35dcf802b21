/**
 * Whether `--controllers` selects a controller. `deployment,replicaset` selects only those two, `-deployment` all but
 * that one, `none` no controller and `*` all of them.
 */
export function isSelected(name: string, selection: readonly string[]): boolean {
  const startsFromAll = selection.includes("*") || selection.every((word) => word.startsWith("-"));
  return !selection.includes(`-${name}`) && (startsFromAll || selection.includes(name));
}
