// What MutatingAdmissionPolicies make of an object.
import {
  configMaps,
  customResourceDefinitions,
  deployments,
  mutatingAdmissionPolicies,
  mutatingAdmissionPolicyBindings,
  mutatingWebhookConfigurations,
  pods,
  secrets,
  serviceAccounts,
} from "../../src/model/generated/resources.ts";
import {
  array,
  definition,
  faultsOf,
  instance,
  integer,
  keyedBy,
  NAMESPACE,
  object,
  open,
  resourceOf,
  reviewed,
  startServer,
  string,
  version,
  wordsOf,
} from "./support.ts";

const applying = (expression) => ({ patchType: "ApplyConfiguration", applyConfiguration: { expression } });
const patching = (expression) => ({ patchType: "JSONPatch", jsonPatch: { expression } });
const apply = (expression, rest = {}) => ({ mutations: [applying(expression)], ...rest });
const patch = (operations, rest = {}) => ({ mutations: [patching(`[${operations}]`)], ...rest });
const operation = (op, path, value) => `JSONPatch{op: '${op}', path: '${path}'${value ? `, value: ${value}` : ""}}`;
const adding = (path, value, rest = {}) => patch(operation("add", path, value), rest);
const setting = (value, rest = {}) => apply(`Object{data: {'b': ${value}}}`, rest);
const appending = (letter, rest = {}) => apply(`Object{data: {'a': object.data.a + '${letter}'}}`, rest);
const podSpec = (fields) => apply(`Object{spec: Object.spec{${fields}}}`);
const container = (fields) => podSpec(`containers: [Object.spec.containers{name: 'main', ${fields}}]`);
const again = { reinvocationPolicy: "IfNeeded" };
// Upstream never again sees changes to a kind once all policies with such parameters have gone, so this is not the
// kind that the validating policies use.
const withParams = { paramKind: { apiVersion: "v1", kind: "Secret" } };
const fromParams = (reference, rest = {}) =>
  apply("Object{data: {params.metadata.name: params.type}}", {
    ...withParams,
    ...rest,
    binding: { paramRef: { parameterNotFoundAction: "Deny", ...reference } },
  });
const broken = { matchConditions: [{ name: "a", expression: "object.nothing == 1" }] };

