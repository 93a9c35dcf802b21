import type { PolicyRule } from "../../model/generated/types.ts";

export interface ResourceAction {
  readonly verb: string;
  readonly group: string;
  readonly plural: string;
  readonly subresource?: string;
  readonly name?: string;
}

export interface PathAction {
  readonly verb: string;
  readonly path: string;
}

const has = (list: readonly string[] | undefined, value: string) =>
  list?.some((each) => each === "*" || each === value) ?? false;

export function ruleAllows(rule: PolicyRule, action: ResourceAction | PathAction): boolean {
  if (!has(rule.verbs, action.verb)) return false;
  if ("path" in action) {
    const matches = (url: string) =>
      url === action.path || (url.endsWith("*") && action.path.startsWith(url.replace(/\*+$/, "")));
    return rule.nonResourceURLs?.some(matches) ?? false;
  }
  const { group, plural, subresource, name = "" } = action;
  const isNamed = subresource
    ? has(rule.resources, `${plural}/${subresource}`) || rule.resources?.includes(`*/${subresource}`)
    : has(rule.resources, plural);
  return Boolean(isNamed) && has(rule.apiGroups, group) && (rule.resourceNames?.includes(name) ?? true);
}

/** What of the wanted rules the held ones do not allow, as upstream lists it: one line for each resource. */
export function permissionsBeyond(held: readonly PolicyRule[], wanted: readonly PolicyRule[]): string[] {
  const quoted = (values: readonly string[]) => `[${values.map((value) => JSON.stringify(value)).join(" ")}]`;
  const missing = new Map<string, Set<string>>();
  const check = (target: string, action: ResourceAction | PathAction) => {
    // A right to some names never covers a rule for all of them.
    const usable =
      "path" in action || action.name !== undefined ? held : held.filter(({ resourceNames }) => !resourceNames);
    if (!usable.some((rule) => ruleAllows(rule, action)))
      missing.set(target, (missing.get(target) ?? new Set()).add(action.verb));
  };
  for (const { verbs, apiGroups = [], resources = [], resourceNames = [undefined], nonResourceURLs = [] } of wanted) {
    for (const verb of verbs ?? []) {
      for (const path of nonResourceURLs) check(`NonResourceURLs:${quoted([path])}`, { verb, path });
      for (const [group, resource] of apiGroups.flatMap((group) =>
        resources.map((resource) => [group, resource] as const),
      )) {
        const [plural = "", ...below] = resource.split("/");
        for (const name of resourceNames) {
          const names = name === undefined ? "" : `, ResourceNames:${quoted([name])}`;
          const target = `APIGroups:${quoted([group])}, Resources:${quoted([resource])}${names}`;
          check(target, { verb, group, plural, subresource: below.join("/"), name });
        }
      }
    }
  }
  return [...missing].map(([target, verbs]) => `{${target}, Verbs:${quoted([...verbs])}}`).sort();
}
