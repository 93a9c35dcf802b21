import { readText } from "../manifests/index.ts";
import { messageOf, UserError } from "../model/meta/errors.ts";
import { type Behavior, checkBehaviors } from "../model/simulation/behaviors.ts";
import { parseYaml } from "../wire/yaml.ts";

/** Reads a `--behaviors` file: a list of behaviours, in YAML or JSON. */
export async function readBehaviors(file: string): Promise<readonly Behavior[]> {
  const text = await readText(file);
  let behaviors: unknown;
  try {
    behaviors = parseYaml(text) ?? [];
  } catch (cause) {
    throw new UserError(`${file}: ${messageOf(cause)}`, { cause });
  }
  checkBehaviors(behaviors, file);
  return behaviors;
}
