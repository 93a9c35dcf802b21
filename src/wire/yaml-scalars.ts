// Unquoted scalars as Kubernetes reads them, which is neither YAML 1.1 nor 1.2: `on` is true, `0644` and `0o644` are
// both 420, and `1:30` and `2024-01-01` are strings.
import { numberOfLiteral } from "./json-reader.ts";

export type YamlScalar = null | boolean | number | bigint | string;

const spellings = (value: YamlScalar, words: string) => words.split(" ").map((word) => [word, value] as const);
const keywords = new Map([
  ...spellings(null, " ~ null Null NULL"),
  ...spellings(true, "y Y yes Yes YES on On ON true True TRUE"),
  ...spellings(false, "n N no No NO off Off OFF false False FALSE"),
  ...spellings(Number.NaN, ".nan .NaN .NAN"),
  ...spellings(Number.POSITIVE_INFINITY, ".inf .Inf .INF +.inf +.Inf +.INF"),
  ...spellings(Number.NEGATIVE_INFINITY, "-.inf -.Inf -.INF"),
]);
const integer = /^([+-]?)(0x[\da-f]{1,64}|0o?[0-7]{1,64}|0b[01]{1,64}|[1-9]\d{0,19})$/i;
const float = /^[+-]?(\.\d+|\d+(\.\d*)?)(e[+-]?\d+)?$/i;

export function resolvePlainScalar(text: string): YamlScalar {
  const keyword = keywords.get(text);
  if (keyword !== undefined) return keyword;
  if (!/^([\d+-]|\.\d)/.test(text)) return text;
  const compact = text.replaceAll("_", "");
  const [, sign, size] = integer.exec(compact) ?? [];
  if (size !== undefined) {
    const exact = BigInt(size.replace(/^0(?=\d)/, "0o"));
    if (exact < 2n ** 64n) return numberOfLiteral(String(sign === "-" ? -exact : exact));
  }
  const number = float.test(compact) ? Number(compact) : Number.NaN;
  // Upstream converts YAML to JSON text first, and there 1e18 becomes an integer.
  return Number.isFinite(number) ? numberOfLiteral(String(number)) : text;
}

/** Formats a float as Go does: 1234567.5 becomes `1.2345675e+06`. */
export function formatFloat(number: number): string {
  const size = Math.abs(number);
  if (size >= 1e-4 && size < 1e6) return String(number);
  return number.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
}
