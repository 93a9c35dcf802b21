import { resolve } from "node:path";
import { UserError } from "../../model/meta/errors.ts";
import { MissingProgramError } from "../render/programs.ts";
import { isBroken, type Problem } from "../render/rendering.ts";
import type { Comparison } from "./comparison.ts";

const isFatal = (problem: Problem) => isBroken(problem) || problem.error instanceof MissingProgramError;

/** Throws if what the user named cannot be read, or if there is nothing to plan. `paths` are those of `-f`. */
export function checkReadable({ current, earlier }: Comparison, paths: readonly string[]): void {
  const tops = current.nodes.filter(({ parent }) => !parent);
  for (const { entry, manifests, problems } of tops) {
    const isOnlyInput = tops.length === 1 && manifests.length === 0;
    const hasVariants = tops.some((other) => other.entry.isVariant && other.entry.folder === entry.folder);
    const fatal = problems.find(isFatal);
    if (fatal && (isOnlyInput || (entry.isNamed && !hasVariants))) throw fatal.error;
  }
  if (
    current.nodes.some(({ manifests, problems, isRendered }) => manifests.length + problems.length > 0 || !isRendered)
  )
    return;
  // A failed `helm template | wherry plan -f -` gives empty input, which must not look like a harmless change.
  const old = earlier.flatMap(({ nodes }) => nodes);
  const namesInput = paths.some((path) => path === "-" || current.tree.isFile(resolve(path)));
  const isRemoval = namesInput ? old.some(({ root }) => root.deployer.prunes) : old.length > 0;
  if (!isRemoval) throw new UserError(`there are no objects in ${paths.join(", ")}`);
}
