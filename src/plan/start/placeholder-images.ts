// Tells a malformed image name that a pipeline completes from one that reaches the nodes as it is.

import { allContainers } from "../../model/kinds/pods.ts";
import { imageNameProblemOf } from "../../model/values/image.ts";
import { hasVariable, mayHaveVariables } from "../apply/unknown-values.ts";
import { manifestIdOf, type RootManifest } from "../deployers/root.ts";
import type { Change } from "../plan-request.ts";
import { podSpecOf } from "./needs.ts";

/** A variable in the syntax of a shell, a template engine or a CI system. `<nil>` is how Helm prints a missing value. */
const variables = new RegExp(
  [
    /[$#%]?\{+(?:[^{}]|\{[^{}]*\})*\}+#?/,
    /\$?\(+[\w. -]+\)+/,
    /\$\w+/,
    /<(?!nil>)[^<>]+>+/,
    /\[+[\w. -]+\]+/,
    /%+\w+%+|@\w+@|(?<![a-zA-Z0-9])__\w+__/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** A word that `sed` or `kustomize edit` replaces. Other capitals are a mistake, as in an owner's name. */
const isMarker = (word: string) =>
  /placeholder|replace|change.?me/i.test(word) ||
  (word === word.toUpperCase() &&
    /_|IMAGE|TAG|VERSION|DIGEST|SHA|REGISTRY|REPO|PROJECT|OWNER|ORG|USER|NAME/.test(word));

/** Longer text is no image name whatever is filled in, and is not searched. */
const PLACEHOLDER_LENGTH_MAX = 512;

function isCompletedByVariables(image: string): boolean {
  if (image.length > PLACEHOLDER_LENGTH_MAX) return false;
  if (image.startsWith("ko://")) return true;
  const filled = image.replace(variables, "0").replace(/[\w-]+/g, (word) => (isMarker(word) ? "0" : word));
  return filled !== image && !imageNameProblemOf(filled.replace(/@(sha256:)?0$/, ""));
}

/** Whether only a part is empty, as when a chart gets its tag or its registry from `--set`. */
const lacksOnlyParts = (image: string) =>
  !imageNameProblemOf(image.replace(/(?<=^|[/:])(?=[/:]|$)|@(sha256:)?$/g, "0"));

interface Use {
  readonly manifest: RootManifest;
  /** Identifies the container at both ends of the change. */
  readonly id: string;
  readonly image: string;
}

function usesIn(manifest: RootManifest): Use[] {
  const spec = podSpecOf(manifest);
  const containers = spec ? allContainers(spec) : [];
  return containers.map(({ name, image = "" }) => ({ manifest, id: `${manifestIdOf(manifest)} ${name}`, image }));
}

const isMalformed = ({ image }: Use) => imageNameProblemOf(image) !== undefined;

/** The start runs, so its malformed names are all placeholders. They also show what the pipeline fills in. */
export function placeholderImagesOf({ history, manifests, copy, surroundings }: Change): Set<string> {
  const earlier = [...history, ...(surroundings?.uncompared ?? [])].flatMap(usesIn);
  const earlierById = new Map(earlier.map((use) => [use.id, use]));
  const running = earlier.filter(isMalformed);
  const rootsOf = (uses: readonly Use[]) => new Set(uses.map(({ manifest }) => manifest.root.id));
  const earlierRoots = rootsOf(earlier);
  const rootsWithVariables = rootsOf(running.filter(({ image }) => isCompletedByVariables(image)));
  const rootsWithEmptyParts = rootsOf(running.filter(({ image }) => lacksOnlyParts(image)));

  const isPlaceholder = ({ manifest, id, image }: Use) => {
    const { root } = manifest;
    // Flux and Argo CD read the repository themselves, so no pipeline comes between.
    const mayHavePipeline = !root.declaredBy && !root.deployer.isKnown;
    if (isCompletedByVariables(image))
      return mayHavePipeline || rootsWithVariables.has(root.id) || (mayHaveVariables(manifest) && hasVariable(image));
    const old = earlierById.get(id);
    if (old) {
      if (!isMalformed(old) || isCompletedByVariables(old.image)) return false;
      return lacksOnlyParts(image) || !lacksOnlyParts(old.image);
    }
    const isNewChart = mayHavePipeline && root.deployer.tool === "helm" && !copy && !earlierRoots.has(root.id);
    return lacksOnlyParts(image) && (isNewChart || rootsWithEmptyParts.has(root.id));
  };
  const added = manifests.flatMap(usesIn).filter(isMalformed).filter(isPlaceholder);
  return new Set([...running, ...added].map(({ image }) => image));
}