/** One policy or several, each with what its binding adds. They apply to the objects that are labelled with their name. */
const onConfigMaps = {
  applied: setting("'2'"),
  "typed-map": apply("Object{data: Object.data{b: '2'}}"),
  "plain-map": apply("Object{metadata: {'annotations': {'a': 'b'}}}"),
  empty: apply("Object{}"),
  "optional-fields": apply("Object{?immutable: optional.of(true), ?data: optional.none()}"),
  "null-field": apply("Object{data: null}"),
  "null-entry": apply("Object{data: {'a': null}}"),
  "empty-map": apply("Object{data: {}}"),
  "wrong-type": setting("1"),
  "unknown-field": apply("Object{nothing: 1}"),
  "misnamed-type": apply("Object{metadata: Object.spec{name: 'a'}}"),
  "misnamed-in-map": apply("Object{data: {'a': Object.other{}}}"),
  "number-key": apply("Object{data: {1: 'a'}}"),
  bytes: apply("Object{binaryData: {'b': b'hi'}}"),
  encoded: apply("Object{binaryData: {'b': 'aGk='}}"),
  "ill-encoded": apply("Object{binaryData: {'b': '!'}}"),
  duration: setting("duration('1m')"),
  "optional-value": setting("optional.of('a')"),
  copied: apply("Object{metadata: Object.metadata{annotations: object.data}}"),
  "other-kind": apply("Object{kind: 'Secret', apiVersion: 'v2'}"),
  renamed: apply("Object{metadata: Object.metadata{name: 'other'}}"),
  moved: apply("Object{metadata: Object.metadata{namespace: 'default'}}"),
  invalid: apply("Object{data: {'/': 'a'}}"),
  set: apply("Object{metadata: Object.metadata{finalizers: ['a.b/c']}}"),
  "read-back": setting("Object.x{y: 'z'}.y + string(has(Object{}.a)) + string(Object{a: 1} == Object{a: 1})"),
  "read-patch": setting("JSONPatch{op: 'add'}.op + JSONPatch{}.path + string(has(JSONPatch{}.value))"),
  failing: setting("object.nothing"),
  ignored: setting("object.nothing", { failurePolicy: "Ignore" }),
  "partly-ignored": {
    failurePolicy: "Ignore",
    mutations: ["Object{data: {'b': '1'}}", "Object{data: object.nothing}", "Object{data: {'c': '1'}}"].map(applying),
  },
  "two-failures": { mutations: ["Object{data: object.one}", "Object{data: object.two}"].map(applying) },
  costly: setting("string([lists.range(2000)].all(l, l.all(a, l.all(b, a + b >= 0))))"),
  "in-turn": { mutations: [...appending("x").mutations, ...appending("y").mutations] },
  variables: {
    variables: [{ name: "a", expression: "object.data.a" }],
    mutations: ["Object{data: {'a': variables.a + 'x'}}", "Object{data: {'b': variables.a}}"].map(applying),
  },
  "broken-variable": setting("variables.a", { variables: [{ name: "a", expression: "object.nothing" }] }),
  inputs: setting(
    "[request.operation, request.kind.kind, namespaceObject.metadata.name, string(oldObject == null), string(authorizer.requestResource.check('get').allowed())].join(' ')",
  ),
  unmet: setting("'2'", { matchConditions: [...broken.matchConditions, { name: "b", expression: "false" }] }),
  "broken-condition": setting("'2'", broken),
  "ignored-condition": setting("'2'", { ...broken, failurePolicy: "Ignore" }),
  "namespace-condition": setting("'2'", {
    matchConditions: [{ name: "a", expression: "namespaceObject.metadata.name != ''" }],
  }),
  "named-params": fromParams({ name: "small" }),
  "selected-params": fromParams({ selector: { matchLabels: { sizes: "yes" } } }),
  "missing-params": fromParams({ name: "none" }),
  "ignored-params": fromParams({ name: "none" }, { failurePolicy: "Ignore" }),
  "optional-params": fromParams({ name: "none", parameterNotFoundAction: "Allow" }),
  "unbound-params": setting("string(params == null)", withParams),
  "unknown-params": fromParams({ name: "a" }, { paramKind: { apiVersion: "a-none.example.com/v1", kind: "None" } }),
  "unmatched-binding": setting("'2'", { binding: { matchResources: { objectSelector: { matchLabels: { a: "b" } } } } }),
  "never-again": [appending("x"), appending("y")],
  alone: appending("x", again),
  "first-again": [appending("x", again), appending("y")],
  "last-again": [appending("x"), appending("y", again)],
  "both-again": [appending("x", again), appending("y", again)],
  "unchanged-after": [appending("x", again), apply("Object{}")],
  "twice-again": { ...again, mutations: [...appending("x").mutations, ...appending("y").mutations] },
  "selected-later": [
    apply("Object{metadata: Object.metadata{labels: {'a': 'b'}}}"),
    appending("x", { binding: { matchResources: { objectSelector: { matchLabels: { a: "b" } } } } }),
  ],
  "condition-once": {
    matchConditions: [{ name: "a", expression: "object.data.a == '1'" }],
    mutations: [...appending("x").mutations, ...appending("y").mutations],
  },
  "hooked-met-later": appending("x", {
    ...again,
    matchConditions: [{ name: "a", expression: "object.data.a.endsWith('w')" }],
  }),
  "hooked-twice-never": appending("x"),
  "hooked-twice-again": appending("x", again),
  "hooked-never": appending("x"),
  "hooked-again": appending("x", again),
  "hooked-idle": setting("object.data.a", again),
  added: adding("/data/b", "'2'"),
  nothing: { mutations: [patching("[JSONPatch{}].filter(p, false)")] },
  escaped: patch("JSONPatch{op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey('a.b/c'), value: 'd'}"),
  escapes: adding("/data/b", "jsonpatch.escapeKey('~/~1')"),
  removed: patch(operation("remove", "/data/a")),
  "removed-absent": patch(operation("remove", "/data/b")),
  "replaced-absent": patch(operation("replace", "/data/b", "'2'")),
  "added-nowhere": adding("/nothing/b", "'2'"),
  "move-and-copy": patch(
    "JSONPatch{op: 'copy', from: '/data/a', path: '/data/b'}, JSONPatch{op: 'move', from: '/data/a', path: '/data/c'}",
  ),
  "moved-absent": patch("JSONPatch{op: 'move', from: '/data/b', path: '/data/c'}"),
  "copied-absent": patch("JSONPatch{op: 'copy', from: '/nothing/b', path: '/data/c'}"),
  "test-passed": patch([operation("test", "/data/a", "'1'"), operation("add", "/data/b", "'2'")]),
  "test-failed": patch([operation("add", "/data/b", "'2'"), operation("test", "/data/a", "'2'")]),
  "test-absent": patch([operation("test", "/data/c", "'1'"), operation("add", "/data/b", "'2'")]),
  "test-nowhere": patch([operation("test", "/nothing/c", "'1'"), operation("add", "/data/b", "'2'")]),
  "unknown-op": patch(operation("mix", "/data/a")),
  "no-op": patch("JSONPatch{}"),
  "no-value": patch(operation("add", "/data/b")),
  "null-value": adding("/data/b", "null"),
  "patched-type": adding("/immutable", "1"),
  "patched-unknown": adding("/nothing", "1"),
  "ignored-unknown": adding("/nothing", "1", { failurePolicy: "Ignore" }),
  unplaced: patch(operation("remove", "/metadata/namespace")),
  "renamed-later": adding("/metadata/name", "'other'", {
    matchConditions: [{ name: "a", expression: "oldObject != null" }],
  }),
  "patched-kind": adding("/kind", "'Secret'"),
  "patched-object": adding("/data", "Object.data{b: '2'}"),
  "patched-misnamed": adding("/metadata", "Object.metadata{labels: Object.labels{}}"),
  "patched-bytes": adding("/binaryData", "{'b': b'hi'}"),
  "patched-duration": adding("/data/b", "duration('1m')"),
  "patched-time": adding("/data/b", "timestamp('2020-01-01T00:00:00Z')"),
  "patched-quantity": adding("/data/b", "quantity('1')"),
  "patched-number-key": adding("/data", "{1: 'a'}"),
  "patch-failing": adding("/data/b", "object.nothing"),
  "dynamic-op": patch("JSONPatch{op: dyn(1), path: '/data/a'}"),
  mapped: { mutations: [patching("['b', 'c'].map(k, JSONPatch{op: 'add', path: '/data/' + k, value: k})")] },
};

