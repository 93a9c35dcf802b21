/** Randomness for names, uids and tie-breaks. Keys and tokens never come from here. */
export interface Random {
  /** Returns a whole number from 0 up to, but not including, `bound`. */
  below(bound: number): number;
}

/** xoshiro128** over four words of state. */
export function randomFromState(state: ArrayLike<number>): Random {
  // The state is in a typed array, because V8 may allocate for each step of a variable that holds over 31 bits.
  const words = Int32Array.from(state);
  const rotate = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits));
  return {
    below(bound) {
      const a = words[0] ?? 0;
      const b = words[1] ?? 0;
      const c = (words[2] ?? 0) ^ a;
      const d = (words[3] ?? 0) ^ b;
      const word = Math.imul(rotate(Math.imul(b, 5), 7), 9) >>> 0;
      words[0] = a ^ d;
      words[1] = b ^ c;
      words[2] = c ^ (b << 9);
      words[3] = rotate(d, 11);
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

/** The alphabet of generated names has no vowels and no look-alike digits, so that a name never spells a word. */
export const safeAlphabet = "bcdfghjklmnpqrstvwxz2456789";

export function randomSuffix(random: Random, length = 5): string {
  let suffix = "";
  while (suffix.length < length) suffix += safeAlphabet[random.below(safeAlphabet.length)];
  return suffix;
}

const hexDigits = Array.from("0123456789abcdef", (digit) => digit.charCodeAt(0));
const uidPattern = Array.from("xxxxxxxx-xxxx-4xxx-xxxx-xxxxxxxxxxxx", (character) => character.charCodeAt(0));
const ANY_DIGIT = "x".charCodeAt(0);
const VARIANT_PLACE = 19;

const randomDigit = (random: Random) => hexDigits[random.below(16)] ?? 0;

// Ids are built from character codes so that they are flat strings. Objects keep them, and would keep every piece.
export function randomHex(random: Random, bytes: number): string {
  const codes: number[] = [];
  while (codes.length < 2 * bytes) codes.push(randomDigit(random));
  return String.fromCharCode(...codes);
}

export function randomUid(random: Random): string {
  const codes = uidPattern.map((code) => (code === ANY_DIGIT ? randomDigit(random) : code));
  codes[VARIANT_PLACE] = hexDigits[8 + random.below(4)] ?? 0;
  return String.fromCharCode(...codes);
}
