import { UserError } from "../meta/errors.ts";

/** Reads a boolean as Go's flags do. */
export function parseBoolean(text: string): boolean {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  if (/^(0|f|F|false|False|FALSE)$/.test(text)) return false;
  throw new UserError(`${JSON.stringify(text)} is neither true nor false`);
}

/** Reads the items of `--feature-gates` or `--runtime-config`, each `NAME=true` or `NAME=false`. The last for a name counts. */
export function parseSwitches(items: readonly string[], bareValue?: "true"): Map<string, boolean> {
  return new Map(
    items.map((item) => {
      const [name = "", value] = item.split("=").map((part) => part.trim());
      const chosen = value || bareValue;
      if (!chosen) throw new UserError(`write ${name}=true or ${name}=false`);
      // A gate may be prefixed with its component.
      return [name.replace(/^kube:/, ""), parseBoolean(chosen)];
    }),
  );
}
