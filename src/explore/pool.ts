import pLimit, { type LimitFunction } from "p-limit";

/** Runs tasks side by side. After a failure it starts no more, but lets those under way end, so that no process is left. */
export class Pool {
  total = 0;
  done = 0;
  readonly #limit: LimitFunction;
  readonly #onChange: (pool: Pool) => void;
  readonly #tasks: Promise<void>[] = [];
  #failure: { readonly error: unknown } | undefined;

  constructor(jobs: number, onChange: (pool: Pool) => void = () => {}) {
    this.#limit = pLimit(jobs);
    this.#onChange = onChange;
  }

  /** The task starts no sooner than `after` resolves. The result never rejects: `finish` does. */
  add(task: () => Promise<void>, after?: Promise<void>): Promise<void> {
    const perform = async () => {
      try {
        if (!this.#failure) await task();
      } catch (error) {
        this.#failure ??= { error };
      }
      this.done++;
      this.#onChange(this);
    };
    const performing = Promise.resolve(after).then(() => this.#limit(perform));
    this.#tasks.push(performing);
    this.total++;
    this.#onChange(this);
    return performing;
  }

  async finish(): Promise<void> {
    await Promise.all(this.#tasks);
    if (this.#failure) throw this.#failure.error;
  }
}
