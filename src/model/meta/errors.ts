// Failures as the API reports them. Codes, reasons and messages are interface: scripts match on them.

import type { Status, StatusCause, StatusDetails } from "../generated/types.ts";
import type { FieldCause } from "./field-cause.ts";

export class StatusError extends Error {
  readonly code: number;
  readonly reason: string;
  readonly details: StatusDetails | undefined;
  /** The fields that the refusal is about. Empty for an error that came over HTTP. */
  readonly fieldCauses: readonly FieldCause[];

  constructor(
    code: number,
    reason: string,
    message: string,
    details?: StatusDetails,
    options?: ErrorOptions & { fieldCauses?: readonly FieldCause[] },
  ) {
    super(message, options);
    this.name = "StatusError";
    this.code = code;
    this.reason = reason;
    this.details = details;
    this.fieldCauses = options?.fieldCauses ?? [];
  }

  static from({ code = 500, reason = "", message = "", details }: Status): StatusError {
    return new StatusError(code, reason, message, details);
  }

  /** The same Status, for a refusal whose Status does not list the fields that it is about. */
  withFieldCauses(fieldCauses: readonly FieldCause[]): StatusError {
    return new StatusError(this.code, this.reason, this.message, this.details, { fieldCauses });
  }

  get status(): Status {
    const { message, details, code } = this;
    const reason = this.reason || undefined;
    return { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure", message, reason, details, code };
  }
}

export function hasReason(error: unknown, ...reasons: string[]): error is StatusError {
  return error instanceof StatusError && reasons.includes(error.reason);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For `.catch()`: turns the given reasons into `undefined` and rethrows the rest. */
export function ignoring(...reasons: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasReason(error, ...reasons)) throw error;
    return undefined;
  };
}

interface Collection {
  readonly group: string;
  readonly plural: string;
}

const qualified = (name: string, group: string) => (group ? `${name}.${group}` : name);
const subject = ({ group, plural }: Collection, name: string) => `${qualified(plural, group)} ${JSON.stringify(name)}`;

function detailsOf({ group, plural }: Collection, name: string, causes?: readonly StatusCause[]): StatusDetails {
  return { name: name || undefined, group: group || undefined, kind: plural || undefined, causes };
}

export function badRequest(message: string): StatusError {
  return new StatusError(400, "BadRequest", message);
}

export function unauthorized(): StatusError {
  return new StatusError(401, "Unauthorized", "Unauthorized");
}

export function forbidden(collection: Collection, name: string, why: string, causes?: StatusCause[]): StatusError {
  const what = name ? subject(collection, name) : qualified(collection.plural, collection.group);
  const message = what ? `${what} is forbidden: ${why}` : `forbidden: ${why}`;
  return new StatusError(403, "Forbidden", message, detailsOf(collection, name, causes));
}

export function notFound(collection: Collection, name: string): StatusError {
  return new StatusError(404, "NotFound", `${subject(collection, name)} not found`, detailsOf(collection, name));
}

export function noSuchPath(): StatusError {
  return new StatusError(404, "NotFound", "the server could not find the requested resource", {});
}

export function methodNotAllowed(): StatusError {
  const message = "the server does not allow this method on the requested resource";
  return new StatusError(405, "MethodNotAllowed", message, {});
}

export function alreadyExists(collection: Collection, name: string, isDeleting = false): StatusError {
  const message = `${isDeleting ? "object is being deleted: " : ""}${subject(collection, name)} already exists`;
  return new StatusError(409, "AlreadyExists", message, detailsOf(collection, name));
}

const staleAdvice = "the object has been modified; please apply your changes to the latest version and try again";

export function conflict(collection: Collection, name: string, why = staleAdvice): StatusError {
  const message = `Operation cannot be fulfilled on ${subject(collection, name)}: ${why}`;
  return new StatusError(409, "Conflict", message, detailsOf(collection, name));
}

export function expired(message: string): StatusError {
  return new StatusError(410, "Expired", message);
}

export function tooLarge(message: string): StatusError {
  return new StatusError(413, "RequestEntityTooLarge", `Request entity too large: ${message}`);
}

export function tooManyRequests(why: string): StatusError {
  return new StatusError(429, "TooManyRequests", `Too many requests, please try again later: ${why}`, {
    retryAfterSeconds: 1,
  });
}

export function invalid(
  { group, kind }: { readonly group: string; readonly kind: string },
  name: string,
  fieldCauses: readonly FieldCause[],
): StatusError {
  const causes = fieldCauses.map(({ reason, message, field }) => ({ reason, message, field }));
  const lines = [...new Set(causes.map(({ field, message }) => `${field}: ${message}`))];
  const list = lines.length === 1 ? lines[0] : `[${lines.join(", ")}]`;
  const message = `${qualified(kind, group)} ${JSON.stringify(name)} is invalid: ${list}`;
  return new StatusError(422, "Invalid", message, detailsOf({ group, plural: kind }, name, causes), { fieldCauses });
}

export function internalError(cause: unknown): StatusError {
  const details = { causes: [{ message: messageOf(cause) }] };
  return new StatusError(500, "InternalError", `Internal error occurred: ${messageOf(cause)}`, details, { cause });
}

/** Whether a write failed for lack of space, in the words of etcd or SQLite. They are all that survives HTTP. */
export function isOutOfSpace(error: unknown): boolean {
  return /mvcc: database space exceeded|database or disk is full/.test(messageOf(error));
}

export function asStatusError(error: unknown): StatusError {
  return error instanceof StatusError ? error : internalError(error);
}

/** A mistake or a circumstance that the user can mend. Its message is all that they are shown. */
export class UserError extends Error {}
