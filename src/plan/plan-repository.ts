// Plans a change to files: finds its environments, plans each, and says what could not be read.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { unchangedManifestPlanOf } from "./analysis/object-plans.ts";
import { Redactor } from "./diff/redactor.ts";
import { withListedAcceptance, withListedAcceptances } from "./findings/accepted.ts";
import { withErrorsAsWarnings } from "./findings/finding.ts";
import { distinct } from "./grouping.ts";
import { planEnvironment } from "./plan.ts";
import type { Change, PlanSettings } from "./plan-request.ts";
import { hasManifestExtension } from "./render/files.ts";
import { inTemporaryFolder } from "./render/programs.ts";
import { isWithin } from "./render/tree.ts";
import { Workspace } from "./render/workspace.ts";
import type { Plan } from "./report/report.ts";
import { sentence } from "./report/wording.ts";
import { type ChangedFile, changedFilesOf } from "./repository/changed-files.ts";
import { Comparison } from "./repository/comparison.ts";
import { CONFIGURATION_FILE, readAcceptances } from "./repository/configuration.ts";
import { isChartPath } from "./repository/entry-points.ts";
import { type Environment, environmentsOf, isLeftAside } from "./repository/environments.ts";
import { FileFindings, reasonOf } from "./repository/file-findings.ts";
import { repositoryNameOf } from "./repository/locator.ts";
import { type EndOptions, readEnd } from "./repository/read-end.ts";
import { checkReadable } from "./repository/readable.ts";
import type { RepositoryRequest } from "./repository/request.ts";
import type { RootNode } from "./repository/root-node.ts";
import type { End } from "./repository/roots.ts";
import type { Side } from "./repository/trees.ts";
import { type Sides, sidesOf } from "./repository/trees.ts";
import { changedManifests } from "./scope.ts";

export interface RepositoryPlan extends Plan {
  /** The top of the repository, if the files are in one. */
  readonly top: string | undefined;
}

const manifestsOf = (nodes: readonly RootNode[]) => nodes.flatMap(({ manifests }) => manifests);

export function endOptionsOf(
  request: RepositoryRequest,
  { earlier, current, isParallel, repository }: Sides,
): EndOptions {
  const areAllCharts = () =>
    [...earlier, current].every(
      ({ tree, paths }) => paths.length > 0 && paths.every((path) => isChartPath(tree, path)),
    );
  return {
    ...request,
    // Helm would refuse to take over earlier manifests that are not a chart's.
    mode: request.mode ?? (isParallel || areAllCharts() ? undefined : "client"),
    namespace: request.namespace ?? "default",
    prune: request.prune === true,
    findsVariants: isParallel && earlier.length > 0,
    isEarlier: false,
    ownNames: new Set(repository?.remoteUrls.map(repositoryNameOf)),
  };
}

function changeIn(environment: Environment, comparison: Comparison, settings: PlanSettings, isNew: boolean): Change {
  const { earlier, current, shared } = environment;
  const entries = new Set(current.map(({ entry }) => entry.key));
  const manifests = manifestsOf(current);
  const all = [...comparison.current.nodes, ...comparison.carried];
  // A root that goes to another cluster is still declared in this one.
  const related = all.filter(
    ({ entry }) => entries.has(entry.key) || earlier.some((node) => node.entry.key === entry.key),
  );
  const destinations = new Set([...earlier, ...current].map(({ destination }) => destination));
  const isHere = (node: RootNode) => destinations.has(node.destination) || node.destination === undefined;
  return {
    ...settings,
    history: manifestsOf(earlier),
    manifests,
    roots: distinct([...related.filter(isHere), ...current]).map(({ root }) => root),
    surroundings: {
      shared: manifestsOf(shared),
      uncompared: manifests.filter((manifest) => comparison.uncompared.has(manifest)),
      unread: current
        .filter((node) => (node.isRendered ? node.problems.length > 0 : node.parent))
        .map(({ root }) => root),
      isNew,
    },
  };
}

