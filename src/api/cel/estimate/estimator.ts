// The worst that an expression could cost, given the sizes that its schema allows. The count is upstream's, odd
// corners included, because upstream refuses a definition on it. `test/extensions/costs.ts` holds the evidence.

import type { Findings } from "../compiler.ts";
import { LIST_COST, MAP_COST, STRUCT_COST } from "../cost.ts";
import { isBinding } from "../macros.ts";
import { type Item, type Node, type NodeOf, reservedWords } from "../parser.ts";
import { DYN, INT, parameterOf, type Type } from "../types.ts";
import { type Entries, type Extent, either, eitherEntries, exactly, scalarSize, sizeOf, upTo } from "./extent.ts";
import { estimateCall, type Operand, sorting } from "./functions.ts";

interface Estimate extends Extent {
  readonly cost: number;
}

type Variables = ReadonlyMap<string, Extent>;

/** What a loop costs beside its range and its body: once, and in each turn. */
const loopCosts = new Map([
  ["all", { once: 1, each: 3 }],
  ["exists", { once: 1, each: 4 }],
  ["exists_one", { once: 2, each: 2 }],
  ["existsOne", { once: 2, each: 2 }],
  ["filter", { once: LIST_COST + 1, each: LIST_COST + 3 }],
  ["map", { once: LIST_COST + 1, each: LIST_COST + 2 }],
  ["sortBy", { once: 2 * LIST_COST + 3, each: LIST_COST + 2 }],
  ["transformList", { once: LIST_COST + 1, each: LIST_COST + 2 }],
  ["transformMap", { once: MAP_COST + 1, each: 3 }],
  ["transformMapEntry", { once: MAP_COST + 1, each: 2 }],
]);

const total = (estimates: readonly Estimate[]) => estimates.reduce((sum, { cost }) => sum + cost, 0);
const nameOf = (node: Node | undefined) => (node?.type === "name" ? node.name : "");
const itemOf = ({ name, parameters }: Type) => (name === "list" || name === "map" ? parameters.at(-1) : undefined);
const keyOf = ({ name, parameters }: Type) => (name === "map" ? parameters[0] : undefined);

/** The size that covers all of these values. For none, it is a range that any other replaces. */
const covering = (values: readonly Extent[]) =>
  values.map(sizeOf).reduce(either, { min: Number.POSITIVE_INFINITY, max: 0 });

function literalSize({ value }: NodeOf<"literal">) {
  return exactly(typeof value === "string" ? [...value].length : value instanceof Uint8Array ? value.length : 1);
}

export class Estimator {
  readonly #findings: Findings;
  readonly #root: Type;
  readonly #minor: number;

  /** `root` is the schema's type for every variable that the expression does not declare itself. */
  constructor(findings: Findings, root: Type, minor: number) {
    this.#minor = minor;
    this.#findings = findings;
    this.#root = root;
  }

  estimate(node: Node, variables: Variables = new Map()): Estimate {
    const type = this.#findings.types.get(node) ?? DYN;
    const found = this.#node(node, variables);
    // Before 1.33 nothing was known of the items of a list or a map that an expression builds.
    const entries = this.#minor >= 33 ? found.entries : undefined;
    return { ...found, type, entries, size: found.size ?? scalarSize(type) };
  }

  #node(node: Node, variables: Variables): Omit<Estimate, "type"> {
    switch (node.type) {
      case "literal":
        return { cost: 0, size: literalSize(node) };
      case "name":
        return { ...(variables.get(node.name) ?? this.#step({})), cost: 1 };
      case "select":
        return this.#select(node, variables);
      case "index":
        return this.#index(node, variables);
      case "list":
        return this.#collection(LIST_COST, [], node.items, variables);
      case "map":
        return this.#collection(
          MAP_COST,
          node.entries.map(({ key }) => key),
          node.entries,
          variables,
        );
      case "struct":
        return { cost: STRUCT_COST + total(node.fields.map(({ value }) => this.estimate(value, variables))) };
      case "call":
        return this.#call(node, variables);
    }
  }

