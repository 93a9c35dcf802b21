// Flux's `postBuild` substitution, which edits the text of each object after kustomize has built it.

export interface Variables {
  readonly values: ReadonlyMap<string, string>;
  /** Whether every source of variables was read, so that a variable with no value is truly unset. */
  readonly isComplete: boolean;
}

/** Matches `$$` before a brace, or `${NAME}` with an optional operation, whose argument may hold one more variable. */
const expression = /\$\$(?=\{)|\$\{(#?)([A-Za-z_]\w*)((?:[^{}]|\{[^{}]*\})*)\}/g;

const optOut = /^\s+kustomize\.toolkit\.fluxcd\.io\/substitute: ["']?disabled/m;

/** Undefined for an operation that is not supported. */
function operated(value: string, operation: string): string | undefined {
  if (operation === "") return value;
  if (operation === "^^" || operation === ",,") return operation === "^^" ? value.toUpperCase() : value.toLowerCase();
  const [, start, length] = /^:(\d+)(?::(\d+))?$/.exec(operation) ?? [];
  if (start) return value.slice(Number(start), length ? Number(start) + Number(length) : undefined);
  const [, all, from, to = ""] = /^\/(\/?)([^/#%*?][^/*?]*)(?:\/(.*))?$/.exec(operation) ?? [];
  if (from) return all ? value.replaceAll(from, () => to) : value.replace(from, () => to);
  const [, end, affix] = /^([#%])\1?([^*?]+)$/.exec(operation) ?? [];
  if (!affix) return undefined;
  if (end === "#") return value.startsWith(affix) ? value.slice(affix.length) : value;
  return value.endsWith(affix) ? value.slice(0, -affix.length) : value;
}

function expanded(text: string, variables: Variables): string {
  return text.replace(expression, (whole, measures: string, name: string | undefined, operation: string) => {
    if (name === undefined) return "$";
    const value = variables.values.get(name);
    const fallback = /^(?::[-=]|[-=])(.*)$/s.exec(operation)?.[1];
    if (fallback !== undefined) return value || expanded(fallback, variables);
    if (value === undefined && !variables.isComplete) return whole;
    return measures ? String(value?.length ?? 0) : (operated(value ?? "", operation) ?? whole);
  });
}

/** A variable whose value is not known stays as it is written. */
export function substitute(document: string, variables: Variables): string {
  return optOut.test(document) ? document : expanded(document, variables);
}
