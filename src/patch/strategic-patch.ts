import { badRequest } from "../model/meta/errors.ts";
import type { Schema, StructSchema } from "../model/schema/schema.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject, own, without } from "../model/values/json.ts";
import { ObjectEdit, reuseList, withoutNulls } from "./edit.ts";
import { goType, goValue, unclassified, wrongJsonType } from "./errors.ts";
import { arrange, type Identify, identifyBy, positionsOf } from "./list-order.ts";
import { DELETE_ITEMS, PATCH, type PatchStrategy, RETAIN_KEYS, SET_ORDER, strategyOf } from "./strategy.ts";

type JsonList = readonly Json[];

/** Applies a strategic merge patch: a merge patch in which the schema says which lists merge, and by which key. */
export function applyStrategicPatch(target: Json, patch: Json, schema: StructSchema): Json {
  if (patch === null) return target;
  if (!isJsonObject(patch)) throw wrongJsonType(patch, "map[string]interface {}");
  return mergeObject(isJsonObject(target) ? target : {}, patch, schema);
}

const directiveOf = (item: Json | undefined) => (isJsonObject(item) ? own(item, PATCH) : undefined);

function unknownDirective(patch: Json) {
  return unclassified(`unknown patch type: ${goValue(directiveOf(patch))} in map: ${goValue(patch)}`);
}

function noSuchField(struct: string | undefined, key: string) {
  return unclassified(`unable to find api field in struct ${struct} for the json field ${JSON.stringify(key)}`);
}

function mergeObject(target: JsonObject, patch: JsonObject, schema: Schema | undefined): JsonObject {
  const directive = directiveOf(patch);
  if (directive === "replace") return without(patch, PATCH);
  if (directive === "delete") return {};
  if (directive !== undefined) throw unknownDirective(patch);

  const edit = new ObjectEdit(target);
  if (patch[RETAIN_KEYS] !== undefined) retainKeys(edit, patch);
  const keys = Object.keys(patch);
  for (const key of keys) if (key.startsWith(SET_ORDER)) mergeInOrder(edit, patch, key, schema);
  for (const key of keys) {
    const change = patch[key];
    if (change === undefined || key === RETAIN_KEYS || key.startsWith(SET_ORDER)) continue;
    if (key.startsWith(DELETE_ITEMS)) deleteItems(edit, fieldOf(key, DELETE_ITEMS, "primitive list"), change);
    else if (!isJsonArray(change) || !(`${SET_ORDER}/${key}` in patch)) mergeField(edit, key, change, schema);
  }
  return edit.result;
}

function fieldOf(key: string, directive: string, description: string): string {
  if (!key.startsWith(`${directive}/`)) throw badRequest(`invalid patch format of ${description}`);
  return key.slice(directive.length + 1);
}

function mergeField(edit: ObjectEdit, key: string, change: Json, schema: Schema | undefined): void {
  const current = edit.get(key);
  const merges = isJsonObject(current) ? isJsonObject(change) : isJsonArray(current) && isJsonArray(change);
  if (merges && schema?.type === "any") throw noSuchField(schema.holder, key);
  if (isJsonObject(current) && isJsonObject(change)) {
    const strategy = strategyOf(schema, key);
    if (strategy.replaces) edit.replace(key, change);
    else edit.set(key, mergeObject(current, change, strategy.schema));
  } else if (isJsonArray(current) && isJsonArray(change)) {
    const strategy = strategyOf(schema, key);
    if (strategy.merges) edit.set(key, reuseList(current, mergeList(current, change, strategy).arranged));
    else edit.replace(key, change);
  } else edit.set(key, withoutDirectives(withoutNulls(change)) ?? undefined);
}

/**
 * Prepares a value that has nothing to merge into. An object that carries `$patch` is dropped whole, even for
 * `replace`.
 */
function withoutDirectives(value: Json): Json | undefined {
  if (isJsonArray(value))
    return reuseList(
      value,
      value.map(withoutDirectives).filter((item) => item !== undefined),
    );
  if (!isJsonObject(value)) return value;
  if (directiveOf(value) !== undefined) return undefined;
  const edit = new ObjectEdit(value);
  for (const [key, item] of Object.entries(value)) if (item != null) edit.set(key, withoutDirectives(item));
  return edit.result;
}

function retainKeys(edit: ObjectEdit, patch: JsonObject): void {
  const listed = patch[RETAIN_KEYS];
  const retained = new Set(isJsonArray(listed) ? listed : []);
  const isDirective = (key: string) => key === RETAIN_KEYS || key.startsWith(SET_ORDER) || key.startsWith(DELETE_ITEMS);
  const setsOthers = Object.keys(patch).some((key) => patch[key] != null && !isDirective(key) && !retained.has(key));
  if (!isJsonArray(listed) || setsOthers) throw badRequest("invalid patch format of retainKeys");
  for (const key of Object.keys(edit.result)) if (!retained.has(key)) edit.set(key, undefined);
}

