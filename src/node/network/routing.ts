import type { Environment } from "../../client/informer.ts";
import type { Informers } from "../../client/view.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { endpointSlices, pods, services } from "../../model/generated/resources.ts";
import { runProgram } from "../programs.ts";
import { REMOVE_TABLE, type RuleOptions, rulesOf } from "./rules.ts";

/** A firewall that reloads may flush every table, so the rules are also written when nothing has changed. */
const REWRITE_MS = 30_000;

const load = (rules: string) => runProgram("nft", ["-f", "-"], rules);

export const removeRules = () => load(REMOVE_TABLE);

/** Keeps the kernel's rules in step with Services. They stay when Wherry stops, as the containers do. */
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
  await informers.synced([services, endpointSlices, pods]);
  await sync();
  const changed = () => queue.add("rules");
  informers.of(services).subscribe(changed);
  informers.of(endpointSlices).subscribe(changed);
  informers.of(pods).subscribe(({ object }) => {
    const { containers, initContainers = [] } = object.spec;
    if ([...containers, ...initContainers].some(({ ports }) => ports?.some(({ hostPort }) => hostPort))) changed();
  });
  queue.start();
}
