// Plans files against the cluster of the current kubeconfig context.

import { UserError } from "../../model/meta/errors.ts";
import { parseYaml } from "../../wire/yaml.ts";
import type { RootManifest } from "../deployers/root.ts";
import { manifestIdOf } from "../deployers/root.ts";
import { textAt } from "../fields.ts";
import { distinct } from "../grouping.ts";
import { planEnvironment } from "../plan.ts";
import { helm } from "../render/chart-cache.ts";
import { listed } from "../report/wording.ts";
import { Comparison } from "../repository/comparison.ts";
import { isChartPath } from "../repository/entry-points.ts";
import { environmentsOf } from "../repository/environments.ts";
import { type EndOptions, readEnd } from "../repository/read-end.ts";
import { checkReadable } from "../repository/readable.ts";
import type { RepositoryRequest } from "../repository/request.ts";
import type { RootNode } from "../repository/root-node.ts";
import type { End } from "../repository/roots.ts";
import type { Side } from "../repository/trees.ts";
import { withLiveCluster } from "./connection.ts";
import { copyLiveCluster, type LiveCluster } from "./copy.ts";
import { type HelmRelease, onlyRelease, releaseOf, releasesIn } from "./helm-releases.ts";

class LiveReleases {
  readonly #live: LiveCluster;
  readonly #byNamespace = new Map<string, Promise<HelmRelease[]>>();

  constructor(live: LiveCluster) {
    this.#live = live;
  }

  /** The release of each chart that the user names: the one that `--release` names, or the one of the same chart. */
  async ofCharts({ tree, paths }: Side, namespace: string, name: string | undefined) {
    const installed = new Map<string, HelmRelease>();
    for (const given of paths.filter((path) => isChartPath(tree, path))) {
      const path = given.replace(/[/\\]Chart\.yaml$/, "");
      const releases = await this.#in(namespace);
      if (releases.length === 0) break;
      const purpose = `read the chart ${tree.nameOf(path)}`;
      const chart = textAt(parseYaml(await helm(tree.workspace, ["show", "chart", path], { purpose })), "name");
      const release = onlyRelease(
        releases.filter((each) => (name === undefined ? each.chart === chart : each.name === name)),
      );
      if (release) installed.set(path, release);
    }
    return installed;
  }

  /** Renders a root. If Helm applies it, this gives the objects of the release that it upgrades. */
  async render(node: RootNode, { surroundings }: End): Promise<RootManifest[]> {
    const { deployer, namespace } = node.root;
    if (!deployer.release) {
      if (!node.isRendered) await node.render(surroundings);
      return [];
    }
    const releases = await this.#in(deployer.release.storageNamespace ?? namespace);
    const release = releaseOf(releases, node.manifests, deployer.release.name);
    const manifests = release?.manifests() ?? [];
    if (release) {
      const { name, pendingStatus } = release;
      node.replaceRoot({
        ...node.root,
        deployer: { ...deployer, release: { ...deployer.release, name, pendingStatus } },
      });
    }
    const objects = async () =>
      [...(await copyLiveCluster(this.#live, manifests, namespace)).snapshot.objects.values()].flat();
    await node.render(surroundings, { revision: release?.revision ?? 0, manifests, objects });
    return manifests.map(({ object, file, lineOf }) => ({ object, file, lineOf, root: node.root }));
  }

  #in(namespace: string): Promise<HelmRelease[]> {
    const releases = this.#byNamespace.get(namespace) ?? releasesIn(this.#live.client, namespace);
    this.#byNamespace.set(namespace, releases);
    return releases;
  }
}

async function readChange(request: RepositoryRequest, side: Side, options: EndOptions, live: LiveCluster) {
  const releases = new LiveReleases(live);
  const installed = await releases.ofCharts(side, options.namespace, options.release);
  const end = await readEnd(side, { ...options, installed });
  const released = await Promise.all(end.nodes.map((node) => releases.render(node, end)));
  const history = [...new Map(released.flat().map((each) => [manifestIdOf(each), each])).values()];
  const comparison = new Comparison([], end);
  if (history.length === 0 || end.nodes.some(({ problems }) => problems.length > 0))
    checkReadable(comparison, request.paths);
  const environments = environmentsOf([], end.nodes, false);
  if (environments.length > 1)
    throw new UserError(
      `--live plans one cluster, and the files are for ${listed(environments.map(({ name }) => name))}: name one with -f`,
    );

  // Nothing of a root that could not be rendered, or is suspended, is pruned.
  const failed = new Set(
    end.nodes.filter(({ problems, source }) => problems.length > 0 || source.isSuspended).map(({ root }) => root.id),
  );
  const roots = end.nodes.map(({ root }) =>
    failed.has(root.id) ? { ...root, deployer: { ...root.deployer, prunes: false } } : root,
  );
  const manifests = end.nodes.flatMap((node) => (node.source.isSuspended ? [] : node.manifests));
  const inUse = distinct([options.namespace, ...roots.map(({ namespace }) => namespace)]);
  const copy = await copyLiveCluster(live, [...manifests, ...history], ...inUse);
  return { comparison, change: { ...request, manifests, history, roots, copy } };
}

export function planLive(request: RepositoryRequest, side: Side, options: EndOptions) {
  return withLiveCluster(async (live) => {
    const namespace = request.namespace ?? live.namespace;
    const kubeMinor = request.kubeMinor ?? live.minorVersion;
    // Discovery fails on a server too old for its aggregated form. Helm is then told of the built-in kinds.
    const discovered = await live.client.discover().catch(() => undefined);
    const served = kubeMinor === live.minorVersion ? discovered : undefined;
    const { comparison, change } = await readChange(request, side, { ...options, namespace, served, kubeMinor }, live);
    return { comparison, plans: [await planEnvironment({ ...change, copy: { ...change.copy, served: discovered } })] };
  });
}