const onPods = {
  sidecar: podSpec("initContainers: [Object.spec.initContainers{name: 'side', image: 'b:1', restartPolicy: 'Always'}]"),
  second: podSpec("containers: [Object.spec.containers{name: 'other', image: 'b:1'}]"),
  merged: container("env: [Object.spec.containers.env{name: 'B', value: '2'}]"),
  limited: container("resources: Object.spec.containers.resources{limits: {'cpu': '0.5', 'memory': '1024Mi'}}"),
  port: container("ports: [Object.spec.containers.ports{containerPort: 80, name: 'web'}]"),
  keyless: podSpec("containers: [Object.spec.containers{image: 'b:1'}]"),
  "same-key": podSpec("containers: [{'name': 'a', 'image': 'b:1'}, {'name': 'a', 'image': 'b:2'}]"),
  "atomic-list": container("args: ['a']"),
  "atomic-map": podSpec("nodeSelector: {'a': 'b'}"),
  "atomic-struct": podSpec("imagePullSecrets: [Object.spec.imagePullSecrets{name: 'a'}]"),
  "empty-atomic": podSpec("tolerations: []"),
  numbers: podSpec("activeDeadlineSeconds: 5.0, terminationGracePeriodSeconds: 7u"),
  whole: podSpec("activeDeadlineSeconds: 5.0"),
  "copied-items": podSpec(
    "initContainers: object.spec.containers.filter(c, false) + [Object.spec.initContainers{name: 'b', image: 'b:1', env: object.spec.containers[0].env}]",
  ),
  fraction: podSpec("activeDeadlineSeconds: 5.5"),
  "defaults-between": {
    mutations: [
      patching(`[${operation("add", "/spec/containers/-", "Object.spec.containers{name: 'b', image: 'b:1'}")}]`),
      applying("Object{spec: Object.spec{hostname: object.spec.containers[1].imagePullPolicy.lowerAscii()}}"),
    ],
  },
  "built-in-again": patch(operation("remove", "/spec/tolerations")),
  "patched-number": adding("/spec/activeDeadlineSeconds", "5"),
  "past-the-end": adding("/spec/containers/5", "{}"),
  "removed-past-the-end": patch(operation("remove", "/spec/containers/5")),
  "replaced-past-the-end": patch(operation("replace", "/spec/containers/5", "{}")),
  "replaced-nowhere": patch(operation("replace", "/nothing/a", "1")),
  "removed-nowhere": patch(operation("remove", "/nothing/a")),
  "moved-nowhere": patch("JSONPatch{op: 'move', from: '/spec/containers', path: '/nothing/a'}"),
  "moved-from-nowhere": patch("JSONPatch{op: 'move', from: '/nothing/a', path: '/a'}"),
  "copied-nowhere": patch("JSONPatch{op: 'copy', from: '/spec/containers', path: '/nothing/a'}"),
  "from-the-end": adding("/spec/containers/-1/args", "['a']"),
};

