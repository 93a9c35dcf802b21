// Findings about what a plan did not read, so that it is never green on a change that it knows nothing of.

import { ManifestError } from "../../manifests/index.ts";
import { manifestIdOf } from "../deployers/root.ts";
import { finding } from "../findings/finding.ts";
import { isBroken, type Problem } from "../render/rendering.ts";
import type { ObjectPlan, PlanFinding } from "../report/report.ts";
import { sentence } from "../report/wording.ts";
import { changedManifests } from "../scope.ts";
import { type ChangedFile, isDocumentation } from "./changed-files.ts";
import { type Comparison, problemsOnlyIn, type RootPair } from "./comparison.ts";
import { EditTrials } from "./edit-trials.ts";
import { isDeployedFromFiles } from "./environments.ts";
import type { RootNode } from "./root-node.ts";
import type { UnseenInput } from "./source.ts";

const REASON_LENGTH_MAX = 600;

/** The files that say what a root is made of, and so cannot be tried apart from it. */
const rootDefinitions = /(^|\/)(kustomization\.ya?ml|Kustomization|(Chart|requirements)\.(yaml|lock))$/;

const at = (file: string, line = 1) => ({ manifest: { file, lineOf: () => line }, path: [] });

export function reasonOf({ error: { message } }: Problem): string {
  const text = message
    .replace(/\s*Use --debug flag.*/s, "")
    .replace(/# Warning: '\w+' is deprecated\..*\n/g, "")
    .replace(/\s+/g, " ");
  // A long message of kustomize or Helm ends with its cause.
  const half = REASON_LENGTH_MAX / 2;
  return sentence(text.length > REASON_LENGTH_MAX ? `${text.slice(0, half)} … ${text.slice(-half)}` : text);
}

/** A refusal that the start has too keeps an edit from being tried. */
const isTried = ({ action, findings }: ObjectPlan) =>
  action === "rejected" ? findings.some(({ existing }) => !existing) : action !== "unchanged";

/** Whether objects of the root come from the file. */
const isSourceIn = ({ old, current }: RootPair, { key, names }: ChangedFile) =>
  !rootDefinitions.test(key) && [old, current].some((node) => node?.manifests.some(({ file }) => names.includes(file)));

/** The kinds and files of the changed objects that come from a file. Any other file, such as a patch, may change any. */
function changedThrough(file: ChangedFile, pair: RootPair): string[] {
  const isSource = isSourceIn(pair, file);
  return changedManifests(pair.old?.manifests ?? [], pair.current?.manifests ?? [])
    .filter((manifest) => !isSource || file.names.includes(manifest.file))
    .map((manifest) => `${manifest.object.kind} ${manifest.file}`);
}

/** The findings for a root that renders, but is now made from something else that the plan cannot read. */
function ofUnseenInputs({ old, current }: RootPair): PlanFinding[] {
  if (!old || !current || current.problems.length > 0) return [];
  const onlyIn = ({ source }: RootNode, { source: other }: RootNode): UnseenInput[] =>
    source.unseen?.filter(({ digest }) => !other.unseen?.some((each) => each.digest === digest)) ?? [];
  // A branch is taken to be the one that the change goes to, which cannot hold of both when one replaces another.
  const leavesBranch = onlyIn(old, current).some(({ isBranch }) => isBranch);
  return onlyIn(current, old)
    .filter(({ isBranch }) => !isBranch || leavesBranch)
    .map(({ title, manifest }) => {
      const message = `What is deployed changes with ${title}, which the plan cannot read.`;
      return finding("not-rendered", at(manifest.file, manifest.lineOf([])), message, "Review it by other means.");
    });
}

export class FileFindings {
  readonly #comparison: Comparison;
  readonly #changed: readonly ChangedFile[];
  readonly #inputs = new Map<RootNode, Set<string>>();
  /** The kinds and files of the objects that the plan changes. */
  readonly #tried: ReadonlySet<string>;
  /** The same for those that the server refuses at both ends. */
  readonly #refused: ReadonlySet<string>;
  readonly #trials: EditTrials;
  /** The roots that the change breaks whole, so that nothing can be said of their other edits. */
  readonly #broken = new Set<RootPair>();

  constructor(comparison: Comparison, changed: readonly ChangedFile[], objects: readonly ObjectPlan[]) {
    this.#comparison = comparison;
    this.#changed = changed;
    this.#trials = new EditTrials(comparison);
    const keysOf = (plans: readonly ObjectPlan[]) => new Set(plans.map(({ kind, file }) => `${kind} ${file}`));
    this.#tried = keysOf(objects.filter(isTried));
    this.#refused = keysOf(objects.filter((each) => each.action === "rejected" && !isTried(each)));
    for (const { tree, nodes } of [...comparison.earlier, comparison.current])
      for (const node of nodes) this.#inputs.set(node, new Set(node.source.inputs.map((file) => tree.keyOf(file))));
  }

  async all(): Promise<PlanFinding[]> {
    const unrendered = this.#comparison.pairs.flatMap((pair) => [...this.#ofProblems(pair), ...ofUnseenInputs(pair)]);
    const named = new Set(unrendered.map(({ file }) => file));
    const rest = this.#changed.filter((file) => !isDocumentation(file) && !file.names.some((name) => named.has(name)));
    const findings = [...unrendered];
    for (const file of rest) findings.push(...(await this.#ofFile(file)));
    return [...new Map(findings.map((each) => [`${each.code} ${each.file} ${each.message}`, each])).values()];
  }

  #reads({ old, current }: RootPair, { key }: ChangedFile): boolean {
    return [old, current].some((node) => node && this.#inputs.get(node)?.has(key));
  }

  /** The changed files that a root is made from: its own, its declaration's or, failing those, its parent's. */
  #filesBehind(node: RootNode | undefined, pair: RootPair): ChangedFile[] {
    if (!node) return [];
    const manifests = [node.root.declaredBy, ...(node.source.related ?? [])];
    const names = new Set(manifests.map((manifest) => manifest?.file));
    const files = this.#changed.filter((file) => this.#reads(pair, file) || file.names.some((name) => names.has(name)));
    const deployable = files.filter((file) => !isDocumentation(file));
    return deployable.length > 0 || !node.parent
      ? deployable
      : this.#filesBehind(node.parent, { old: undefined, current: node.parent });
  }

  #locationsOf(problem: Problem, pair: RootPair) {
    const node = pair.current ?? pair.old;
    const { error } = problem;
    if (error instanceof ManifestError && problem.files) return [at(error.file, error.line)];
    const declaration = node?.root.declaredBy;
    // An error that names no changed file is most likely about what a kustomization lists, or a chart depends on.
    const rankOf = ({ key }: ChangedFile) => (error.message.includes(key) ? 2 : Number(rootDefinitions.test(key)));
    const files = this.#filesBehind(node, pair).sort((a, b) => rankOf(b) - rankOf(a));
    if (files.length > 0)
      return files.map(({ name }) => at(name, name === declaration?.file ? declaration.lineOf([]) : 1));
    if (declaration) return [at(declaration.file, declaration.lineOf([]))];
    return this.#comparison.earlier.length > 0 && this.#changed.length > 0 ? [] : [at(node?.entry.key ?? "")];
  }

  #ofProblems(pair: RootPair): PlanFinding[] {
    const { old, current } = pair;
    const node = current ?? old;
    if (!node || (!current && !this.#isGone(node))) return [];
    const { title } = node.root;
    const fresh = problemsOnlyIn(current, old);
    const ofCurrent = fresh.flatMap((problem) => {
      const locations = this.#locationsOf(problem, pair);
      const failedBefore = old?.problems.some(({ part }) => part === problem.part);
      // A chart that nothing declares may need values that only its pipeline has.
      const mayLackValues = !old && !node.parent && node.source.isDeferred;
      if (isBroken(problem) && !failedBefore && !mayLackValues) {
        if (!problem.part) this.#broken.add(pair);
        const message = `The change breaks ${title}: ${reasonOf(problem)}`;
        return finding(
          "render-failed",
          locations[0] ?? at(node.entry.key),
          message,
          "Mend it: its deployer would fail too.",
        );
      }
      if (!node.parent && this.#isRenderedElsewhere(pair)) return [];
      const message = `The change to ${title} is not simulated: ${reasonOf(problem)}`;
      return locations.map((location) => finding("not-rendered", location, message, "Review it by other means."));
    });
    const ofEarlier = problemsOnlyIn(old, current)
      .filter(({ part }) => !fresh.some((each) => each.part === part))
      .flatMap((problem) => {
        const effect = current ? "so its objects show as new" : "so what goes with it is not shown";
        const message = `The earlier version of ${title} could not be rendered, ${effect}: ${reasonOf(problem)}`;
        const locations = this.#locationsOf({ ...problem, files: undefined }, pair);
        return locations.map((location) => finding("not-rendered", location, message, "Review it by other means."));
      });
    return [...ofCurrent, ...ofEarlier];
  }

  #isGone(node: RootNode): boolean {
    return !this.#comparison.carried.includes(node);
  }

  /** Whether another variant of the same chart read every changed file, as when only the default values do not render. */
  #isRenderedElsewhere(pair: RootPair): boolean {
    const others = this.#comparison.pairs.filter(
      (other) => other !== pair && other.current?.isRendered && other.current.problems.length === 0,
    );
    const files = this.#changed.filter((file) => this.#reads(pair, file));
    return files.length > 0 && files.every((file) => others.some((other) => this.#reads(other, file)));
  }

  async #hasEffect(file: ChangedFile, pair: RootPair): Promise<boolean> {
    const { old, current } = pair;
    const isChanged = changedThrough(file, pair).some((key) => this.#tried.has(key));
    if (!isChanged || rootDefinitions.test(file.key) || !old || !current) return isChanged;
    // Unlike a manifest, a template can change its objects because another file changes, as with a chart's version.
    const isManifest = isSourceIn(pair, file) && !/(^|\/)templates\//.test(file.key);
    if (isManifest || this.#filesBehind(current, pair).length === 1 || file.isEquivalent()) return true;
    return this.#trials.matters(file, pair);
  }

  async #hasEffectInAny(file: ChangedFile, readers: readonly RootPair[]): Promise<boolean> {
    for (const pair of readers) if (await this.#hasEffect(file, pair)) return true;
    return false;
  }

  /** Whether the file is deleted and all its objects are now in others, which answer for any edit. */
  #hasMoved({ names, paths: [, newPath] }: ChangedFile, readers: readonly RootPair[]): boolean {
    if (this.#comparison.current.tree.isFile(newPath)) return false;
    return readers.every(({ old, current }) => {
      const remaining = new Set(current?.manifests.map(manifestIdOf));
      const own = old?.manifests.filter(({ file }) => names.includes(file)) ?? [];
      return own.length > 0 && own.every((manifest) => remaining.has(manifestIdOf(manifest)));
    });
  }

  async #ofFile(file: ChangedFile): Promise<PlanFinding[]> {
    const { pairs, current } = this.#comparison;
    const readers = pairs.filter((pair) => this.#reads(pair, file));
    if (readers.length === 0) {
      const message = "It changed, and no kustomization, chart or deployer that the plan found reads it.";
      return [
        finding("no-effect", at(file.name), message, "If it is meant to be deployed, list it.", "Or pass --render."),
      ];
    }
    if (!(await this.#hasEffectInAny(file, readers))) {
      if (readers.some((pair) => this.#broken.has(pair))) return [];
      if (file.isEquivalent() || this.#hasMoved(file, readers)) return [];
      if (readers.some((pair) => changedThrough(file, pair).some((key) => this.#refused.has(key)))) {
        const message = "It changed, and the edit was not tried on the objects that the server refuses at both ends.";
        return [finding("no-effect", at(file.name), message, "Correct them, or pass a chart's real --values.")];
      }
      const message = "It changed, and no object in the cluster changes with it.";
      const remedy = "Check that nothing overrides or ignores the edit, and that a removal is pruned.";
      return [finding("no-effect", at(file.name), message, remedy)];
    }
    const deploying = new Set(current.nodes.filter(({ parent }) => parent).map(({ entry }) => entry.key));
    const isStray = ({ old, current: node = old }: RootPair) =>
      node && !node.entry.isNamed && !deploying.has(node.entry.key);
    if (!current.nodes.some(isDeployedFromFiles) || !readers.every(isStray)) return [];
    const message = "It changed, and neither Flux nor Argo CD reaches it. It is planned as if it were applied by hand.";
    return [finding("not-deployed", at(file.name), message, "If they are meant to apply it, add it to their paths.")];
  }
}
