import type { Path } from "../schema/decode-error.ts";
import { formatPath } from "../schema/decode-error.ts";

/** A cause of a refusal as the API found it. A Status has only its text, so only a caller in this process sees more. */
export interface FieldCause {
  readonly reason: string;
  /** The field as upstream prints it, which cannot be taken apart again: `data[a.b]`, `spec.ports[0].name`. */
  readonly field: string;
  readonly message: string;
  readonly path: Path;
  /** `immutable` means that the value might do for a new object, but an update cannot set it. */
  readonly rule?: "immutable" | "unknown-field" | undefined;
}

export function unknownFieldCause(path: Path): FieldCause {
  const field = formatPath(path);
  return {
    reason: "FieldValueInvalid",
    field,
    message: `unknown field ${JSON.stringify(field)}`,
    path,
    rule: "unknown-field",
  };
}
