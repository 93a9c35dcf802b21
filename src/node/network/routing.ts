import type { Informers } from "../../informers/view.ts";
import { endpointSlices, nodes, pods, services } from "../../model/generated/resources.ts";
import type { Environment } from "../../model/interfaces/environment.ts";
import { WorkQueue } from "../../reconcile/work-queue.ts";
import { internalIpOf } from "../agent.ts";
import { REWRITE_MS, RuleTable } from "./nftables.ts";
import { peersOf, routePeers } from "./peers.ts";
import { forwardingsOf, type RuleOptions, serviceTableOf } from "./rules.ts";

/** Keeps the kernel's rules and routes in step with Services and nodes. They stay when Wherry stops, as the containers do. */
export async function routeServices(
  informers: Informers,
  environment: Environment,
  options: RuleOptions,
): Promise<void> {
  const peers = () => peersOf(informers, options);
  await informers.synced([services, endpointSlices, pods, nodes]);
  const table = new RuleTable("routing Services", environment, () =>
    serviceTableOf(forwardingsOf(informers, options), [...peers().keys()].sort(), options),
  );
  const routes = new WorkQueue("routing to other nodes", environment, async () => {
    await routePeers(peers()).catch((error) => environment.reportError("routing to other nodes", error));
    return { wakeAtMs: environment.clock.now() + REWRITE_MS };
  });
  await table.load();
  const { changed } = table;
  informers.of(services).subscribe(changed);
  informers.of(endpointSlices).subscribe(changed);
  informers.of(pods).subscribe(({ object }) => {
    const { containers, initContainers = [] } = object.spec;
    if ([...containers, ...initContainers].some(({ ports }) => ports?.some(({ hostPort }) => hostPort))) changed();
  });
  informers.of(nodes).subscribe(({ previous, next }) => {
    if (previous?.spec.podCIDR === next?.spec.podCIDR && internalIpOf(previous) === internalIpOf(next)) return;
    changed();
    routes.add("routes");
  });
  routes.start();
}