function deleteItems(edit: ObjectEdit, key: string, items: Json): void {
  const current = edit.get(key);
  if (items === null) edit.set(key, undefined);
  if (!isJsonArray(current) || !isJsonArray(items)) return;
  checkItemTypes(current, items);
  const deleted = new Set(items);
  edit.set(
    key,
    reuseList(
      current,
      current.filter((item) => !deleted.has(item)),
    ),
  );
}

function checkItemTypes(...lists: JsonList[]): void {
  const types = new Set(lists.flatMap((list) => list.map(goType)));
  if (types.size > 1) throw unclassified(`list element types are not identical: ${goValue(lists)}`);
  if (types.has(goType([]))) throw badRequest("lists of lists are not supported");
}

/**
 * Merges two lists. `arranged` is the result, and `appended` has the kept items in their old order, then the new ones.
 */
function mergeList(
  current: JsonList,
  patch: JsonList,
  { schema, mergeKey }: PatchStrategy,
): { appended: JsonList; arranged: JsonList } {
  checkItemTypes(current, patch);
  if (mergeKey === undefined || !isJsonObject(current[0] ?? patch[0])) {
    const appended = [...new Set([...current, ...patch])];
    return { appended, arranged: arrange(appended, patch, current, identifyBy(undefined)) };
  }
  const identify = identifyBy(mergeKey);
  const deleted = new Set<unknown>();
  for (const item of patch) {
    const directive = directiveOf(item);
    if (directive === "delete") deleted.add(identify(item));
    else if (directive === "merge") throw unclassified("merging lists cannot yet be specified in the patch");
    else if (directive !== undefined && directive !== "replace") throw unknownDirective(item);
  }
  const changes = patch.filter((item) => directiveOf(item) === undefined);
  const kept = current.filter((item) => !deleted.has(identify(item)));
  if (patch.some((item) => directiveOf(item) === "replace")) {
    return { appended: kept, arranged: arrange(changes, [], changes, identify) };
  }
  const appended = [...kept];
  const positions = positionsOf(kept, identify);
  for (const change of changes) {
    const position = positions.get(identify(change));
    if (position === undefined) positions.set(identify(change), appended.push(change) - 1);
    else appended[position] = mergeObject(appended[position] as JsonObject, change as JsonObject, schema);
  }
  return { appended, arranged: arrange(appended, changes, kept, identify) };
}

function listOf(value: Json | undefined): JsonList | undefined {
  if (value === undefined || isJsonArray(value)) return value;
  throw unclassified(`expected a []interface {}, but received a ${goType(value)}`);
}

function mergeInOrder(edit: ObjectEdit, patch: JsonObject, directive: string, schema: Schema | undefined): void {
  const order = listOf(patch[directive]) ?? [];
  const key = fieldOf(directive, SET_ORDER, "setElementOrder list");
  const current = listOf(edit.get(key));
  const change = listOf(own(patch, key));
  if (schema?.type === "struct" && !schema.fields.has(key)) throw noSuchField(schema.name, key);
  const strategy = strategyOf(schema, key);
  const identify = identifyBy(strategy.mergeKey);
  if (change && order.length > 0) checkOrder(change, order, identify);

  let items = change ?? current;
  let serverOrder = current ?? [];
  if (change && !current) items = withoutDirectives(change) as JsonList;
  if (change && current && strategy.merges) {
    const { appended, arranged } = mergeList(current, change, strategy);
    items = arranged;
    // Upstream orders new items as if they were last on the server, but only as many of them as the patch deleted.
    serverOrder = appended.slice(0, current.length);
  }
  if (items) edit.set(key, reuseList(current ?? items, arrange(items, order, serverOrder, identify)));
}

/** The items of the patch must appear in the order that its directive gives. */
function checkOrder(change: JsonList, order: JsonList, identify: Identify): void {
  const pending = change.filter((item) => directiveOf(item) !== "delete").reverse();
  for (const ordered of order) {
    while (directiveOf(pending.at(-1)) !== undefined) pending.pop();
    const next = pending.at(-1);
    if (next !== undefined && identify(next) === identify(ordered)) pending.pop();
  }
  if (pending.length === 0) return;
  throw unclassified(
    `The order in patch list:\n${goValue(change)}\n doesn't match ${SET_ORDER} list:\n${goValue(order)}\n`,
  );
}
