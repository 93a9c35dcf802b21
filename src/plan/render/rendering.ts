import { UserError } from "../../model/meta/errors.ts";
import type { SourceManifest } from "../deployers/root.ts";
import { UnavailableError } from "./programs.ts";

/** A part of a root, or all of it, that could not be read. */
export interface Problem {
  /** Names the part in the same way at both ends. It is empty for the whole root. */
  readonly part: string;
  /** Changes whenever the part does. */
  readonly digest?: string;
  /** The files that the part is made of, where those are known. */
  readonly files?: readonly string[];
  readonly error: UserError;
}

export interface Rendering {
  readonly manifests: readonly SourceManifest[];
  readonly problems: readonly Problem[];
  /** What was rendered, but perhaps not as its deployer would. Each completes a sentence about the root. */
  readonly gaps?: readonly string[];
}

/** Whether the files are at fault, so that their deployer would fail too. */
export const isBroken = ({ error }: Problem) => !(error instanceof UnavailableError);

/** For a `catch`: turns an error that users can mend into a problem, and rethrows the rest. */
export function problemOf(error: unknown, about: Omit<Problem, "error"> = { part: "" }): Problem {
  if (!(error instanceof UserError)) throw error;
  return { ...about, error };
}

export const failedRendering = (error: unknown): Rendering => ({ manifests: [], problems: [problemOf(error)] });

export const joinedRendering = (parts: readonly Rendering[]): Rendering => ({
  manifests: parts.flatMap(({ manifests }) => manifests),
  problems: parts.flatMap(({ problems }) => problems),
});
