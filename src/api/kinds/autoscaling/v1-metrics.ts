// The flat form in which autoscaling/v1 keeps metrics inside its annotations.
import { isJsonObject, type Json, type JsonObject } from "../../../model/values/json.ts";

/**
 * For each metric source, its flat fields with their paths in v2. A trailing `!` marks an amount that is always
 * written.
 */
type FlatFields = Readonly<Record<string, Readonly<Record<string, string>>>>;

const identifier = { metricName: "metric.name" };

function layoutOf(side: "target" | "current"): FlatFields {
  const usage = {
    name: "name",
    [`${side}AverageUtilization`]: `${side}.averageUtilization`,
    [`${side}AverageValue`]: `${side}.averageValue${side === "current" ? "!" : ""}`,
  };
  return {
    object: {
      target: "describedObject",
      ...identifier,
      [`${side}Value`]: `${side}.value!`,
      selector: "metric.selector",
      averageValue: `${side}.averageValue`,
    },
    pods: { ...identifier, [`${side}AverageValue`]: `${side}.averageValue!`, selector: "metric.selector" },
    resource: usage,
    containerResource: { ...usage, container: "container" },
    external: {
      ...identifier,
      metricSelector: "metric.selector",
      [`${side}Value`]: `${side}.value${side === "current" ? "!" : ""}`,
      [`${side}AverageValue`]: `${side}.averageValue`,
    },
  };
}

const layouts = { target: layoutOf("target"), current: layoutOf("current") };
const asObject = (value: Json | undefined) => (isJsonObject(value) ? value : {});
const stepsOf = (place: string) => place.replace("!", "").split(".");

function convert(
  metric: Json,
  side: keyof typeof layouts,
  change: (source: JsonObject, fields: [string, string][]) => JsonObject,
): JsonObject {
  const sources = Object.entries(layouts[side]).map(([name, fields]) => {
    const source = asObject(metric)[name];
    return [name, isJsonObject(source) ? change(source, Object.entries(fields)) : undefined];
  });
  return { type: asObject(metric).type, ...Object.fromEntries(sources) };
}

export function flattenMetric(metric: Json, side: keyof typeof layouts): JsonObject {
  return convert(metric, side, (source, fields) => {
    const read = (place: string) =>
      stepsOf(place).reduce<Json | undefined>((value, step) => asObject(value)[step], source);
    return Object.fromEntries(
      fields.map(([field, place]) => [field, read(place) ?? (place.endsWith("!") ? "0" : undefined)]),
    );
  });
}

function targetTypeOf(target: JsonObject, source: JsonObject): string {
  if (target.averageUtilization !== undefined) return "Utilization";
  const isTotal = source.describedObject ? target.averageValue === undefined : target.value !== undefined;
  return isTotal ? "Value" : "AverageValue";
}

export function nestMetric(metric: Json, side: keyof typeof layouts): JsonObject {
  return convert(metric, side, (flat, fields) => {
    const source: Record<string, Json | undefined> = {};
    for (const [field, place] of fields) {
      const [outer = "", inner] = stepsOf(place);
      source[outer] = inner ? { ...asObject(source[outer]), [inner]: flat[field] } : flat[field];
    }
    if (side === "current") return source;
    const target = asObject(source.target);
    return { ...source, target: { ...target, type: targetTypeOf(target, source) } };
  });
}
