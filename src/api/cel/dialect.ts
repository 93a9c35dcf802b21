/** What an expression may use, which depends on the release and on where the expression stands. */
export interface Dialect {
  /** The minor version of the release. */
  readonly minor: number;
  /** Only device selectors have `cel.bind`. */
  readonly hasBindings?: boolean;
  /** Only mutations have initializers and `jsonpatch.escapeKey`. */
  readonly isMutation?: boolean;
}
