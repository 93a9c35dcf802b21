// Finds what to drill: a live cluster, or each environment of some files.

import { namespaces } from "../model/generated/resources.ts";
import { UserError } from "../model/meta/errors.ts";
import { Redactor } from "../plan/diff/redactor.ts";
import { withListedAcceptances } from "../plan/findings/accepted.ts";
import { withErrorsAsWarnings } from "../plan/findings/finding.ts";
import { distinct } from "../plan/grouping.ts";
import { acceptancesOf, endOptionsOf, renderingGapsOf } from "../plan/plan-repository.ts";
import { inTemporaryFolder } from "../plan/render/programs.ts";
import { Workspace } from "../plan/render/workspace.ts";
import { Comparison } from "../plan/repository/comparison.ts";
import { environmentsOf, isLeftAside } from "../plan/repository/environments.ts";
import { readEnd } from "../plan/repository/read-end.ts";
import { checkReadable } from "../plan/repository/readable.ts";
import type { RepositoryRequest } from "../plan/repository/request.ts";
import { type Sides, sidesOf } from "../plan/repository/trees.ts";
import { drillEnvironment } from "./drill.ts";
import type { DrillName, DrillReport } from "./report.ts";

export interface RepositoryDrill extends DrillReport {
  /** The top of the repository, if the files are in one. */
  readonly top: string | undefined;
}

async function drillLive(name: DrillName, request: RepositoryRequest): Promise<DrillReport[]> {
  const [{ withLiveCluster }, { copyLiveCluster, copyWholeCluster }] = await Promise.all([
    import("../plan/live/connection.ts"),
    import("../plan/live/copy.ts"),
  ]);
  const { namespace } = request;
  const copy = await withLiveCluster((live) =>
    namespace === undefined ? copyWholeCluster(live, live.namespace) : copyLiveCluster(live, [], namespace),
  );
  const isMissing = !copy.snapshot.objects.get(namespaces.id)?.some(({ metadata }) => metadata.name === namespace);
  if (namespace !== undefined && isMissing && !copy.hidden?.has(namespaces.id))
    throw new UserError(`the cluster has no namespace ${JSON.stringify(namespace)}`);
  return [await drillEnvironment(name, { ...request, copy, manifests: [], history: [], roots: [] })];
}

function inEnvironment(environment: string, report: DrillReport): DrillReport {
  return {
    ...report,
    workloads: report.workloads.map((each) => ({ environment, ...each })),
    objects: report.objects.map((each) => ({ environment, ...each })),
    gaps: report.gaps.map((gap) => `In ${environment}: ${gap}`),
  };
}

async function drillFiles(name: DrillName, request: RepositoryRequest, sides: Sides): Promise<DrillReport[]> {
  const comparison = new Comparison([], await readEnd(sides.current, endOptionsOf(request, sides)));
  await comparison.render();
  checkReadable(comparison, request.paths);
  const environments = environmentsOf([], comparison.current.nodes, true).filter(({ current }) =>
    current.some(({ manifests }) => manifests.length > 0),
  );
  const reports: DrillReport[] = [];
  for (const environment of environments) {
    const { current } = environment;
    // A definition whose schemas were left out is for objects that no controller here would act on.
    const manifests = current.flatMap((node) => node.manifests).filter(({ unabridged }) => !unabridged);
    const roots = current.map(({ root }) => root);
    const report = await drillEnvironment(name, { ...request, manifests, history: manifests, roots });
    const isInDoubt = isLeftAside(environment, comparison.current.nodes);
    const judged = isInDoubt ? { ...report, objects: report.objects.map(withErrorsAsWarnings) } : report;
    reports.push(environments.length > 1 ? inEnvironment(environment.name, judged) : judged);
  }
  const redactor = new Redactor(
    comparison.current.nodes.flatMap(({ manifests }) => manifests.map(({ object }) => object)),
  );
  const gaps = renderingGapsOf(comparison).map((gap) => redactor.scrub(gap));
  return [...reports, { workloads: [], objects: [], findings: [], assumptions: [], gaps }];
}

export function drillRepository(name: DrillName, request: RepositoryRequest): Promise<RepositoryDrill> {
  return inTemporaryFolder(async (folder) => {
    const sides = await sidesOf(new Workspace(folder), request);
    const accepted = await acceptancesOf(request, sides);
    const reports = await (request.live ? drillLive(name, request) : drillFiles(name, request, sides));
    return {
      top: sides.repository?.top,
      workloads: reports.flatMap(({ workloads }) => workloads),
      objects: reports
        .flatMap(({ objects }) => objects)
        .map((object) => withListedAcceptances(object, accepted, { top: sides.repository?.top, ref: request.fromGit })),
      findings: [],
      assumptions: distinct(reports.flatMap(({ assumptions }) => assumptions)),
      gaps: reports.flatMap(({ gaps }) => gaps),
    };
  });
}
