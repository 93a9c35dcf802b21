import { ingressClasses, ingresses } from "../../../model/generated/resources.ts";
import type {
  HTTPIngressPath,
  Ingress,
  IngressBackend,
  IngressClass,
  IngressClassParametersReference,
  IngressRule,
  TypedLocalObjectReference,
} from "../../../model/generated/types.ts";
import { parseAddress } from "../../../model/values/addresses.ts";
import { dns1035Label, dnsLabel, dnsSubdomain, type Format, pathSegment } from "../../../model/values/names.ts";
import { abridged, ageColumn, nameColumn, orNone } from "../../columns.ts";
import { defineKind, specChanged, statusSubresource } from "../../kind.ts";
import { addressWarnings } from "../../validation/addresses.ts";
import { problems, validateDomainPrefixedPath, validatePort, wildcardSubdomain } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";
import { ingressPoints } from "../core/service/service.ts";
import { validateIngressPoint } from "../core/service/validation.ts";
import { filling } from "../defaults.ts";

const CLASS_ANNOTATION = "kubernetes.io/ingress.class";

const hostFormat: Format = (host) => (host.includes("*") ? wildcardSubdomain(host) : dnsSubdomain(host));

const literalPath: Format = (path) =>
  problems(
    [!path.startsWith("/"), "must be an absolute path"],
    ...["//", "/./", "/../", "%2f", "%2F"].map((part) => [path.includes(part), `must not contain '${part}'`] as const),
    ...["/..", "/."].map((end) => [path.endsWith(end), `cannot end with '${end}'`] as const),
  );

function validateReference({ apiGroup, kind, name }: TypedLocalObjectReference, at: Report): void {
  if (apiGroup != null) at.at("apiGroup").format(apiGroup, dnsSubdomain);
  at.at("kind").requiredFormat(kind, pathSegment);
  at.at("name").requiredFormat(name, pathSegment);
}

function validateBackend({ service, resource }: IngressBackend, at: Report): void {
  if (resource && !service) return validateReference(resource, at.at("resource"));
  if (resource || !service) return at.invalid("", "must set exactly one of resource and service");
  at.at("service.name").requiredFormat(service.name, dns1035Label);
  const { name, number } = service.port;
  if (name && number) at.invalid("", "cannot set both port name and port number");
  else if (name ?? number) validatePort(name ?? number, at.at("service.port").at(name ? "name" : "number"));
  else at.required("port name or number is required");
}

function validatePath({ path = "", pathType, backend }: HTTPIngressPath, at: Report): void {
  if (pathType === null) return at.at("pathType").required("must be Exact, ImplementationSpecific or Prefix");
  if (pathType === "Exact" || pathType === "Prefix") at.at("path").format(path, literalPath);
  else if (pathType !== "ImplementationSpecific")
    at.at("pathType").unsupported(pathType, ["Exact", "ImplementationSpecific", "Prefix"]);
  else if (path && !path.startsWith("/")) at.at("path").invalid(path, "must be an absolute path");
  validateBackend(backend, at.at("backend"));
}

function validateRule({ host, http }: IngressRule, at: Report): void {
  if (parseAddress(host ?? "")) at.at("host").invalid(host, "must be a DNS name, not an IP address");
  at.at("host").formatIfSet(host, hostFormat);
  if (http) at.at("http").requiredFields(http, "paths");
  at.at("http.paths").each(http?.paths, validatePath);
}

