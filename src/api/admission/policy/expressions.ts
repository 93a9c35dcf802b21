// CEL as policies and match conditions see it: their variables, and what those hold in one request.

import { namespaces } from "../../../model/generated/resources.ts";
import type { MatchCondition, Mutation, ValidatingAdmissionPolicySpec } from "../../../model/generated/types.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import type { Release } from "../../../model/release/release.ts";
import type { Access } from "../../auth/access.ts";
import { Budget } from "../../cel/cost.ts";
import { fail } from "../../cel/errors.ts";
import { compile, type Outcome, type Program } from "../../cel/index.ts";
import { fromJson } from "../../cel/json-values.ts";
import { messageFrom } from "../../cel/messages.ts";
import { BOOL, DYN, formatType, INT, listOf, mapOf, objectOf, STRING, type Type, typeNamed } from "../../cel/types.ts";
import { Boxed, Mapping, type Value } from "../../cel/values.ts";
import type { Context } from "../../context.ts";
import { joinFaults } from "../plugin.ts";
import type { AdmissionRequest } from "../webhooks/request.ts";

const strings = (...names: string[]) => Object.fromEntries(names.map((name) => [name, STRING]));
const kind = objectOf(strings("group", "version", "kind"));
const resource = objectOf(strings("group", "version", "resource"));

const requestType = objectOf({
  ...strings("subResource", "requestSubResource", "name", "namespace", "operation"),
  kind,
  resource,
  requestKind: kind,
  requestResource: resource,
  userInfo: objectOf({ ...strings("username", "uid"), groups: listOf(STRING), extra: mapOf(STRING, listOf(STRING)) }),
  dryRun: BOOL,
  options: DYN,
});

const namespaceType = objectOf({
  metadata: objectOf({
    ...strings("name", "generateName", "namespace", "UID", "resourceVersion", "creationTimestamp", "deletionTimestamp"),
    labels: mapOf(STRING, STRING),
    annotations: mapOf(STRING, STRING),
    generation: INT,
    deletionGracePeriodSeconds: INT,
    finalizers: listOf(STRING),
  }),
  spec: objectOf({ finalizers: listOf(STRING) }),
  status: objectOf({ phase: STRING, conditions: listOf(objectOf(strings("type", "status", "reason", "message"))) }),
});

const common = { object: DYN, oldObject: DYN, request: requestType, namespaceObject: namespaceType };
const authorizers = { authorizer: typeNamed("Authorizer"), "authorizer.requestResource": typeNamed("ResourceCheck") };

/** What an expression is for, which decides the types that it may have. */
const resultTypes = {
  condition: ["bool"],
  test: ["bool"],
  message: ["string"],
  annotation: ["string", "null_type"],
  applyConfiguration: ["Object"],
  jsonPatch: ["list(JSONPatch)"],
};
export type Purpose = keyof typeof resultTypes;

/** What mutating and validating policies have in common. */
export type PolicySpec = Pick<
  ValidatingAdmissionPolicySpec,
  "paramKind" | "matchConstraints" | "matchConditions" | "variables" | "failurePolicy"
>;

export class Environment {
  readonly minor: number;
  /** The policy's compiled variables, in order. Each may use those before it. */
  readonly variables = new Map<string, Program | string>();
  readonly #programs = new WeakMap<object, Partial<Record<Purpose, Program | string>>>();
  readonly #inputs: Record<string, Type>;
  readonly #variableTypes: [string, Type][] = [];

  constructor(policy: PolicySpec, minor: number) {
    this.minor = minor;
    this.#inputs = { ...common, ...(policy.paramKind && { params: DYN }) };
    for (const { name, expression } of policy.variables ?? []) {
      const program = this.#compile(expression, "test");
      this.variables.set(name, program);
      this.#variableTypes.push([name, typeof program === "string" ? DYN : program.type]);
    }
  }

  /** Returns the program, or the compile error. The result is cached for as long as `owner`, which holds the source. */
  compile(owner: object, source: string, purpose: Purpose): Program | string {
    const known = this.#programs.get(owner) ?? {};
    this.#programs.set(owner, known);
    known[purpose] ??= this.#compile(source, purpose);
    const program = known[purpose];
    const allowed = resultTypes[purpose];
    if (typeof program === "string" || allowed.includes(formatType(program.type))) return program;
    return `must evaluate to ${allowed.join(" or ")} but got ${formatType(program.type)}`;
  }

