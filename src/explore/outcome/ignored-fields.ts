import { wildcardMatcher } from "../../model/values/wildcard.ts";

/** What `--ignore` leaves out. */
export class IgnoredFields {
  readonly #matchers: readonly ((text: string) => boolean)[];

  /** Each pattern is `KIND` or `KIND.FIELD`, in which `*` stands for any text. */
  constructor(patterns: readonly string[]) {
    this.#matchers = patterns.flatMap((pattern) => [pattern, `${pattern}.*`, `${pattern}[*`]).map(wildcardMatcher);
  }

  has(kind: string, field?: string): boolean {
    return this.#matchers.some((matches) => matches(field ? `${kind}.${field}` : kind));
  }
}
