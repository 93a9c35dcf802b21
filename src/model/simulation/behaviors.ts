// Rules that steer simulated containers by image or label, with no edit to a manifest.

import type { Container, Pod } from "../generated/types.ts";
import { UserError } from "../meta/errors.ts";
import type { Json } from "../values/json.ts";
import { isJsonArray, isJsonObject, own, stringifyJson } from "../values/json.ts";
import { wildcardMatcher } from "../values/wildcard.ts";
import { annotatedSettings, type ContainerBehavior, readSetting, settingNames } from "./annotations.ts";
import type { Behavior } from "./controls.ts";

export type { Behavior };

interface Rule {
  matches(pod: Pod, container: Container, isMain: boolean): boolean;
  readonly settings: ContainerBehavior;
}

/** Whether a simulated node fails to pull the image. */
export const isMissingImage = (image: string) => image.endsWith(":does-not-exist");

const matcherNames = ["image", "labels", "container"];

function imageMatcher(pattern: string): (image: string) => boolean {
  const matches = wildcardMatcher(pattern);
  return (image) => matches(image) || matches(image.replace(/@.*/, "").replace(/:[^/]*$/, ""));
}

/** A behaviour's values are read as the annotations that would hold them. */
function annotationTextOf(setting: string, value: Json): string {
  if (setting === "exec") return stringifyJson(value);
  return isJsonArray(value) ? value.join("\n") : String(value);
}

function ruleOf(behavior: unknown, subject: string): Rule {
  const refuse = (problem: string) => new UserError(`${subject} ${problem}`);
  if (!isJsonObject(behavior)) throw refuse("is not an object");
  const { image, labels = {}, container: name, ...given } = behavior;
  if (image !== undefined && typeof image !== "string") throw refuse("has an image that is not text");
  if (name !== undefined && typeof name !== "string") throw refuse("has a container that is not text");
  if (!isJsonObject(labels) || Object.values(labels).some((value) => typeof value !== "string")) {
    throw refuse("has labels that are not a map of texts");
  }
  const settings: ContainerBehavior = {};
  for (const [key, value] of Object.entries(given)) {
    if (value === undefined) continue;
    const setting = settingNames.find((each) => each === key);
    if (!setting)
      throw refuse(`has an unknown key "${key}": there are ${[...matcherNames, ...settingNames].join(", ")}`);
    const reading = readSetting(setting, annotationTextOf(setting, value));
    if ("expects" in reading) throw refuse(`cannot be read: ${key} takes ${reading.expects}`);
    Object.assign(settings, reading);
  }
  const matchesImage = image === undefined ? undefined : imageMatcher(image);
  const wanted = Object.entries(labels);
  return {
    settings,
    matches: (pod, container, isMain) =>
      (isMain || image !== undefined || name !== undefined) &&
      (name === undefined || name === container.name) &&
      (matchesImage?.(container.image ?? "") ?? true) &&
      wanted.every(([key, value]) => own(pod.metadata.labels, key) === value),
  };
}

/** Checks a user's list of behaviours, and throws a `UserError` whose message starts with `source`. */
export function checkBehaviors(behaviors: unknown, source: string): asserts behaviors is readonly Behavior[] {
  if (!Array.isArray(behaviors)) throw new UserError(`${source}: expected a list of behaviours`);
  for (const [index, behavior] of behaviors.entries()) ruleOf(behavior, `${source}: behaviour ${index + 1}`);
}

/** A later rule overrides an earlier one, setting by setting, and a pod's annotations override them all. */
export class Behaviors {
  readonly #given: Behavior[] = [];
  readonly #rules: Rule[] = [];
  readonly #listeners: (() => void)[] = [];

  constructor(behaviors: readonly Behavior[] = []) {
    checkBehaviors(behaviors, "behaviors");
    for (const behavior of behaviors) this.add(behavior);
  }

  get all(): readonly Behavior[] {
    return this.#given;
  }

  add(behavior: Behavior): void {
    this.#rules.push(ruleOf(behavior, "the behaviour"));
    this.#given.push(structuredClone(behavior));
    for (const listener of this.#listeners) listener();
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  of(pod: Pod, container: Container): ContainerBehavior {
    const isMain = pod.spec.containers.includes(container);
    const annotated = isMain ? annotatedSettings(pod) : {};
    if (this.#rules.length === 0) return annotated;
    const matching = this.#rules.filter((rule) => rule.matches(pod, container, isMain));
    return Object.assign({}, ...matching.map(({ settings }) => settings), annotated);
  }
}