const onWidgets = {
  keyed: podSpec("items: [Object.spec.items{name: 'b'}]"),
  "custom-atomic": podSpec("words: ['b']"),
  "custom-type": podSpec("size: 'a'"),
  "custom-unknown": podSpec("nothing: 1"),
  "custom-free": podSpec("free: Object.spec.free{a: 1.5, b: {'c': true}}"),
  "custom-free-list": podSpec("free: Object.spec.free{a: [1]}"),
  "custom-patched-unknown": adding("/spec/nothing", "1"),
  "custom-patched-type": adding("/spec/size", "'a'"),
  "custom-patched-item": adding("/spec/items/-", "{'name': 'b'}"),
};

const onScales = {
  "scale-applied": podSpec("replicas: object.spec.replicas + 1"),
  "scale-patched": adding("/spec/replicas", "object.spec.replicas + 7"),
};

const withVariable = (expression, rest) => ({ variables: [{ name: "a", expression }], ...rest });
const withCondition = (expression) => withVariable("1", { matchConditions: [{ name: "a", expression }] });

/** Policies that are only checked. */
const drafts = [
  ...[
    " ",
    "object",
    "{}",
    "Object",
    "Object.spec{}",
    "true ? Object{} : null",
    "dyn(Object{})",
    "Other{}",
    ".Object{a: 1,}",
  ].map((each) => apply(each)),
  ...[
    "[1, 'a']",
    "[Object.a{}, Object.b{}]",
    "Objects{}",
    "params",
    "variables",
    "JSONPatch{}",
    "jsonpatch.escapeKey('a')",
    "Object{}['a']",
    "Object{}.size()",
    "Object{'a': 1}",
    "Object{in: 1}",
    "Object{namespace: 1}",
    "Object{`a-b`: 1}",
  ].map((each) => setting(each)),
  ...[
    "",
    "{}",
    "dyn(1)",
    "Object{}",
    "JSONPatch{a: 1}",
    "JSONPatch{op: 1}",
    "JSONPatch{op: null}",
    "JSONPatch.a{}",
    "JSONPatch{?op: optional.of('a')}",
    "JSONPatch{?op: 'a'}",
  ].map((each) => patch(each)),
  ...["Object{}", "JSONPatch{}", "jsonpatch.escapeKey('a')"].map((each) => withVariable(each)),
  ...["Object{} == Object{}", "variables.a == 1", "params == null"].map(withCondition),
  { ...withCondition("params == null"), ...withParams },
  { mutations: [] },
  { mutations: [{}, { patchType: "Other" }, { patchType: "JSONPatch" }, { ...applying("Object{}"), jsonPatch: {} }] },
  { reinvocationPolicy: "" },
  {
    matchConstraints: {
      resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["a"], operations: ["DELETE", "a"] }],
    },
  },
];

