/** An expression that cannot be parsed, or whose types do not fit. */
export class CompileError extends Error {
  /** Where in the source the fault is. */
  readonly offset: number;

  constructor(message: string, offset: number) {
    super(message);
    this.offset = offset;
  }
}

/** An expression that has no value for these inputs. `||`, `&&`, `all` and `exists` can absorb one. */
export class EvaluationError {
  readonly message: string;

  // This class does not extend `Error`, because a loop may absorb thousands and stack traces are slow.
  constructor(message: string) {
    this.message = message;
  }
}

export function fail(message: string): never {
  throw new EvaluationError(message);
}