  #compile(source: string, purpose: Purpose): Program | string {
    const declared = {
      ...this.#inputs,
      ...(purpose !== "condition" && { variables: objectOf(Object.fromEntries(this.#variableTypes)) }),
      ...(purpose !== "message" && authorizers),
    };
    const isMutation = purpose === "applyConfiguration" || purpose === "jsonPatch";
    return compile(source, declared, { minor: this.minor, isMutation });
  }
}

const environments = new WeakMap<PolicySpec | Release, Environment>();

export function environmentOf(policy: PolicySpec, { minor }: Release): Environment {
  // A copy of a cluster shares its objects, and may be of another release.
  const known = environments.get(policy);
  const environment = known?.minor === minor ? known : new Environment(policy, minor);
  environments.set(policy, environment);
  return environment;
}

export function webhookEnvironmentOf(release: Release): Environment {
  const environment = environments.get(release) ?? new Environment({}, release.minor);
  environments.set(release, environment);
  return environment;
}

/** A policy's variables, each worked out when it is first read. */
class Variables extends Mapping {
  readonly #programs: Environment["variables"];
  readonly #run: (program: Program | string) => Outcome;
  readonly #outcomes = new Map<string, Outcome>();

  constructor(programs: Environment["variables"], run: (program: Program | string) => Outcome) {
    super();
    this.#programs = programs;
    this.#run = run;
  }

  get(key: Value): Value | undefined {
    const name = String(key);
    const program = this.#programs.get(String(key));
    if (!program) return undefined;
    if (!this.#outcomes.has(name)) {
      // `dyn(variables)` gets past the type check, and could lead a variable back to itself.
      this.#outcomes.set(name, { error: "it refers to itself", isOverLimit: false });
      this.#outcomes.set(name, this.#run(program));
    }
    const { value, error } = this.#outcomes.get(name) ?? {};
    return error === undefined
      ? value
      : fail(`composited variable ${JSON.stringify(name)} fails to evaluate: ${error}`);
  }

  keys(): string[] {
    return [...this.#programs.keys()];
  }
}

function inputsOf(request: AdmissionRequest, params: KubeObject | undefined, context: Context) {
  const { storage } = context;
  const { user, group, plural, subresource, namespace } = context.request;
  const asker = { user, decide: (access: Access) => context.authorizer.decide(access) };
  const check = { ...asker, group, plural, subresource, namespace, name: request.name };
  return new Map<string, Value>([
    ["object", fromJson(request.object)],
    ["oldObject", fromJson(request.oldObject)],
    ["params", fromJson(params)],
    ["request", fromJson(request, requestType)],
    ["namespaceObject", fromJson(namespace ? storage.get(namespaces, { name: namespace }) : null)],
    ["authorizer", new Boxed("Authorizer", asker)],
    ["authorizer.requestResource", new Boxed("ResourceCheck", check)],
  ]);
}

type Result = { readonly value: Value } | { readonly error: string };

/** The expressions of one policy or webhook, on one request. They share a budget. */
export class Evaluation {
  readonly #environment: Environment;
  readonly #inputs: Map<string, Value>;
  readonly #budget = new Budget();

  constructor(environment: Environment, request: AdmissionRequest, params: KubeObject | undefined, context: Context) {
    this.#environment = environment;
    this.#inputs = inputsOf(request, params, context);
    this.#inputs.set("variables", new Variables(environment.variables, (program) => this.#run(program)));
  }

  /** Returns the expression's result, or the message of its error. */
  test(owner: { readonly expression: string }, purpose: "test" | "condition" = "test"): boolean | string {
    const outcome = this.#evaluate(owner, owner.expression, purpose);
    return "error" in outcome ? outcome.error : outcome.value === true;
  }

  /** Evaluates match conditions. One that is false decides, whatever errors the others have. */
  meets(conditions: readonly MatchCondition[] = []): boolean | string {
    const verdicts = conditions.map((condition) => this.test(condition, "condition"));
    const errors = verdicts.filter((verdict) => typeof verdict === "string");
    return !verdicts.includes(false) && (errors.length === 0 || joinFaults(errors));
  }

  /** The value of an audit annotation, which is empty if there is to be none, or the error that it ends in. */
  annotation(owner: { readonly valueExpression: string }): { value: string } | { error: string } {
    const outcome = this.#evaluate(owner, owner.valueExpression, "annotation");
    return "error" in outcome ? outcome : { value: typeof outcome.value === "string" ? outcome.value.trim() : "" };
  }

  mutation({ jsonPatch, applyConfiguration }: Mutation): Result {
    const owner = jsonPatch ?? applyConfiguration ?? {};
    return this.#evaluate(owner, owner.expression ?? "", jsonPatch ? "jsonPatch" : "applyConfiguration");
  }

  message(owner: object, source: string | undefined): string | undefined {
    return source ? messageFrom(this.#run(this.#environment.compile(owner, source, "message"))) : undefined;
  }

  #evaluate(owner: object, source: string, purpose: Purpose): Result {
    // Upstream tests match conditions before it has read the namespace.
    const hidden = purpose === "condition" ? "namespaceObject" : undefined;
    const { value, error } = this.#run(this.#environment.compile(owner, source, purpose), hidden);
    return error === undefined ? { value } : { error: `expression '${source}' resulted in error: ${error}` };
  }

  #run(program: Program | string, hidden?: string): Outcome {
    if (typeof program === "string") return { error: program, isOverLimit: false };
    return program.evaluate((name) => (name === hidden ? null : (this.#inputs.get(name) ?? null)), this.#budget);
  }
}
