// Gives a Service its cluster IP and node ports, and takes them back.

import { services } from "../../../../model/generated/resources.ts";
import type { Service, ServicePort, ServiceSpec } from "../../../../model/generated/types.ts";
import { internalError, invalid, StatusError } from "../../../../model/meta/errors.ts";
import type { Context } from "../../../context.ts";
import { Report } from "../../../validation/report.ts";
import { Claims } from "./claims.ts";
import { withFamilies } from "./families.ts";
import { hasNodePorts, needsClusterIP, needsHealthCheck } from "./types.ts";

async function withAddress(spec: ServiceSpec, claims: Claims, at: Report): Promise<ServiceSpec> {
  const wanted = spec.clusterIP;
  if (wanted === undefined) {
    const clusterIP = await claims.takeAny(claims.addresses);
    if (!clusterIP) throw internalError("failed to allocate a serviceIP: range is full");
    return { ...spec, clusterIP, clusterIPs: [clusterIP] };
  }
  const refuse = (why: string) =>
    at.at("clusterIPs").invalid(spec.clusterIPs, `failed to allocate IP ${wanted}: ${why}`);
  if (wanted === "None") return spec;
  const { serviceRange } = claims.settings;
  if (!serviceRange.includes(wanted)) refuse(`the provided IP is not in the valid range, ${serviceRange.cidr}`);
  else if (!(await claims.take(claims.addresses, wanted))) refuse("provided IP is already allocated");
  return spec;
}

async function takeAnyPort(claims: Claims): Promise<number> {
  const port = await claims.takeAny(claims.nodePorts);
  if (!port) throw internalError("failed to allocate a nodePort: range is full");
  return Number(port);
}

/** Claims a node port. Returns the reason if it cannot be had. */
async function takePort(port: number, claims: Claims): Promise<string | undefined> {
  const { min, max } = claims.settings.nodePortRange;
  if (port < min || port > max) {
    return `provided port is not in the valid range. The range of valid ports is ${min}-${max}`;
  }
  return (await claims.take(claims.nodePorts, `${port}`)) ? undefined : "provided port is already allocated";
}

async function withNodePorts(
  spec: ServiceSpec,
  before: ServiceSpec | undefined,
  claims: Claims,
  at: Report,
): Promise<ServiceSpec> {
  const ports: ServicePort[] = [];
  for (const [index, port] of (spec.ports ?? []).entries()) {
    // In a new Service, a port that is served over two protocols gets one node port for both.
    const siblings = before ? [] : [...ports, ...(spec.ports ?? [])].filter((other) => other.port === port.port);
    const allocates = spec.allocateLoadBalancerNodePorts !== false;
    const wanted = port.nodePort ?? (allocates ? siblings.find((other) => other.nodePort)?.nodePort : undefined);
    if (before && wanted && ports.some((other) => other.nodePort === wanted && other.protocol === port.protocol)) {
      throw new StatusError(500, "", `duplicate nodePort: {${port.protocol} ${wanted}}`);
    }
    const holders = before ? [...ports, ...(before.ports ?? [])] : ports.filter((other) => other.port === port.port);
    const refusal = wanted && !holders.some(({ nodePort }) => nodePort === wanted) && (await takePort(wanted, claims));
    if (refusal) {
      at.at("ports").at(index).at("nodePort").invalid(wanted, refusal);
      return spec;
    }
    ports.push({ ...port, nodePort: wanted ?? (allocates ? await takeAnyPort(claims) : undefined) });
  }
  return { ...spec, ports };
}

async function withHealthCheck(spec: ServiceSpec, claims: Claims): Promise<ServiceSpec> {
  const wanted = spec.healthCheckNodePort;
  if (!wanted) return { ...spec, healthCheckNodePort: await takeAnyPort(claims) };
  const refusal = await takePort(wanted, claims);
  if (refusal) throw internalError(`failed to allocate requested HealthCheck NodePort ${wanted}: ${refusal}`);
  return spec;
}

async function allocate(next: Service, before: ServiceSpec | undefined, claims: Claims): Promise<Service> {
  const at = new Report().at("spec");
  const isNewly = (needs: (spec: ServiceSpec) => boolean) => needs(next.spec) && !(before && needs(before));
  const isSound = () => at.causes.length === 0;
  let { spec } = next;
  if (needsClusterIP(spec)) spec = withFamilies(spec, before, at);
  if (isSound() && isNewly(needsClusterIP)) spec = await withAddress(spec, claims, at);
  if (isSound() && hasNodePorts(spec)) spec = await withNodePorts(spec, before, claims, at);
  if (!isSound()) throw invalid(services, next.metadata.name, at.causes);
  return { ...next, spec: isNewly(needsHealthCheck) ? await withHealthCheck(spec, claims) : spec };
}

export async function reserveForService(next: Service, previous: Service | undefined, context: Context) {
  const claims = new Claims(next, context);
  const undo = () => claims.undo();
  try {
    const object = next.spec === previous?.spec ? next : await allocate(next, previous?.spec, claims);
    return { object, guards: claims.guards, undo };
  } catch (error) {
    await undo();
    throw error;
  }
}

export async function releaseUnused(
  next: Service | undefined,
  previous: Service | undefined,
  context: Context,
): Promise<void> {
  if (!previous || next?.spec === previous.spec) return;
  const claims = new Claims(previous, context);
  const releases = [claims.addresses, claims.nodePorts].flatMap((pool) =>
    [...new Set(pool.heldBy(previous.spec))].map((value) => claims.release(pool, value)),
  );
  await Promise.all(releases);
}