async function planEach(comparison: Comparison, { isParallel }: Sides, settings: PlanSettings): Promise<Plan[]> {
  const earlier = comparison.earlier.flatMap(({ nodes }) => nodes);
  const current = [...comparison.current.nodes, ...comparison.carried];
  const environments = isParallel
    ? environmentsOf(earlier, current, true)
    : [{ name: "", earlier, current, shared: [] }];
  const inUse = environments.filter((each) => manifestsOf([...each.earlier, ...each.current]).length > 0);
  const plans: Plan[] = [];
  for (const environment of inUse) {
    const isNew = inUse.length > 1 && earlier.length > 0 && environment.earlier.length === 0;
    const change = changeIn(environment, comparison, settings, isNew);
    if (inUse.length === 1) return [await planEnvironment(change)];
    const plan: Plan =
      changedManifests(change.history, change.manifests).length > 0
        ? await planEnvironment(change)
        : { objects: change.manifests.map(unchangedManifestPlanOf), findings: [], assumptions: [], gaps: [] };
    const { name } = environment;
    const isInDoubt = isLeftAside(environment, current);
    const objects = plan.objects.map((object) => ({
      ...(isInDoubt ? withErrorsAsWarnings(object) : object),
      environment: name,
    }));
    plans.push({ ...plan, objects, gaps: plan.gaps.map((gap) => `In ${name}: ${gap}`) });
  }
  return plans;
}

function changedFilesIn({ earlier: [old], current, isParallel }: Sides, comparison: Comparison): ChangedFile[] {
  if (!old || !isParallel) return [];
  const keysOf = (paths: readonly string[], { tree, nodes }: End) =>
    [...paths.flatMap((path) => tree.filesIn(path)), ...nodes.flatMap(({ source }) => source.inputs)]
      .filter((file) => isWithin(file, tree.root))
      .map((file) => tree.keyOf(file));
  const keys = [
    ...comparison.earlier.flatMap((end) => keysOf(old.paths, end)),
    ...keysOf(current.paths, comparison.current),
  ];
  return changedFilesOf(old.tree, current.tree, keys).filter(({ key }) => key !== CONFIGURATION_FILE);
}

export function renderingGapsOf({ current }: Comparison): string[] {
  const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
  return current.nodes.flatMap(({ root: { title }, problems, gaps }) => [
    ...problems.map((problem) =>
      capitalized(`${title} could not be rendered${problem.part ? " whole" : ""}: ${reasonOf(problem)}`),
    ),
    ...gaps.map((gap) => capitalized(sentence(`${title} ${gap}`))),
  ]);
}

function countSkipped({ tree, paths }: Side, { nodes }: End): number {
  const read = new Set(nodes.flatMap(({ source }) => source.inputs));
  return paths.flatMap((path) => tree.filesIn(path)).filter((file) => hasManifestExtension(file) && !read.has(file))
    .length;
}

async function readAndPlan(request: RepositoryRequest, sides: Sides) {
  const options = endOptionsOf(request, sides);
  if (request.live) return (await import("./live/plan-live.ts")).planLive(request, sides.current, options);
  const earlier: End[] = [];
  for (const side of sides.earlier) earlier.push(await readEnd(side, { ...options, isEarlier: true }));
  const earlierTree = sides.isParallel ? sides.earlier.at(-1)?.tree : undefined;
  const comparison = new Comparison(earlier, await readEnd(sides.current, { ...options, earlierTree }));
  await comparison.render();
  checkReadable(comparison, request.paths);
  comparison.settle();
  return { comparison, plans: await planEach(comparison, sides, request) };
}

export async function acceptancesOf({ config }: RepositoryRequest, { repository }: Sides) {
  const usual = join(repository?.top ?? ".", CONFIGURATION_FILE);
  return config !== undefined || existsSync(usual) ? readAcceptances(config ?? usual) : [];
}

export function planRepository(request: RepositoryRequest): Promise<RepositoryPlan> {
  return inTemporaryFolder(async (folder) => {
    const sides = await sidesOf(new Workspace(folder), request);
    const accepted = await acceptancesOf(request, sides);
    const { comparison, plans } = await readAndPlan(request, sides);
    if (sides.earlier.length === 0) request.onSkipped?.(countSkipped(sides.current, comparison.current));

    const objects = plans.flatMap((plan) => plan.objects);
    const ofFiles = await new FileFindings(comparison, changedFilesIn(sides, comparison), objects).all();
    const nodes = [...comparison.earlier, comparison.current].flatMap((end) => end.nodes);
    const redactor = new Redactor(manifestsOf(nodes).map(({ object }) => object));
    const top = sides.repository?.top;
    const naming = { top, ref: request.fromGit };
    return {
      top,
      objects: objects.map((object) => withListedAcceptances(object, accepted, naming)),
      findings: ofFiles.map((finding) =>
        withListedAcceptance({ ...finding, message: redactor.scrub(finding.message) }, accepted, naming),
      ),
      assumptions: distinct(plans.flatMap((plan) => plan.assumptions)),
      gaps: distinct([
        ...renderingGapsOf(comparison).map((gap) => redactor.scrub(gap)),
        ...plans.flatMap((plan) => plan.gaps),
      ]),
    };
  });
}
