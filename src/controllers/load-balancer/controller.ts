import { indexOn } from "../../informers/indexes.ts";
import { services } from "../../model/generated/resources.ts";
import type { Service } from "../../model/generated/types.ts";
import { normal, warning } from "../../reconcile/event-recorder.ts";
import { because, isolated, recordEvent, updateStatus } from "../runner/actions.ts";
import { type Controller, trigger } from "../runner/controller.ts";
import { causedBy } from "../runner/reasons.ts";

/** Addresses come from the ranges that RFC 5737 reserves for documentation, where nothing answers. */
const networks = ["192.0.2", "198.51.100", "203.0.113"];

const balanced = indexOn<Service>(({ spec }) =>
  spec.type === "LoadBalancer" && !spec.loadBalancerClass ? "" : undefined,
);

function* freeAddresses(taken: ReadonlySet<string | undefined>): Generator<string, undefined> {
  for (const network of networks) {
    for (let host = 1; host < 255; host++) if (!taken.has(`${network}.${host}`)) yield `${network}.${host}`;
  }
}

/**
 * Gives LoadBalancer Services an address as a cloud would, so that `helm install --wait` ends. It has a single key, so
 * that no address is given twice.
 */
export const loadBalancerController: Controller = {
  name: "load-balancer",
  component: "service-controller",
  triggers: [
    trigger(services, ({ previous, object }) =>
      [previous, object].some((each) => each?.spec.type === "LoadBalancer") ? [""] : undefined,
    ),
  ],
  decide(_key, { view }) {
    const all = view.lookup(services, balanced, "");
    const free = freeAddresses(
      new Set(all.flatMap(({ status }) => status.loadBalancer.ingress?.map(({ ip }) => ip) ?? [])),
    );
    const actions = all
      .filter(({ status }) => !status.loadBalancer.ingress)
      .map((service) => {
        const ip = free.next().value;
        if (!ip)
          return recordEvent(
            warning(service, "SyncLoadBalancerFailed", "Every simulated load balancer address is taken"),
          );
        const status = { ...service.status, loadBalancer: { ingress: [{ ip, ipMode: "VIP" }] } };
        const assignment = updateStatus(services, service, status, {
          onSuccess: () => normal(service, "EnsuredLoadBalancer", "Ensured load balancer"),
        });
        return because(
          causedBy(services, service, "the LoadBalancer Service has no address"),
          isolated(service, [assignment]),
        );
      });
    return { reason: "a LoadBalancer Service has no address", steps: [actions] };
  },
};
