// How large and how many the values of a schema can be. Where it sets no bound, the size of a request does.
import { own } from "../../../model/values/json.ts";
import { isIntOrString, itemsOf, type Props, propertiesOf, valuesOf } from "../schema.ts";

const REQUEST_BYTES_MAX = 3 * 2 ** 20;
/** A request's bytes, less the brackets or quotes around a value that fills it. */
const CONTENT_BYTES_MAX = REQUEST_BYTES_MAX - 2;
const CHARACTER_BYTES_MAX = 4;

/** The shortest and the longest JSON of the strings that CEL reads as another type. */
const formatBytes: Readonly<Record<string, { min: number; max: number }>> = {
  duration: { min: 3, max: 32 },
  date: { min: 12, max: 12 },
  "date-time": { min: 21, max: 32 },
};

/** The fewest bytes that a value takes in JSON. */
function bytesMin(schema: Props = {}): number {
  const { type, format = "", required } = schema;
  if (isIntOrString(schema)) return 1;
  if (type === "boolean") return 4;
  if (type === "string") return own(formatBytes, format)?.min ?? 2;
  if (type !== "object") return type === "array" ? 2 : 1;
  return propertiesOf(schema)
    .filter(([key, field]) => required?.includes(key) && field.default == null && (field.type || isIntOrString(field)))
    .reduce((bytes, [key, field]) => bytes + Buffer.byteLength(key) + 4 + bytesMin(field), 2);
}

function textBytesMax({ format = "", maxLength, enum: choices }: Props): number {
  if (format === "byte") return Number(maxLength ?? CONTENT_BYTES_MAX);
  const formatted = own(formatBytes, format);
  if (formatted) return formatted.max;
  if (maxLength !== undefined) return CHARACTER_BYTES_MAX * Number(maxLength);
  const lengths = choices?.map((choice) => (typeof choice === "string" ? Buffer.byteLength(choice) : 0));
  return lengths?.reduce((a, b) => Math.max(a, b), 0) ?? CONTENT_BYTES_MAX;
}

/** The most items, entries or bytes of text that a schema allows. It is 0 for any other type. */
export function sizeMax(schema: Props, minor: number): number {
  const { type, maxItems, maxProperties, maxLength } = schema;
  const fitting = (bytesEach: number) => Math.floor(CONTENT_BYTES_MAX / bytesEach);
  if (isIntOrString(schema)) return minor >= 34 ? textBytesMax({ maxLength }) : CONTENT_BYTES_MAX;
  if (type === "array") return Number(maxItems ?? fitting(bytesMin(itemsOf(schema)) + 1));
  if (valuesOf(schema)) return Number(maxProperties ?? fitting(bytesMin(valuesOf(schema)) + 6));
  return type === "string" ? textBytesMax(schema) : 0;
}

/** How many values of a schema fit in one request. */
export const countMax = (schema: Props) => Math.floor(REQUEST_BYTES_MAX / (bytesMin(schema) + 1));
