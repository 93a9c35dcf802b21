// Which feature gate each field is behind. No server says so, but the API's types mark most such fields.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { apiModuleOf, builtReleases } from "./server-modules.ts";

/** Where the marks are missing or mislead, as the differential test has shown. */
const corrections: Readonly<Record<string, string>> = {
  "apps.v1.DeploymentStatus.terminatingReplicas": "DeploymentReplicaSetTerminatingReplicas",
  "apps.v1.ReplicaSetStatus.terminatingReplicas": "DeploymentReplicaSetTerminatingReplicas",
  "core.v1.ContainerStatus.allocatedResources": "InPlacePodVerticalScaling",
  "core.v1.EphemeralContainer.resizePolicy": "InPlacePodVerticalScaling",
  "core.v1.EphemeralContainer.restartPolicyRules": "ContainerRestartRules",
  "core.v1.PodSpec.hostUsers": "UserNamespacesSupport",
  "core.v1.VolumeProjection.podCertificate": "PodCertificateRequest",
  "discovery.v1.EndpointHints.forNodes": "PreferSameTrafficDistribution",
};

/** The last release that stores a field although its gate is off. */
const keptUntil: Readonly<Record<string, number>> = {
  "core.v1.ContainerStatus.allocatedResources": 32,
  "core.v1.ContainerStatus.allocatedResourcesStatus": 32,
  "core.v1.ContainerStatus.resources": 32,
  "core.v1.ContainerStatus.stopSignal": Infinity,
  "core.v1.ContainerStatus.user": 32,
  "core.v1.NodeRuntimeHandlerFeatures.userNamespaces": 32,
  "core.v1.NodeStatus.declaredFeatures": 35,
  "core.v1.NodeStatus.features": 32,
  "core.v1.NodeStatus.runtimeHandlers": 32,
  // A claim drops this one by itself, and a template of a claim keeps it.
  "core.v1.PersistentVolumeClaimSpec.volumeAttributesClassName": Infinity,
  "core.v1.PodStatus.resize": 32,
  "core.v1.PodStatus.resourceClaimStatuses": 32,
  "resource.v1.DeviceConstraint.distinctAttribute": 34,
  "resource.v1.DeviceRequestAllocationResult.tolerations": 34,
  "resource.v1.DeviceSubRequest.tolerations": 34,
  "resource.v1.ExactDeviceRequest.tolerations": 34,
};

/** Returns the gate of a struct's field. `id` is the struct's name in OpenAPI. */
export function fieldGates(): (id: string, field: string, minor: number) => string | undefined {
  const modules = builtReleases().map(apiModuleOf);
  const gates = new Map<string, string>();
  const packages = new Set<string>();

  function readPackage(name: string): void {
    packages.add(name);
    for (const file of modules.map((module) => join(module, ...name.split("."), "types.go")).filter(existsSync)) {
      for (const [, struct, body = ""] of readFileSync(file, "utf8").matchAll(/^type (\w+) struct \{$(.*?)^\}/gms)) {
        for (const [, gate = "", field] of body.matchAll(/\+featureGate=(\w+).*?^\t\w[^\n]*`json:"(\w+)/gms))
          gates.set(`${name}.${struct}.${field}`, gate);
      }
    }
  }

  return (id, field, minor) => {
    const [group, version, struct] = id.split(".").slice(-3);
    if (!packages.has(`${group}.${version}`)) readPackage(`${group}.${version}`);
    const key = `${group}.${version}.${struct}.${field}`;
    return minor <= (keptUntil[key] ?? 0) ? undefined : (corrections[key] ?? gates.get(key));
  };
}
