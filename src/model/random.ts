/** Randomness for names, uids and tie-breaks. Keys and tokens never come from here. */
export interface Random {
  /** From 0 up to, but not including, `bound`. */
  below(bound: number): number;
}

/** xoshiro128** over four words of state. */
export function randomFromState(state: ArrayLike<number>): Random {
  let [a = 0, b = 0, c = 0, d = 0] = Array.from(state);
  const rotate = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits));
  return {
    below(bound) {
      const word = Math.imul(rotate(Math.imul(b, 5), 7), 9) >>> 0;
      const shifted = b << 9;
      c ^= a;
      d ^= b;
      b ^= c;
      a ^= d;
      c ^= shifted;
      d = rotate(d, 11);
      return Math.floor((word / 2 ** 32) * bound);
    },
  };
}

export function seededRandom(seed: number): Random {
  return randomFromState([0, 1, 2, 3].map((word) => scramble(fnv32(`${word}:${seed}`))));
}

function scramble(word: number): number {
  const mixed = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) ^ (mixed >>> 16);
}

export function fnv32(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash >>> 0;
}

/** No vowels and no look-alike digits, so that a generated name never spells a word. */
export const safeAlphabet = "bcdfghjklmnpqrstvwxz2456789";

export function randomSuffix(random: Random, length = 5): string {
  return Array.from({ length }, () => safeAlphabet[random.below(safeAlphabet.length)]).join("");
}

const hexBytes = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

export function randomHex(random: Random, bytes: number): string {
  const parts = new Array<string | undefined>(bytes);
  for (let index = 0; index < bytes; index++) parts[index] = hexBytes[random.below(256)];
  return parts.join("");
}

export function randomUid(random: Random): string {
  const hex = randomHex(random, 15);
  const variant = "89ab"[random.below(4)];
  const groups = [
    hex.slice(0, 8),
    hex.slice(8, 12),
    `4${hex.slice(12, 15)}`,
    variant + hex.slice(15, 18),
    hex.slice(18),
  ];
  return groups.join("-");
}
