// Defaults and validation of the admissionregistration kinds and of APIService.
import {
  apiServices,
  mutatingWebhookConfigurations,
  validatingAdmissionPolicies,
  validatingAdmissionPolicyBindings,
  validatingWebhookConfigurations,
} from "../../src/model/generated/resources.ts";
import { faultsOf, GROUP } from "./support.ts";

const rule = { operations: ["CREATE"], apiGroups: [GROUP], apiVersions: ["v1"], resources: ["things"] };
const hook = {
  name: GROUP,
  clientConfig: { service: { namespace: "a", name: "b" } },
  sideEffects: "None",
  admissionReviewVersions: ["v1"],
  rules: [rule],
};
const hooks = (...changes) => ({ webhooks: changes.map((change) => ({ ...hook, ...change })) });
const policy = (spec) => ({
  spec: { matchConstraints: { resourceRules: [rule] }, validations: [{ expression: "true" }], ...spec },
});
const testing = (...expressions) => policy({ validations: expressions.map((expression) => ({ expression })) });
const binding = (spec) => ({ spec: { policyName: "a", validationActions: ["Deny"], ...spec } });
const service = (spec) => ({
  metadata: { name: `v9.${GROUP}` },
  spec: { group: GROUP, version: "v9", groupPriorityMinimum: 1, versionPriority: 1, ...spec },
});

const drafts = {
  mutatingWebhookConfigurations: [hooks({}), { webhooks: [{}] }, hooks({ reinvocationPolicy: "Always" })],
  validatingWebhookConfigurations: [
    hooks({}),
    hooks({}, {}),
    hooks({ name: "a.b", failurePolicy: "No", matchPolicy: "No", sideEffects: "Some", timeoutSeconds: 31 }),
    hooks({
      rules: [{}, { operations: ["*", "GET"], apiGroups: ["*", ""], apiVersions: [""], resources: [""], scope: "No" }],
    }),
    ...[
      ["*", "a"],
      ["a", "*"],
      ["*/*", "a"],
      ["a/*", "a/b"],
      ["*/b", "a/b"],
      ["*", "a/b"],
    ].map((list) => hooks({ rules: [{ ...rule, resources: list }] })),
    hooks({ clientConfig: { url: "127.0.0.1" }, admissionReviewVersions: ["v2"] }),
    hooks({ clientConfig: { service: { name: "a" } } }),
    hooks({ objectSelector: { matchLabels: { "!": "" } } }),
    hooks({ matchConditions: [{}, { name: "a", expression: "params.a == 1" }, { name: "a", expression: "1" }] }),
  ],
  validatingAdmissionPolicies: [
    policy({}),
    { spec: {} },
    policy({ paramKind: {}, matchConstraints: {}, failurePolicy: "No" }),
    policy({ paramKind: { apiVersion: "A/", kind: "a_b" } }),
    testing("object.a", "params == null", "request.nothing == 1", "namespaceObject.nothing == 1", "variables.a", " "),
    testing("request.userInfo.groups.size() > 0", "authorizer.requestResource.check('get').allowed()"),
    policy({
      validations: [{ expression: "true", message: "a\nb", messageExpression: "object.a", reason: "Unauthorized" }],
    }),
    policy({ variables: [{ name: "a-b", expression: "variables.c" }, { name: "c", expression: "1" }, {}] }),
    policy({
      auditAnnotations: [{ key: "a", valueExpression: "null" }, { key: "a", valueExpression: "1" }, { key: "!" }],
    }),
  ],
  validatingAdmissionPolicyBindings: [
    binding({ matchResources: { resourceRules: [rule] } }),
    { spec: {} },
    binding({ validationActions: ["Deny", "Warn", "Warn", "No"] }),
    binding({ paramRef: {} }),
    binding({ paramRef: { name: "a/b", selector: {}, parameterNotFoundAction: "No" } }),
  ],
  apiServices: [
    service({ service: { namespace: "a", name: "b" } }),
    service({ group: "", version: "V", groupPriorityMinimum: 0, versionPriority: 1001 }),
    service({ caBundle: "aGk=", insecureSkipTLSVerify: true }),
    service({ service: { port: 0 }, caBundle: "aGk=", insecureSkipTLSVerify: true }),
  ],
};

const resources = {
  apiServices,
  mutatingWebhookConfigurations,
  validatingAdmissionPolicies,
  validatingAdmissionPolicyBindings,
  validatingWebhookConfigurations,
};

export async function ask({ client, note }) {
  for (const [name, list] of Object.entries(drafts)) {
    for (const [index, draft] of list.entries()) {
      const created = client.create(resources[name], { metadata: { name: GROUP }, ...draft }, { dryRun: true });
      note(`${name} ${index}`, await created.then(({ metadata, ...rest }) => [metadata.generation, rest], faultsOf));
    }
  }
}
