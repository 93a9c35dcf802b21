// A container's environment variables.
import type { View } from "../informers/view.ts";
import { configMaps, nodes, secrets, services } from "../model/generated/resources.ts";
import type { Container, EnvVarSource, Pod, Service } from "../model/generated/types.ts";
import type { StringMap } from "../model/meta/object.ts";
import { own } from "../model/values/json.ts";
import { fieldValue, resourceValue } from "./downward.ts";

/** Expands variables in a text: `$(NAME)` becomes its value if it has one, and `$$` becomes `$`. */
export function expand(text: string, variables: ReadonlyMap<string, string>): string {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name) => (whole === "$$" ? "$" : (variables.get(name) ?? whole)));
}

function linksOf({ metadata, spec: { clusterIP: ip, ports = [] } }: Service): [string, string][] {
  const [first] = ports;
  if (!ip || ip === "None" || !first) return [];
  const variableName = (name: string) => name.toUpperCase().replaceAll("-", "_");
  const urlOf = ({ protocol = "TCP", port }: typeof first) => `${protocol.toLowerCase()}://${ip}:${port}`;
  const links = new Map([
    ["SERVICE_HOST", ip],
    ["SERVICE_PORT", String(first.port)],
    ["PORT", urlOf(first)],
  ]);
  for (const each of ports) {
    const { name, protocol = "TCP", port } = each;
    const prefix = `PORT_${port}_${protocol}`;
    if (name) links.set(`SERVICE_PORT_${variableName(name)}`, String(port));
    links.set(prefix, urlOf(each)).set(`${prefix}_PROTO`, protocol.toLowerCase());
    links.set(`${prefix}_PORT`, String(port)).set(`${prefix}_ADDR`, ip);
  }
  return [...links].map(([name, value]) => [`${variableName(metadata.name)}_${name}`, value]);
}

/**
 * Resolves a container's variables. Missing references are skipped, since the agent does not start a container that
 * needs them.
 */
export function variablesOf(view: View, pod: Pod, container: Container): Map<string, string> {
  const { namespace } = pod.metadata;
  const configData = (name = ""): StringMap => view.get(configMaps, { namespace, name })?.data ?? {};
  const secretData = (name = ""): StringMap => {
    const entries = Object.entries(view.get(secrets, { namespace, name })?.data ?? {});
    return Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value, "base64").toString()]));
  };
  const valueFrom = ({ fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef }: EnvVarSource) => {
    if (fieldRef) return fieldValue(pod, fieldRef.fieldPath);
    if (configMapKeyRef) return own(configData(configMapKeyRef.name), configMapKeyRef.key);
    if (secretKeyRef) return own(secretData(secretKeyRef.name), secretKeyRef.key);
    const node = view.get(nodes, { name: pod.spec.nodeName ?? "" });
    return resourceFieldRef && resourceValue(pod, node, resourceFieldRef, container.name);
  };

  const api = view.get(services, { namespace: "default", name: "kubernetes" });
  const linked = pod.spec.enableServiceLinks === false ? [] : view.inNamespace(services, namespace);
  const variables = new Map([...(api ? [api] : []), ...linked].flatMap(linksOf));
  for (const { prefix = "", configMapRef, secretRef } of container.envFrom ?? []) {
    const data = configMapRef ? configData(configMapRef.name) : secretData(secretRef?.name);
    for (const [key, value] of Object.entries(data)) variables.set(prefix + key, value);
  }
  for (const variable of container.env ?? []) {
    const value = variable.valueFrom ? valueFrom(variable.valueFrom) : expand(variable.value ?? "", variables);
    if (value !== undefined) variables.set(variable.name, value);
  }
  return variables;
}