function validateIngress({ metadata, spec }: Ingress, root: Report, previous: Ingress | undefined): void {
  const { defaultBackend, rules, tls, ingressClassName } = spec;
  const at = root.at("spec");
  if (!rules && !defaultBackend) at.invalid(null, "either `defaultBackend` or `rules` must be specified");
  if (defaultBackend) validateBackend(defaultBackend, at.at("defaultBackend"));
  at.at("rules").each(rules, validateRule);
  at.at("tls").each(tls, ({ hosts, secretName }, at) => {
    at.at("hosts").each(hosts, (host, at) => at.format(host, hostFormat));
    at.at("secretName").formatIfSet(secretName, dnsSubdomain);
  });
  if (ingressClassName === undefined) return;
  at.at("ingressClassName").format(ingressClassName, dnsSubdomain);
  const annotated = metadata.annotations?.[CLASS_ANNOTATION] ?? ingressClassName;
  if (!previous && annotated !== ingressClassName) {
    root
      .at("annotations")
      .at(CLASS_ANNOTATION)
      .invalid(annotated, "must match `ingressClassName` when both are specified");
  }
}

function hostsOf({ spec: { rules = [] } }: Ingress): string {
  const hosts = rules.flatMap(({ host }) => host ?? []);
  const third = rules.findIndex((_, index) => rules.slice(0, index).filter(({ host }) => host).length === 3);
  // Rules without a host count among the rest.
  return third < 0 ? abridged(hosts) || "*" : `${hosts.slice(0, 3).join(",")} + ${rules.length - 3} more...`;
}

export const ingressKind = defineKind<Ingress>({
  resource: ingresses,
  isNewGeneration: specChanged,
  validate: validateIngress,
  warnings: ({ metadata, spec }, previous) =>
    !previous && metadata.annotations?.[CLASS_ANNOTATION] !== undefined && spec.ingressClassName === undefined
      ? [`annotation "${CLASS_ANNOTATION}" is deprecated, please use 'spec.ingressClassName' instead`]
      : [],
  hints: { "spec.backend": "networking.k8s.io/v1 calls this spec.defaultBackend" },
  subresources: {
    status: statusSubresource({
      validate({ status }, root, _previous, { warn }) {
        root.at("status.loadBalancer.ingress").each(status.loadBalancer.ingress, (point, at) => {
          validateIngressPoint(point, at);
          for (const warning of addressWarnings(point.ip, at.field, at.release)) warn(warning);
        });
      },
    }),
  },
  columns: [
    nameColumn,
    { name: "Class", cell: ({ spec }) => orNone(spec.ingressClassName) },
    { name: "Hosts", cell: hostsOf },
    { name: "Address", cell: ({ status }) => ingressPoints(status.loadBalancer.ingress).join(",") },
    { name: "Ports", cell: ({ spec }) => (spec.tls ? "80, 443" : "80") },
    ageColumn,
  ],
});

function validateParameters(parameters: IngressClassParametersReference, at: Report): void {
  const { scope, namespace } = parameters;
  validateReference(parameters, at);
  at.at("scope").oneOf(scope, ["Cluster", "Namespace"]);
  if (scope === "Cluster") at.forbiddenFields(parameters, ["namespace"], "may not be set when `scope` is 'Cluster'");
  if (scope !== "Namespace") return;
  if (namespace === undefined) at.at("namespace").required("when `scope` is 'Namespace'");
  else at.at("namespace").format(namespace, dnsLabel);
}

function parametersOf({ spec: { parameters } }: IngressClass): string {
  return orNone(
    parameters && `${parameters.kind}${parameters.apiGroup ? `.${parameters.apiGroup}` : ""}/${parameters.name}`,
  );
}

export const ingressClassKind = defineKind<IngressClass>({
  resource: ingressClasses,
  defaults: { IngressClassParametersReference: filling({ scope: "Cluster" }) },
  isNewGeneration: specChanged,
  validate({ spec }, root, previous) {
    const at = root.at("spec");
    if (previous) at.immutableFields(spec, previous.spec, "controller");
    at.at("controller").atMostBytes(spec.controller, 250);
    validateDomainPrefixedPath(spec.controller ?? "", at.at("controller"));
    if (spec.parameters) validateParameters(spec.parameters, at.at("parameters"));
  },
  columns: [
    nameColumn,
    { name: "Controller", cell: ({ spec }) => spec.controller ?? "" },
    { name: "Parameters", cell: parametersOf },
    ageColumn,
  ],
});
