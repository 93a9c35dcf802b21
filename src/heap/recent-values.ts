/**
 * Remembers what was derived from recent objects, in two generations of about `generationSize` each. Remembering it for
 * every object would take memory that no budget is charged for.
 */
export class RecentValues<Key extends object, Value> {
  readonly #generationSize: number;
  #recent = new WeakMap<Key, Value>();
  #older = new WeakMap<Key, Value>();
  #recentSize = 0;

  constructor(generationSize: number) {
    this.#generationSize = generationSize;
  }

  get(key: Key): Value | undefined {
    return this.#recent.get(key) ?? this.#older.get(key);
  }

  set(key: Key, value: Value, size: number): void {
    if (this.#recentSize > this.#generationSize) {
      this.#older = this.#recent;
      this.#recent = new WeakMap();
      this.#recentSize = 0;
    }
    this.#recentSize += size;
    this.#recent.set(key, value);
  }
}
