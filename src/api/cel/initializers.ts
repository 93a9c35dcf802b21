// `Object{…}` and `JSONPatch{…}`, with which a mutation says what it changes.
import { STRUCT_COST, spend } from "./cost.ts";
import { CompileError, fail } from "./errors.ts";
import type { NodeOf } from "./parser.ts";
import { type Code, compileAs, type Scope } from "./scope.ts";
import { DYN, objectOf, optionalOf, STRING, type Type } from "./types.ts";
import { MapLiteral, Optional, typeNameOf, type Value } from "./values.ts";

const JSON_PATCH: Type = { ...objectOf({ op: STRING, path: STRING, from: STRING, value: DYN }), name: "JSONPatch" };

export class Struct extends MapLiteral {
  readonly typeName: string;

  constructor(typeName: string) {
    super();
    this.typeName = typeName;
  }
}

/** `Object` and the types below it, such as `Object.spec`, take any field. The object's schema is asked only later. */
function typeCalled(name: string): Type | undefined {
  if (name === JSON_PATCH.name) return JSON_PATCH;
  return /^Object($|\.)/.test(name) ? { name, parameters: [], hasAnyField: true } : undefined;
}

export function compileInitializer({ name, fields, offset }: NodeOf<"struct">, scope: Scope): Code {
  const type = typeCalled(name);
  if (!type) throw new CompileError(`undeclared reference to '${name}'`, offset);
  const parts = fields.map(({ field, value, optional }) => {
    const wanted = type.hasAnyField ? DYN : type.fields?.get(field)?.type;
    if (!wanted) throw new CompileError(`undefined field '${field}'`, value.offset);
    return { field, optional, wanted, code: compileAs(optional ? optionalOf(wanted) : wanted, value, scope) };
  });
  const blanks = [...(type.fields?.values() ?? [])].filter((field) => field.type === STRING);
  return {
    type,
    run(frame) {
      spend(STRUCT_COST);
      const struct = new Struct(name);
      for (const { key } of blanks) struct.set(key, "");
      for (const { field, optional, wanted, code } of parts) {
        const result = code.run(frame);
        const value: Value | undefined = !optional
          ? result
          : result instanceof Optional
            ? result.value
            : fail("no such overload");
        if (value === undefined) continue;
        if (wanted === STRING && typeof value !== "string")
          fail(`unexpected type ${typeNameOf(value)} for the field '${field}'`);
        struct.set(field, value);
      }
      return struct;
    },
  };
}
