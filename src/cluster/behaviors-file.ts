import { readFile } from "node:fs/promises";
import { type Behavior, checkBehaviors } from "../model/behaviors.ts";
import { messageOf, UserError } from "../model/errors.ts";
import { parseYaml } from "../wire/yaml.ts";

/** Reads a `--behaviors` file: a list of behaviours, in YAML or JSON. */
export async function readBehaviors(file: string): Promise<readonly Behavior[]> {
  let behaviors: unknown;
  try {
    behaviors = parseYaml((await readFile(file, "utf8")).replace(/^\ufeff/, "")) ?? [];
  } catch (cause) {
    throw new UserError(`${file}: ${messageOf(cause)}`, { cause });
  }
  checkBehaviors(behaviors, file);
  return behaviors;
}
