import { badRequest } from "./errors.ts";

export interface FieldRequirement {
  readonly field: string;
  readonly equals: boolean;
  readonly value: string;
}

/** Reads `status.phase!=Running,spec.nodeName=a`. In a value, `\`, `,` and `=` are escaped. Throws a 400. */
export function parseFieldSelector(text: string): FieldRequirement[] {
  const terms = text.match(/(?:\\.?|[^,\\])+/gs) ?? [];
  return terms.map((term) => {
    const [, field = "", operator, value = ""] = /^(.*?)(!=|==|=)(.*)$/s.exec(term) ?? [];
    if (!operator) throw badRequest(`invalid selector: '${text}'; can't understand '${term}'`);
    const unescaped = value.replace(/\\.?|=/gs, (sequence) => {
      if (sequence === "=") throw badRequest("invalid field selector: unescaped character in value: 61");
      if (!/^\\[\\,=]$/.test(sequence))
        throw badRequest(`invalid field selector: invalid escape sequence: ${sequence}`);
      return sequence.slice(1);
    });
    return { field, equals: operator !== "!=", value: unescaped };
  });
}

/** The one value that a selector demands of a field, if it demands one. Authorization goes by this. */
export function selectedValue(fieldSelector: string | undefined, wanted: string): string | undefined {
  if (!fieldSelector?.includes(wanted)) return undefined;
  return parseFieldSelector(fieldSelector).find(({ field, equals }) => field === wanted && equals)?.value;
}
