// The Services that a pod's settings name: its variables, its arguments, and the ConfigMaps and Secrets that it reads.

import { secrets, services } from "../../model/generated/resources.ts";
import type { PodSpec, Service } from "../../model/generated/types.ts";
import { configReferencesOf } from "../config-references.ts";
import { objectAt } from "../fields.ts";
import type { SandboxState } from "../sandbox/state.ts";

export interface Call {
  readonly service: Service;
  readonly port: number | undefined;
}

/** A host, with its port if it has one. The first group is what comes before it. */
const hostPattern = /(^|\/\/|[@\s"'=,;])([a-z0-9-]+(?:\.[a-z0-9-]+)*)\.?(?::(\d+))?(?=$|[/\s"',;?])/g;
/** The end of a text that introduces a host, such as `DB_HOST=`, `--server ` or `"upstream": "`. */
const hostKey =
  /((host|addr|server|service|endpoint)(?![\w-]*(name|account|user))[\w-]*|hostname|ur[il]|upstream|backend|brokers?)["']?[ =:]+["']?$/i;
const KEY_LENGTH_MAX = 30;

function textsOf(spec: PodSpec, namespace: string | undefined, state: SandboxState): string[] {
  const containers = [...spec.containers, ...(spec.initContainers ?? [])];
  const files = configReferencesOf(spec).flatMap(({ resource, name, keys }) =>
    Object.entries(objectAt(state.get(resource, { name, namespace }), "data"))
      .filter(([key]) => keys?.includes(key) ?? true)
      .map(([key, text]) => `${key}=${resource === secrets ? Buffer.from(String(text), "base64") : text}`),
  );
  return [
    ...files,
    ...containers.flatMap(({ env = [] }) => env.map(({ name, value = "" }) => `${name}=${value}`)),
    ...containers.map(({ command = [], args = [] }) => [...command, ...args].join(" ")),
  ];
}

/** Resolves `SERVICE` or `SERVICE.NAMESPACE`, either of which may follow a pod's name, and precede `.svc`. */
function serviceAt(host: string, own: string | undefined, state: SandboxState): Service | undefined {
  const labels = host.replace(/\.svc(\..*)?$/, "").split(".");
  const readings = /-\d+$/.test(labels[0] ?? "") ? [labels, labels.slice(1)] : [labels];
  return readings
    .map(([name, namespace = own, more]) => (name && !more ? state.get(services, { name, namespace }) : undefined))
    .find(Boolean);
}

/** A bare word counts only in a URL, with a port, or as the value of a host. */
export function callsOf(spec: PodSpec, own: string | undefined, state: SandboxState): Call[] {
  return textsOf(spec, own, state).flatMap((text) =>
    [...text.matchAll(hostPattern)].flatMap(({ index, 1: lead = "", 2: host = "", 3: port }) => {
      const service = serviceAt(host, own, state);
      if (!service) return [];
      const before = text.slice(Math.max(0, index - KEY_LENGTH_MAX), index + lead.length);
      const isHost = port || host.includes(".") || lead === "//" || lead === "@" || hostKey.test(before);
      return isHost ? { service, port: port ? Number(port) : undefined } : [];
    }),
  );
}
