// How generated facts say which releases have them. A release is named here by its minor version: 34 is 1.34.

/** The releases that have something. An absent end is open. */
export interface Lifetime {
  readonly since?: number;
  /** The last release that has it. */
  readonly until?: number;
}

/** What was different up to a release. A null stands for a fact that was absent. */
export type Earlier<Facts> = { readonly until: number } & { readonly [Key in keyof Facts]?: Facts[Key] | null };

/** Facts as the last release that has them gives them. `earlier` goes back from there, one change at a time. */
export type Versioned<Facts> = Facts & Lifetime & { readonly earlier?: readonly Earlier<Facts>[] };

export function existsIn({ since = 0, until = Infinity }: Lifetime, minor: number): boolean {
  return since <= minor && minor <= until;
}

/** The facts in a release or, if it lacks them, in the nearest that has them. */
export function factsIn<Facts extends object>(versioned: Versioned<Facts>, minor: number): Facts {
  if (!versioned.earlier && !versioned.since && !versioned.until) return versioned;
  const { since: _, until: __, earlier = [], ...latest } = versioned;
  const facts: Record<string, unknown> = latest;
  for (const { until, ...changes } of earlier) {
    if (until < minor) break;
    for (const [key, value] of Object.entries(changes)) {
      if (value === null) delete facts[key];
      else facts[key] = value;
    }
  }
  return facts as Facts;
}
