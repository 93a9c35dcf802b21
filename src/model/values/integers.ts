/** Reads a decimal integer of 64 bits, as an annotation may hold. It gives undefined for any other text. */
export function parseInt64(text: string): bigint | undefined {
  const [, sign = "", digits] = /^([+-]?)0*(\d{1,19})$/.exec(text) ?? [];
  const value = digits === undefined ? undefined : BigInt(sign + digits);
  return value !== undefined && BigInt.asIntN(64, value) === value ? value : undefined;
}
