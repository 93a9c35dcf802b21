export type QuantityFormat = "binary" | "decimal" | "exponent";

/** An exact amount, in billionths, and the notation it was written in. */
export interface Quantity {
  readonly nanos: bigint;
  readonly format: QuantityFormat;
}

const NANOS = 10n ** 9n;
const MILLI_NANOS = 10n ** 6n;
const BINARY_NANOS_MAX = (2n ** 63n - 1n) * NANOS;
/** The limit on digits keeps `1e999999999` from being multiplied out. */
const DIGITS_MAX = 400;
const CACHE_SIZE_MAX = 2_000;

const decimalSuffixes = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const binarySuffixes = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const syntax = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+)|([numkMGTPE]|[KMGTPE]i))?$/;

interface Parsed extends Quantity {
  /** Upstream keeps some spellings as they came, `+1` and `1.500` among them. */
  readonly keepsSpelling: boolean;
}

const cache = new Map<string, Parsed>();

function divideAwayFromZero(value: bigint, divisor: bigint): bigint {
  return (value + (value < 0n ? 1n - divisor : divisor - 1n)) / divisor;
}

function parse(text: string): Parsed | undefined {
  const known = cache.get(text);
  if (known) return known;
  const match = text && text.length <= DIGITS_MAX ? syntax.exec(text) : null;
  if (!match) return undefined;
  const [, sign, whole = "", fraction = "", exponent, suffix = ""] = match;
  const format = exponent ? "exponent" : suffix.endsWith("i") ? "binary" : "decimal";
  const power = format === "decimal" ? decimalSuffixes.indexOf(suffix) * 3 - 9 : Number(exponent ?? 0);
  if (Math.abs(power) > DIGITS_MAX) return undefined;

  const digits = (whole.replace(/^0+/, "") || "0") + fraction;
  const scale = power - fraction.length;
  let size = BigInt(digits) * (format === "binary" ? 1024n ** BigInt(binarySuffixes.indexOf(suffix)) : 1n);
  size = scale >= -9 ? size * 10n ** BigInt(scale + 9) : divideAwayFromZero(size, 10n ** BigInt(-9 - scale));
  if (format === "binary" && size > BINARY_NANOS_MAX) size = BINARY_NANOS_MAX;

  const keepsSpelling =
    format === "binary"
      ? !fraction && BigInt(digits) % 8n !== 0n && digits.length + binarySuffixes.indexOf(suffix) * 3 <= 14
      : scale % 3 === 0 && scale >= -9 && digits.length <= 18 && !/^0|000$/.test(digits);
  const parsed: Parsed = { nanos: sign === "-" ? -size : size, format, keepsSpelling };
  if (cache.size >= CACHE_SIZE_MAX) cache.clear();
  cache.set(text, parsed);
  return parsed;
}

export function parseQuantity(text: string): Quantity | undefined {
  return parse(text);
}

export function formatQuantity({ nanos, format }: Quantity): string {
  if (nanos === 0n) return "0";
  if (format === "binary" && nanos % NANOS === 0n && (nanos >= 1024n * NANOS || nanos <= -1024n * NANOS)) {
    let amount = nanos / NANOS;
    let step = 0;
    for (; amount % 1024n === 0n && step < binarySuffixes.length - 1; step++) amount /= 1024n;
    return `${amount}${binarySuffixes[step]}`;
  }
  const stepMax = format === "exponent" ? Number.POSITIVE_INFINITY : decimalSuffixes.length - 1;
  let amount = nanos;
  let step = 0;
  for (; amount % 1000n === 0n && step < stepMax; step++) amount /= 1000n;
  if (format !== "exponent") return `${amount}${decimalSuffixes[step]}`;
  return step === 3 ? `${amount}` : `${amount}e${step * 3 - 9}`;
}

/** The spelling that the server answers with: `0.5` becomes `500m`, and `1024Mi` becomes `1Gi`. */
export function canonicalQuantity(text: string, roundsToMilli = false): string | undefined {
  const quantity = parse(text);
  if (!quantity) return undefined;
  const nanos = roundsToMilli ? divideAwayFromZero(quantity.nanos, MILLI_NANOS) * MILLI_NANOS : quantity.nanos;
  return quantity.keepsSpelling && nanos === quantity.nanos ? text : formatQuantity({ ...quantity, nanos });
}

/** The amount of a quantity that has been through decoding. An absent one is zero. */
export function nanosOf(text: string | undefined): bigint {
  const quantity = parse(text ?? "0");
  if (!quantity) throw new Error(`not a quantity: ${JSON.stringify(text)}`);
  return quantity.nanos;
}

/** A quantity in thousandths, rounded up, which is how CPU is counted. */
export function milliOf(text: string | undefined): number {
  return Number(divideAwayFromZero(nanosOf(text), MILLI_NANOS));
}

/** A quantity in whole units, rounded up, which is how memory and everything else is counted. */
export function unitsOf(text: string | undefined): number {
  return Number(divideAwayFromZero(nanosOf(text), NANOS));
}

export function compareQuantities(a: string | undefined, b: string | undefined): number {
  return Math.sign(Number(nanosOf(a) - nanosOf(b)));
}

/** `a + times × b`, written in the notation of the first term that is not zero. */
export function addQuantities(a: string | undefined, b: string | undefined, times = 1): string {
  const format = parse((nanosOf(a) === 0n ? b : a) ?? "0")?.format ?? "decimal";
  return formatQuantity({ nanos: nanosOf(a) + BigInt(times) * nanosOf(b), format });
}
