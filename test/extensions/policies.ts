import {
  configMaps,
  validatingAdmissionPolicies,
  validatingAdmissionPolicyBindings,
} from "../../src/model/generated/resources.ts";
import { faultsOf, instance, NAMESPACE, wordsOf } from "./support.ts";

const check = (expression, rest = {}) => ({ validations: [{ expression, ...rest }] });
const limited = {
  paramKind: { apiVersion: "v1", kind: "ConfigMap" },
  ...check("object.data.size == params.data.size"),
};
const paramRef = (rest) => ({ paramRef: { parameterNotFoundAction: "Deny", ...rest } });

/** A policy, and what its binding adds. Each applies to the ConfigMaps that are labelled with its name. */
const cases = {
  bare: [check(" object.data.size == '2' ")],
  worded: [check("false", { message: "no", reason: "Forbidden" })],
  computed: [
    check("false", {
      message: "no",
      messageExpression: "'not ' + object.metadata.name + ' in ' + namespaceObject.metadata.name",
    }),
  ],
  fallback: [check("false", { message: "no", messageExpression: "'a' + object.nothing" })],
  broken: [check("object.nothing == 1")],
  ignored: [{ ...check("object.nothing == 1"), failurePolicy: "Ignore" }],
  warned: [
    { validations: [{ expression: "false" }, { expression: "1 == 2", message: "two" }] },
    { validationActions: ["Warn"] },
  ],
  audited: [check("false"), { validationActions: ["Audit"] }],
  variables: [
    {
      variables: [
        { name: "unused", expression: "object.nothing" },
        { name: "size", expression: "int(object.data.size)" },
        { name: "twice", expression: "variables.size * 2" },
      ],
      ...check("variables.twice == 0", { messageExpression: "string(variables.twice)" }),
    },
  ],
  "broken-variable": [{ variables: [{ name: "a", expression: "object.nothing" }], ...check("variables.a == 1") }],
  unmet: [
    {
      ...check("false"),
      matchConditions: [
        { name: "a", expression: "object.nothing == 1" },
        { name: "b", expression: "false" },
      ],
    },
  ],
  "broken-condition": [{ ...check("true"), matchConditions: [{ name: "a", expression: "object.nothing == 1" }] }],
  "namespace-condition": [
    { ...check("false"), matchConditions: [{ name: "a", expression: "namespaceObject.metadata.name != ''" }] },
  ],
  request: [
    check("false", {
      messageExpression:
        "[request.operation, request.kind.kind, request.resource.resource, request.name, string(request.dryRun), string(oldObject == null)].join(' ')",
    }),
  ],
  authorized: [
    check(
      "authorizer.requestResource.check('get').allowed() && !authorizer.serviceAccount('a', 'b').group('').resource('secrets').check('get').allowed()",
    ),
  ],
  costly: [check("[object.data.text.split('')].all(l, l.all(a, l.all(b, a == b)))")],
  excluded: [
    check("false"),
    {
      matchResources: {
        excludeResourceRules: [
          { apiGroups: [""], apiVersions: ["*"], operations: ["*"], resources: ["*"], resourceNames: ["excluded"] },
        ],
      },
    },
  ],
  "named-params": [limited, paramRef({ name: "limits" })],
  "selected-params": [limited, paramRef({ selector: { matchLabels: { limits: "yes" } } })],
  "missing-params": [limited, paramRef({ name: "none" })],
  "optional-params": [limited, paramRef({ name: "none", parameterNotFoundAction: "Allow" })],
  "unbound-params": [{ ...limited, ...check("params != null") }],
  "unknown-params": [
    { ...limited, paramKind: { apiVersion: "a-none.example.com/v1", kind: "None" } },
    paramRef({ name: "a" }),
  ],
};

export async function ask({ client, note, install, settle }) {
  await install(
    configMaps,
    instance(configMaps, "limits", { metadata: { labels: { limits: "yes" } }, data: { size: "2" } }),
  );
  for (const [label, [spec, bound]] of Object.entries(cases)) {
    const metadata = { name: `a-${label}` };
    const matchConstraints = {
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": NAMESPACE } },
      objectSelector: { matchLabels: { policy: label } },
      resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["configmaps"] }],
    };
    await install(validatingAdmissionPolicies, { metadata, spec: { matchConstraints, ...spec } });
    await install(validatingAdmissionPolicyBindings, {
      metadata,
      spec: { policyName: metadata.name, validationActions: ["Deny"], ...bound },
    });
  }
  await settle();
  await settle();
  for (const label of Object.keys(cases)) {
    const warnings = [];
    const draft = instance(configMaps, label, {
      metadata: { labels: { policy: label } },
      data: { size: "1", text: "a".repeat(2_000) },
    });
    const created = client.create(configMaps, draft, { dryRun: true, onWarning: (text) => warnings.push(text) });
    note(label, await created.then(() => warnings, wordsOf));
  }
  const draft = {
    ...check("true"),
    variables: [{ name: "a", expression: "true" }],
    matchConditions: [{ name: "a", expression: "variables.a" }],
  };
  const created = client.create(
    validatingAdmissionPolicies,
    { metadata: { name: "a" }, spec: draft },
    { dryRun: true },
  );
  note("a variable in a condition", await created.catch(faultsOf));
  note("status", (await client.get(validatingAdmissionPolicies, { name: "a-bare" })).status);
}
