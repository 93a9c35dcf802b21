const REMEMBERED_MAX = 1_000;
const REMEMBERED_LENGTH_MAX = 200;

/** Memoizes a function that is given the same few short texts again and again. */
export function rememberingText<T>(compute: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    const known = results.get(text);
    if (known !== undefined) return known;
    const result = compute(text);
    if (results.size >= REMEMBERED_MAX) results.clear();
    if (text.length <= REMEMBERED_LENGTH_MAX) results.set(text, result);
    return result;
  };
}
