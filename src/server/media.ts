export const mediaTypes = {
  json: "application/json",
  yaml: "application/yaml",
  protobuf: "application/vnd.kubernetes.protobuf",
} as const;

export interface MediaRange {
  readonly type: string;
  readonly parameters: ReadonlyMap<string, string>;
}

export function parseMediaType(text: string): MediaRange {
  const [type = "", ...parameters] = text.split(";").map((part) => part.trim());
  const entries = parameters.map((parameter) => parameter.split("=", 2) as [string, string]);
  return { type: type.toLowerCase(), parameters: new Map(entries) };
}

/** Parses an `Accept` header into media ranges, the most preferred first. */
export function parseAccept(header: string | undefined): MediaRange[] {
  const weight = ({ parameters }: MediaRange) => Number(parameters.get("q") ?? 1);
  const isWild = ({ type }: MediaRange) => Number(type.endsWith("/*"));
  return (header || "*/*")
    .split(",")
    .map(parseMediaType)
    .sort((a, b) => weight(b) - weight(a) || isWild(a) - isWild(b));
}
