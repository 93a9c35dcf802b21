// Probes and lifecycle hooks.
import type { Container, HTTPGetAction, LifecycleHandler, Probe } from "../../../model/generated/types.ts";
import type { Int64 } from "../../../model/meta/object.ts";
import { matching, validatePort } from "../../validation/formats.ts";
import { chosen, type Report } from "../../validation/report.ts";

export const probeFields = ["livenessProbe", "readinessProbe", "startupProbe"] as const;

const headerName = matching(/^[-A-Za-z0-9]+$/, "a header's name must consist of alphanumeric characters or '-'");

function validateHttpGet({ port, scheme, httpHeaders = [] }: HTTPGetAction, at: Report): void {
  validatePort(port, at.at("port"));
  at.at("scheme").oneOf(scheme, ["HTTP", "HTTPS"]);
  for (const { name } of httpHeaders) at.at("httpHeaders").format(name, headerName);
}

function validateHandler(handler: Probe & LifecycleHandler, graceSeconds: Int64, at: Report): void {
  const { exec, httpGet, tcpSocket, grpc, sleep } = handler;
  if (exec) at.at("exec").requiredFields(exec, "command");
  else if (httpGet) validateHttpGet(httpGet, at.at("httpGet"));
  else if (tcpSocket) validatePort(tcpSocket.port, at.at("tcpSocket.port"));
  else if (grpc) validatePort(grpc.port, at.at("grpc.port"));
  else if (!sleep) at.required("must specify a handler type");
  else if (
    sleep.seconds < (at.release.isOn("PodLifecycleSleepActionAllowZero") ? 0 : 1) ||
    sleep.seconds > graceSeconds
  ) {
    at.at("sleep").invalid(sleep.seconds, `must be between 0 and terminationGracePeriodSeconds (${graceSeconds})`);
  }
  const surplus = chosen(handler, ["exec", "httpGet", "tcpSocket", "grpc", "sleep"]).slice(1);
  at.forbiddenFields(handler, surplus, "may not specify more than 1 handler type");
}

function validateProbe(probe: Probe, isReadiness: boolean, at: Report): void {
  validateHandler(probe, 0, at);
  at.nonNegativeFields(
    probe,
    "initialDelaySeconds",
    "timeoutSeconds",
    "periodSeconds",
    "successThreshold",
    "failureThreshold",
  );
  const { terminationGracePeriodSeconds: grace, successThreshold } = probe;
  at.at("terminationGracePeriodSeconds").positive(grace);
  if (!isReadiness && successThreshold !== 1) at.at("successThreshold").invalid(successThreshold, "must be 1");
  if (isReadiness && grace !== undefined) {
    at.at("terminationGracePeriodSeconds").invalid(grace, "must not be set for a readiness probe");
  }
}

export function validateHooksAndProbes(container: Container, graceSeconds: Int64, at: Report): void {
  for (const hook of ["postStart", "preStop"] as const) {
    const handler = container.lifecycle?.[hook];
    if (handler) validateHandler(handler, graceSeconds, at.at("lifecycle").at(hook));
  }
  for (const field of probeFields) {
    const probe = container[field];
    if (probe) validateProbe(probe, field === "readinessProbe", at.at(field));
  }
}