  /** Takes one step in the schema. Upstream takes a step from a computed value to arrive at the root. */
  #step({ declared: from }: Pick<Extent, "declared">, into?: (type: Type) => Type | undefined) {
    const declared = from === undefined ? this.#root : ((from && into?.(from)) ?? null);
    return { declared, size: declared ? upTo(declared.sizeMax ?? 0) : undefined };
  }

  #select({ operand, field, optional }: NodeOf<"select">, variables: Variables) {
    // The compiler passes over the parts of a dotted name, such as that of a type.
    if (!this.#findings.types.has(operand)) return { ...this.#step({}), cost: 1 };
    const from = this.estimate(operand, variables);
    if (optional) return { cost: from.cost + 1 };
    const isCounted = from.type.name === "object" || from.type.name === "map";
    const step = this.#step(from, ({ fields }) => (reservedWords.has(field) ? undefined : fields?.get(field)?.type));
    return { ...step, cost: from.cost + (isCounted ? 1 : 0) };
  }

  #index({ operand, index, optional }: NodeOf<"index">, variables: Variables) {
    const from = this.estimate(operand, variables);
    const cost = from.cost + this.estimate(index, variables).cost + 1;
    if (optional || from.type.name === "optional") return { cost };
    const { declared, size } = this.#step(from, itemOf);
    return { cost, declared, size: from.entries?.item ?? size };
  }

  #collection(base: number, keyNodes: readonly Node[], items: readonly Item[], variables: Variables) {
    const keys = keyNodes.map((key) => this.estimate(key, variables));
    const values = items.map(({ value }) => this.estimate(value, variables));
    const entries = { key: base === LIST_COST ? exactly(1) : covering(keys), item: covering(values) };
    return { cost: base + total(keys) + total(values), size: exactly(items.length), entries };
  }

  #call(node: NodeOf<"call">, variables: Variables): Omit<Estimate, "type"> {
    const { name, target, args } = node;
    const estimate = (each: Node) => this.estimate(each, variables);
    const declaredName = this.#findings.functions.get(node);
    if (declaredName !== undefined) {
      const nodes = target && declaredName.startsWith("#") ? [target, ...args] : args;
      const operands = nodes.map((each) => this.#operand(each, estimate(each)));
      const call = estimateCall(declaredName, operands, this.#minor);
      return { ...call, cost: call.cost + total(operands) };
    }
    const [first, second, third] = args;
    if (name === "has" && first?.type === "select") return { cost: estimate(first.operand).cost };
    if (name === "?:" && first && second && third) {
      const [then, otherwise] = [estimate(second), estimate(third)];
      return {
        cost: estimate(first).cost + Math.max(then.cost, otherwise.cost),
        size: covering([then, otherwise]),
        entries: eitherEntries(then.entries, otherwise.entries),
      };
    }
    if (isBinding(node) && second && third) {
      const { cost, ...bound } = estimate(second);
      const body = this.estimate(third, new Map(variables).set(nameOf(first), bound));
      return { cost: LIST_COST + cost + body.cost, size: body.size, entries: body.entries };
    }
    if (!target) return { cost: total(args.map(estimate)) };
    if (loopCosts.has(name)) return this.#loop(node, estimate(target), variables);
    if (second) return this.#mappedOptional(node, estimate(target), second, variables);
    return { cost: 1 + total([target, ...args].map(estimate)) };
  }

  #operand(node: Node, estimate: Estimate): Estimate & Operand {
    const [type] = estimate.type.parameters;
    const size = estimate.declared === undefined ? undefined : this.#step(estimate, itemOf).size;
    return { ...estimate, node, item: type && { type, size } };
  }

  #loop({ name, args }: NodeOf<"call">, range: Estimate, outer: Variables) {
    const hasTwo = name.startsWith("transform") || (name !== "map" && args.length === 3);
    const isList = range.type.name === "list";
    const variable = (type: Type, part: keyof Entries, into?: typeof itemOf): Extent => {
      const { declared, size } = this.#step(range, into);
      return { type, declared, size: size ?? scalarSize(type) ?? range.entries?.[part] };
    };
    const key = isList ? variable(INT, "key") : variable(parameterOf(range.type), "key", keyOf);
    const item = variable(itemOf(range.type) ?? DYN, "item", itemOf);
    const first = isList && !hasTwo ? item : key;
    const variables = new Map(outer).set(nameOf(args[0]), first);
    if (hasTwo) variables.set(nameOf(args[1]), item);

    const body = args.slice(hasTwo ? 2 : 1).map((each) => this.estimate(each, variables));
    const { once = 0, each = 0 } = loopCosts.get(name) ?? {};
    const cost = range.cost + once + sizeOf(range).max * (each + total(body));
    if (name === "sortBy") {
      const sort = sorting(sizeOf(range).max, body[0]?.type);
      return { ...sort, cost: cost + sort.cost };
    }
    if (once < LIST_COST) return { cost };
    const entries = { key: exactly(1), item: sizeOf(name === "filter" ? first : body.at(-1)) };
    return { cost, size: sizeOf(range), entries: once < MAP_COST ? entries : undefined };
  }

  /** The macro evaluates its target twice, to test it and to bind its value. */
  #mappedOptional({ name, args }: NodeOf<"call">, target: Estimate, mapping: Node, outer: Variables) {
    const type = parameterOf(target.type);
    const body = this.estimate(mapping, new Map(outer).set(nameOf(args[0]), { type, size: scalarSize(type) }));
    const cost = 2 * (target.cost + 1) + LIST_COST + body.cost + (name === "optMap" ? 1 : 0);
    return { cost };
  }
}