const widgets = resourceOf("Mutated");
const widgetSpec = object({
  size: integer,
  words: array(string),
  items: array(object({ name: string, weight: { ...integer, default: 1 } }, { required: ["name"] }), keyedBy("name")),
  free: { type: "object", ...open },
});
const main = { name: "main", image: "a:1", env: [{ name: "A" }], ports: [{ containerPort: 80 }] };
const subjects = [
  [configMaps, onConfigMaps, { data: { a: "1" } }],
  [pods, onPods, { spec: { containers: [main], serviceAccountName: "mutated", automountServiceAccountToken: false } }],
  [widgets, onWidgets, { spec: { words: ["a"], items: [{ name: "a" }] } }],
];

const inNamespace = { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": NAMESPACE } } };
const ruleFor = ({ group }, resource) => ({
  apiGroups: [group],
  apiVersions: ["v1"],
  operations: ["*"],
  resources: [resource],
});

async function installPolicies(install, cases, criteriaOf) {
  for (const [label, specs] of Object.entries(cases)) {
    for (const [index, { binding, ...spec }] of [specs].flat().entries()) {
      const metadata = { name: `a-${label}-${index}` };
      const matchConstraints = { ...inNamespace, ...criteriaOf(label) };
      await install(mutatingAdmissionPolicies, {
        metadata,
        spec: { matchConstraints, reinvocationPolicy: "Never", ...spec },
      });
      await install(mutatingAdmissionPolicyBindings, { metadata, spec: { policyName: metadata.name, ...binding } });
    }
  }
}

/** Webhooks that add a `w` to the ConfigMaps whose label starts with `hooked-`. */
async function installWebhook(install) {
  const { at } = await startServer((_, review) => {
    const patch = [{ op: "add", path: "/data/a", value: `${review.request.object.data.a}w` }];
    return reviewed(review, { allowed: true, patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) });
  });
  const values = Object.keys(onConfigMaps).filter((label) => label.startsWith("hooked-"));
  const webhookFor = (reinvocationPolicy, values) => ({
    name: `${reinvocationPolicy.toLowerCase()}.example.com`,
    reinvocationPolicy,
    clientConfig: at("/"),
    rules: [ruleFor(configMaps, "configmaps")],
    objectSelector: { matchExpressions: [{ key: "policy", operator: "In", values }] },
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
  });
  const isTwice = (label) => label.includes("twice");
  const webhooks = [
    webhookFor("IfNeeded", values.filter(isTwice)),
    webhookFor(
      "Never",
      values.filter((label) => !isTwice(label)),
    ),
  ];
  await install(mutatingWebhookConfigurations, { metadata: { name: "a-after-policies" }, webhooks });
}

function shapeOf({ kind, metadata: { name, labels, annotations, finalizers }, apiVersion: _, status: __, ...rest }) {
  const { containers, initContainers, tolerations, hostname, activeDeadlineSeconds, terminationGracePeriodSeconds } =
    rest.spec ?? {};
  const spec = {
    containers,
    initContainers,
    tolerations: tolerations?.length,
    hostname,
    activeDeadlineSeconds,
    terminationGracePeriodSeconds,
  };
  return { name, labels: Object.keys(labels), annotations, finalizers, ...(kind === "Pod" ? spec : rest) };
}

