// CEL as policies and match conditions see it: their variables, and what those hold in one request.

import { namespaces } from "../../../model/generated/resources.ts";
import type { MatchCondition, ValidatingAdmissionPolicySpec } from "../../../model/generated/types.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import type { Access } from "../../auth/access.ts";
import { Budget } from "../../cel/cost.ts";
import { fail } from "../../cel/errors.ts";
import { compile, type Outcome, type Program } from "../../cel/index.ts";
import { fromJson } from "../../cel/json-values.ts";
import { messageFrom } from "../../cel/messages.ts";
import { BOOL, DYN, INT, listOf, mapOf, objectOf, STRING, type Type, typeNamed } from "../../cel/types.ts";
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
const resultTypes = { test: ["bool"], message: ["string"], annotation: ["string", "null_type"] };
export type Purpose = keyof typeof resultTypes;

export class Environment {
  /** The policy's compiled variables, in order. Each may use those before it. */
  readonly variables = new Map<string, Program | string>();
  readonly #programs = new WeakMap<object, Partial<Record<Purpose, Program | string>>>();
  readonly #declared: Record<string, Type>;

  constructor(policy?: ValidatingAdmissionPolicySpec) {
    this.#declared = { ...common, ...(policy?.paramKind && { params: DYN }) };
    if (!policy) return;
    const types: [string, Type][] = [];
    const declareVariables = () => Object.assign(this.#declared, { variables: objectOf(Object.fromEntries(types)) });
    for (const { name, expression } of policy.variables ?? []) {
      const program = compile(expression, { ...declareVariables(), ...authorizers });
      this.variables.set(name, program);
      types.push([name, typeof program === "string" ? DYN : program.type]);
    }
    declareVariables();
  }

  /** Returns the program, or the compile error. The result is cached for as long as `owner`, which holds the source. */
  compile(owner: object, source: string, purpose: Purpose): Program | string {
    const known = this.#programs.get(owner) ?? {};
    this.#programs.set(owner, known);
    known[purpose] ??= compile(source, purpose === "message" ? this.#declared : { ...this.#declared, ...authorizers });
    const program = known[purpose];
    const allowed = resultTypes[purpose];
    if (typeof program === "string" || allowed.includes(program.type.name)) return program;
    return `must evaluate to ${allowed.join(" or ")} but got ${program.type.name}`;
  }
}

export const webhookEnvironment = new Environment();
const environments = new WeakMap<ValidatingAdmissionPolicySpec, Environment>();

export function environmentOf(policy: ValidatingAdmissionPolicySpec): Environment {
  const environment = environments.get(policy) ?? new Environment(policy);
  environments.set(policy, environment);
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
  test(owner: { readonly expression: string }): boolean | string {
    const { value, error } = this.#run(this.#environment.compile(owner, owner.expression, "test"));
    return error === undefined ? value === true : `expression '${owner.expression}' resulted in error: ${error}`;
  }

  /** Evaluates match conditions. One that is false decides, whatever errors the others have. */
  meets(conditions: readonly MatchCondition[] = []): boolean | string {
    const verdicts = conditions.map((condition) => this.test(condition));
    const errors = verdicts.filter((verdict) => typeof verdict === "string");
    return !verdicts.includes(false) && (errors.length === 0 || joinFaults(errors));
  }

  /** The value of an audit annotation, which is empty if there is to be none, or the error that it ends in. */
  annotation(owner: { readonly valueExpression: string }): { value: string } | { error: string } {
    const { valueExpression } = owner;
    const { value, error } = this.#run(this.#environment.compile(owner, valueExpression, "annotation"));
    if (error !== undefined) return { error: `expression '${valueExpression}' resulted in error: ${error}` };
    return { value: typeof value === "string" ? value.trim() : "" };
  }

  message(owner: object, source: string | undefined): string | undefined {
    return source ? messageFrom(this.#run(this.#environment.compile(owner, source, "message"))) : undefined;
  }

  #run(program: Program | string): Outcome {
    if (typeof program === "string") return { error: program, isOverLimit: false };
    return program.evaluate((name) => this.#inputs.get(name) ?? null, this.#budget);
  }
}
