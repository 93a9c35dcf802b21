import { mutatingWebhookConfigurations, validatingWebhookConfigurations } from "../../../model/generated/resources.ts";
import type { MutatingWebhook, MutatingWebhookConfiguration } from "../../../model/generated/types.ts";
import type { Resource } from "../../../model/meta/resource.ts";
import { dnsSubdomain } from "../../../model/values/names.ts";
import { expressions } from "../../admission/policy/loader.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";
import { validateLabelSelector } from "../../validation/metadata.ts";
import type { Report } from "../../validation/report.ts";
import { validateClientConfig, validateReviewVersions } from "../../webhooks/validation.ts";
import { filling } from "../defaults.ts";
import { failurePolicies, matchingDefaults, matchPolicies, validateMatchConditions, validateRule } from "./matching.ts";

const webhookDefaults = { ...matchingDefaults, failurePolicy: "Fail", timeoutSeconds: 10 } as const;

function validateName(name: string, at: Report): void {
  const problems = dnsSubdomain(name);
  if (!name) at.required();
  else if (problems.length > 0) at.invalid(name, problems.join(","));
  else if (name.split(".").length < 3)
    at.invalid(name, "should be a domain with at least three segments separated by dots");
}

function validateWebhook(webhook: MutatingWebhook, at: Report): void {
  validateName(webhook.name, at.at("name"));
  at.at("rules").each(webhook.rules, validateRule);
  at.at("failurePolicy").oneOf(webhook.failurePolicy, failurePolicies);
  at.at("matchPolicy").oneOf(webhook.matchPolicy, matchPolicies);
  at.at("sideEffects").requiredOneOf(webhook.sideEffects, ["None", "NoneOnDryRun"]);
  at.at("timeoutSeconds").within(webhook.timeoutSeconds, 1, 30);
  validateLabelSelector(webhook.namespaceSelector, at.at("namespaceSelector"));
  validateLabelSelector(webhook.objectSelector, at.at("objectSelector"));
  at.at("reinvocationPolicy").oneOf(webhook.reinvocationPolicy, ["IfNeeded", "Never"]);
  validateClientConfig(webhook.clientConfig, at.at("clientConfig"));
  validateMatchConditions(
    webhook.matchConditions,
    expressions.loaded.webhookEnvironmentOf(at.release),
    at.at("matchConditions"),
  );
  validateReviewVersions(webhook.admissionReviewVersions, at.at("admissionReviewVersions"));
}

/** A validating webhook is a mutating one without a reinvocation policy. */
function configurationKind(resource: Resource<MutatingWebhookConfiguration>) {
  return defineKind<MutatingWebhookConfiguration>({
    resource,
    acceptsAnyFinalizer: true,
    load: expressions.load,
    defaults: {
      MutatingWebhook: filling({ ...webhookDefaults, reinvocationPolicy: "Never" }),
      ValidatingWebhook: filling(webhookDefaults),
      RuleWithOperations: filling({ scope: "*" }),
      ServiceReference: filling({ port: 443 }),
    },
    isNewGeneration: (next, previous) => next.webhooks !== previous.webhooks,
    validate({ webhooks }, at) {
      const names = new Set<string>();
      at.at("webhooks").each(webhooks, (webhook, at) => {
        validateWebhook(webhook, at);
        if (webhook.name) at.at("name").unique(webhook.name, names);
      });
    },
    requiresResourceVersion: true,
    columns: [
      nameColumn,
      { name: "Webhooks", type: "integer", cell: ({ webhooks = [] }) => webhooks.length },
      ageColumn,
    ],
  });
}

export const mutatingWebhookConfigurationKind = configurationKind(mutatingWebhookConfigurations);
export const validatingWebhookConfigurationKind = configurationKind(validatingWebhookConfigurations);