/** These are explained in Go's terms, and by Wherry in its own. */
const wordedDifferently =
  /a-(plain-map|null-field|null-entry|same-key|numbers|number-key|bytes|duration|ill-encoded|fraction|patched-(quantity|number-key)|dynamic-op)-0|occurred: (illegal|the patch changed)|is invalid: /;

function refusalOf(error) {
  const [code, reason, message] = wordsOf(error);
  return wordedDifferently.test(message) ? [code, reason] : [code, reason, message];
}

/** Upstream runs policies in no fixed order, so the letters that several of them append are sorted. */
function inAnyOrder({ data, ...rest }) {
  return { ...rest, data: { ...data, a: [...data.a].sort().join("") } };
}

export async function ask({ client, note, install, settle, pass, minor }) {
  if (minor < 36) return;
  for (const draft of drafts) {
    const matchConstraints = { resourceRules: [ruleFor(pods, "pods")] };
    const spec = { matchConstraints, ...apply("Object{}", again), ...draft };
    const created = client.create(mutatingAdmissionPolicies, { metadata: { name: "a" }, spec }, { dryRun: true });
    note(JSON.stringify(draft), await created.then(() => [], faultsOf));
  }
  await install(customResourceDefinitions, definition("Mutated", [version("v1", object({ spec: widgetSpec }))]));
  for (const name of ["small", "large"])
    await install(secrets, instance(secrets, name, { metadata: { labels: { sizes: "yes" } }, type: name }));
  await install(serviceAccounts, instance(serviceAccounts, "mutated"));
  await installWebhook(install);
  for (const [resource, cases] of subjects) {
    const resourceRules = [ruleFor(resource, resource.plural)];
    await installPolicies(install, cases, (policy) => ({ resourceRules, objectSelector: { matchLabels: { policy } } }));
  }
  const scaling = ruleFor(deployments, "deployments/scale");
  await installPolicies(install, onScales, (name) => ({ resourceRules: [{ ...scaling, resourceNames: [name] }] }));
  await settle();
  // Upstream reads the schemas of new kinds every five seconds.
  await pass(7);
  for (const [resource, cases, content] of subjects) {
    for (const policy of Object.keys(cases)) {
      const draft = instance(resource, policy, { metadata: { labels: { policy } }, ...content });
      const outcome = await client.create(resource, draft, { dryRun: true }).then(shapeOf, refusalOf);
      note(policy, Array.isArray(cases[policy]) ? inAnyOrder(outcome) : outcome);
    }
  }
  for (const name of Object.keys(onScales)) {
    const labels = { a: name };
    const spec = {
      replicas: 0,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [main] } },
    };
    const { metadata } = await install(deployments, instance(deployments, name, { spec }));
    const change = { type: "merge", body: { spec: { replicas: 2 } } };
    const scaled = client.patch(deployments, metadata, change, { subresource: "scale", dryRun: true });
    note(name, await scaled.then(({ spec }) => spec, wordsOf));
  }
  for (const policy of ["two-failures", "missing-params"]) {
    const draft = instance(configMaps, policy, { metadata: { labels: { policy } } });
    note(
      `${policy}: details`,
      await client.create(configMaps, draft, { dryRun: true }).catch(({ details }) => details),
    );
  }
  const labelled = await install(
    configMaps,
    instance(configMaps, "kept", { metadata: { labels: { policy: "alone" } }, data: { a: "1" } }),
  );
  note(
    "owners",
    labelled.metadata.managedFields.map(({ fieldsV1 }) => fieldsV1),
  );
  note("update", (await client.update(configMaps, labelled)).data);
  const toRename = await install(
    configMaps,
    instance(configMaps, "named", { metadata: { labels: { policy: "renamed-later" } } }),
  );
  note("rename", await client.update(configMaps, toRename).then(shapeOf, refusalOf));
  note("delete", await client.delete(configMaps, labelled.metadata).then(() => "deleted", wordsOf));
}
