import type { Informers } from "../../informers/view.ts";
import { endpointSlices, nodes, pods, services } from "../../model/generated/resources.ts";
import type { Environment } from "../../model/interfaces/environment.ts";
import { WorkQueue } from "../../reconcile/work-queue.ts";
import { internalIpOf } from "../agent.ts";
import { runProgram } from "../programs.ts";
import { peersOf, routePeers } from "./peers.ts";
import { REMOVE_TABLE, type RuleOptions, rulesOf } from "./rules.ts";

/** A firewall that reloads may flush every table, so the rules are also written when nothing has changed. */
const REWRITE_MS = 30_000;

const load = (rules: string) => runProgram("nft", ["-f", "-"], rules);

export const removeRules = () => load(REMOVE_TABLE);

/** Keeps the kernel's rules and routes in step with Services and nodes. They stay when Wherry stops, as the containers do. */
export async function routeServices(
  informers: Informers,
  environment: Environment,
  options: RuleOptions,
): Promise<void> {
  const { clock } = environment;
  let loaded = { rules: "", expiresAtMs: 0 };
  const sync = async () => {
    const rules = rulesOf(informers, options);
    if (rules !== loaded.rules || clock.now() >= loaded.expiresAtMs) {
      await load(rules);
      loaded = { rules, expiresAtMs: clock.now() + REWRITE_MS };
    }
    return { wakeAtMs: loaded.expiresAtMs };
  };
  const queue = new WorkQueue("routing Services", environment, sync);
  const routes = new WorkQueue("routing to other nodes", environment, async () => {
    await routePeers(peersOf(informers, options.podRange)).catch((error) =>
      environment.reportError("routing to other nodes", error),
    );
    return { wakeAtMs: clock.now() + REWRITE_MS };
  });
  await informers.synced([services, endpointSlices, pods, nodes]);
  await sync();
  const changed = () => queue.add("rules");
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
  queue.start();
  routes.start();
}
