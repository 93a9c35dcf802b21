// Tells which names are the same in every run, and which have a random part.
import type { KubeObject } from "../../model/meta/object.ts";

const words = /[a-zA-Z0-9]+/g;
/** A shorter word that is random in a name may well be meant in a value. */
const RANDOM_WORD_LENGTH_MIN = 4;

export class Names {
  readonly #constantWords: ReadonlySet<string>;
  readonly #patterns: ReadonlySet<string>;
  /** Every comparison asks again for the names of the whole set-up. */
  readonly #patternsByName = new Map<string, string>();

  /** Learns from the objects of each fault-free run. A word of a name is random unless every run has it. */
  constructor(runs: readonly (readonly KubeObject[])[]) {
    const names = runs.map((objects) => objects.map(({ metadata }) => metadata.name));
    const [first = [], ...others] = names.map((each) => new Set(each.flatMap((name) => name.match(words) ?? [])));
    this.#constantWords = new Set([...first].filter((word) => others.every((other) => other.has(word))));
    this.#patterns = new Set(names.flat().map((name) => this.#masked(name)));
  }

  /** The name with `*` for its random words, as in `backup-*`. A name that fits no pattern stays as it is. */
  patternOf(name: string): string {
    const known = this.#patternsByName.get(name);
    if (known) return known;
    const masked = this.#masked(name);
    const pattern = this.#patterns.has(masked) ? masked : name;
    this.#patternsByName.set(name, pattern);
    return pattern;
  }

  /** Returns a function that masks the random words of these objects' names wherever they stand in a text. */
  maskerFor(objects: readonly KubeObject[]): (text: string) => string {
    const random = new Set(
      objects
        .flatMap(({ metadata: { name } }) => (this.patternOf(name) === name ? [] : (name.match(words) ?? [])))
        .filter((word) => !this.#constantWords.has(word) && word.length >= RANDOM_WORD_LENGTH_MIN),
    );
    return (text) => text.replace(words, (word) => (random.has(word) ? "*" : word));
  }

  #masked(name: string): string {
    return name.replace(words, (word) => (this.#constantWords.has(word) ? word : "*"));
  }
}
