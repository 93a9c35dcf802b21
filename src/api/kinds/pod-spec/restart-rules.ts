// A container's own restart policy, and the rules that override it for certain exit codes.

import type { Container, ContainerRestartRule } from "../../../model/generated/types.ts";
import { isSidecar } from "../../../model/kinds/pods.ts";
import type { Report } from "../../validation/report.ts";

const RULES_MAX = 20;
const EXIT_CODES_MAX = 255;
const NEEDS_POLICY = "must be set when there are restartPolicyRules";

/** Until 1.36 upstream reports too many items as too many bytes. */
function limitItems(list: readonly unknown[] | undefined, countMax: number, at: Report): void {
  if (at.release.minor >= 36) at.atMostItems(list, countMax);
  else if (list && list.length > countMax) at.tooLong(countMax);
}

function validateRule({ action, exitCodes }: ContainerRestartRule, at: Report): void {
  const restartsAll = at.release.isOn("RestartAllContainersOnContainerExits");
  at.at("action").oneOf(action ?? "", restartsAll ? ["Restart", "RestartAllContainers"] : ["Restart"]);
  if (!exitCodes) return at.at("exitCodes").required();
  at.at("exitCodes.operator").oneOf(exitCodes.operator ?? "", ["In", "NotIn"]);
  limitItems(exitCodes.values, EXIT_CODES_MAX, at.at("exitCodes.values"));
}

function validateRules({ restartPolicy, restartPolicyRules }: Container, at: Report): void {
  if (restartPolicy === undefined && !restartPolicyRules) return;
  if (restartPolicy === undefined) at.at("restartPolicy").required(NEEDS_POLICY);
  else at.at("restartPolicy").oneOf(restartPolicy, ["Always", "Never", "OnFailure"]);
  limitItems(restartPolicyRules, RULES_MAX, at.at("restartPolicyRules"));
  at.at("restartPolicyRules").each(restartPolicyRules, validateRule);
}

export function validateRestartPolicy(container: Container, at: Report): void {
  if (at.release.isOn("ContainerRestartRules")) validateRules(container, at);
  else at.forbiddenFields(container, ["restartPolicy"], "may not be set for non-init containers");
}

export function validateInitRestartPolicy(container: Container, at: Report): void {
  if (!at.release.isOn("ContainerRestartRules")) at.at("restartPolicy").oneOf(container.restartPolicy, ["Always"]);
  else if (isSidecar(container) && !at.release.isOn("RestartAllContainersOnContainerExits"))
    at.forbiddenFields(container, ["restartPolicyRules"], "may not be set for a sidecar, which is always restarted");
  else if (container.restartPolicy !== undefined) validateRules(container, at);
  else if (container.restartPolicyRules) at.at("restartPolicy").required(NEEDS_POLICY);
}
