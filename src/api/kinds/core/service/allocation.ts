// Gives a Service its cluster IPs and node ports, and takes them back.

import { services } from "../../../../model/generated/resources.ts";
import type { Service, ServicePort, ServiceSpec } from "../../../../model/generated/types.ts";
import { internalError, invalid, StatusError } from "../../../../model/meta/errors.ts";
import type { Release } from "../../../../model/release/release.ts";
import { serviceRangesOf } from "../../../../model/settings/settings.ts";
import { standardSpelling } from "../../../../model/values/addresses.ts";
import type { Context } from "../../../context.ts";
import { Report } from "../../../validation/report.ts";
import { Claims } from "./claims.ts";
import { withFamilies } from "./families.ts";
import { hasNodePorts, isHeadless, needsClusterIP, needsHealthCheck } from "./types.ts";

/** Gives the Service an address for each of its families, beyond the `held` ones that it has already. */
async function withAddresses(spec: ServiceSpec, held: number, claims: Claims, at: Report): Promise<ServiceSpec> {
  const clusterIPs = [...(spec.clusterIPs ?? [])];
  const refuse = (why: string) => at.at("clusterIPs").invalid(spec.clusterIPs, `failed to allocate IP ${why}`);
  for (const [index, family] of (spec.ipFamilies ?? []).entries()) {
    const range = serviceRangesOf(claims.settings).find((each) => each.family === family);
    if (index < held || !range) continue;
    const pool = claims.addressesOf(range);
    const wanted = clusterIPs[index];
    if (wanted === undefined) {
      const address = await claims.takeAny(pool);
      if (!address) throw internalError("failed to allocate a serviceIP: range is full");
      clusterIPs.push(address);
    } else if (!range.includes(wanted)) {
      refuse(`${wanted}: the provided IP is not in the valid range, ${range.cidr}`);
    } else if (!(await claims.take(pool, standardSpelling(wanted)))) {
      refuse(`${wanted}: provided IP is already allocated`);
    }
  }
  return { ...spec, clusterIP: clusterIPs[0], clusterIPs };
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

async function allocate(
  next: Service,
  before: ServiceSpec | undefined,
  claims: Claims,
  release: Release,
): Promise<Service> {
  const at = Report.under(release).at("spec");
  const isNewly = (needs: (spec: ServiceSpec) => boolean) => needs(next.spec) && !(before && needs(before));
  const isSound = () => at.causes.length === 0;
  let { spec } = next;
  const families = serviceRangesOf(claims.settings).map(({ family }) => family);
  if (needsClusterIP(spec)) spec = withFamilies(spec, before, families, at);
  if (isSound() && needsClusterIP(spec) && !isHeadless(spec))
    spec = await withAddresses(spec, before?.clusterIPs?.length ?? 0, claims, at);
  if (isSound() && hasNodePorts(spec)) spec = await withNodePorts(spec, before, claims, at);
  if (!isSound()) throw invalid(services, next.metadata.name, at.causes);
  return { ...next, spec: isNewly(needsHealthCheck) ? await withHealthCheck(spec, claims) : spec };
}

export async function reserveForService(next: Service, previous: Service | undefined, context: Context) {
  const claims = new Claims(next, context);
  const undo = () => claims.undo();
  try {
    const object = next.spec === previous?.spec ? next : await allocate(next, previous?.spec, claims, context.release);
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
  // The claims of both families are of one resource, so either pool releases them all.
  const releases = [claims.addressesOf(context.settings.serviceRange), claims.nodePorts].flatMap((pool) =>
    [...new Set(pool.heldBy(previous.spec))].map((value) => claims.release(pool, value)),
  );
  await Promise.all(releases);
}
