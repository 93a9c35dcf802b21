import { randomUUID } from "node:crypto";
import { HEAP_BUDGET_BYTES } from "../../heap/budget.ts";
import { heapBytesOf } from "../../heap/estimate.ts";
import type { ObjectMeta, WebhookConversion } from "../../model/generated/types.ts";
import { messageOf, StatusError } from "../../model/meta/errors.ts";
import type { KubeObject, StringMap } from "../../model/meta/object.ts";
import { parseApiVersion } from "../../model/meta/resource.ts";
import { deepEqual, isJsonArray, isJsonObject, type Json, type JsonObject } from "../../model/values/json.ts";
import { shareEqualParts } from "../../store/sibling-sharing.ts";
import { validateAnnotations, validateLabels } from "../validation/metadata.ts";
import { Report } from "../validation/report.ts";
import type { Outbound } from "../webhooks/outbound.ts";
import { reviewVersions } from "../webhooks/validation.ts";
import { valueAt } from "./schema.ts";

const TIMEOUT_SECONDS = 30;
/** A review is in the heap three times over: as the request, the answer and the objects parsed from it. */
const REVIEW_BYTES_MAX = HEAP_BUDGET_BYTES / 24;

interface Batch {
  readonly objects: KubeObject[];
  bytes: number;
  readonly converted: Promise<readonly Json[]>;
}

const changeable = { labels: validateLabels, annotations: validateAnnotations };

function acceptedMap(key: keyof typeof changeable, map: Json | undefined, before: StringMap | undefined) {
  if (map == null) return undefined;
  if (deepEqual(map, before)) return before;
  if (!isJsonObject(map) || Object.values(map).some((value) => typeof value !== "string")) {
    throw new Error(`returned invalid metadata: metadata.${key} must be a map of strings`);
  }
  const report = new Report();
  changeable[key](map as StringMap, report.at("metadata").at(key));
  const [fault] = report.causes;
  if (fault) throw new Error(`returned invalid metadata: ${fault.field}: ${fault.message}`);
  return map;
}

/**
 * Of the metadata, a webhook may change only labels and annotations. While an apply removes fields, the original may have
 * no metadata. The answer must have some even then.
 */
function accepted(answer: Json | undefined, original: KubeObject, apiVersion: string): Json {
  const metadata: Partial<ObjectMeta> = original.metadata ?? {};
  const { kind } = original;
  const { name, namespace, uid } = metadata;
  const expected = { apiVersion, kind, "metadata.name": name, "metadata.namespace": namespace, "metadata.uid": uid };
  for (const [path, value] of Object.entries(expected)) {
    const found = valueAt(answer, path.split("."));
    if ((found ?? "") !== (value ?? "")) throw new Error(`returned an object whose ${path} is ${found}, not ${value}`);
  }
  if (!isJsonObject(answer) || !isJsonObject(answer.metadata)) {
    throw new Error("returned invalid metadata: missing metadata in converted object");
  }
  const labels = acceptedMap("labels", answer.metadata.labels, metadata.labels);
  const annotations = acceptedMap("annotations", answer.metadata.annotations, metadata.annotations);
  return { ...answer, metadata: { ...metadata, labels, annotations } };
}

const isBlank = (object: JsonObject) =>
  Object.entries(object).every(([key, value]) => key === "apiVersion" || key === "kind" || value === undefined);

export function conversionFailure({ apiVersion, kind }: KubeObject, error: unknown): StatusError {
  const { group, version } = parseApiVersion(apiVersion);
  return new StatusError(
    500,
    "",
    `conversion webhook for ${group}/${version}, Kind=${kind} failed: ${messageOf(error)}`,
  );
}

/** Objects that are asked for together, as those of a list are, go in one review. If they are too large for that, in several in turn. */
export function webhookConverter(
  { clientConfig = {}, conversionReviewVersions }: WebhookConversion,
  outbound: Outbound,
) {
  const reviewVersion = conversionReviewVersions.find((version) => reviewVersions.includes(version));
  const batches = new Map<string, Batch>();

  async function review(objects: readonly KubeObject[], desiredAPIVersion: string): Promise<readonly Json[]> {
    if (batches.get(desiredAPIVersion)?.objects === objects) batches.delete(desiredAPIVersion);
    const request = { uid: randomUUID(), desiredAPIVersion, objects };
    const body = { kind: "ConversionReview", apiVersion: `apiextensions.k8s.io/${reviewVersion}`, request };
    const answer = await outbound.post(clientConfig, body, TIMEOUT_SECONDS);
    const read = (...path: string[]) => valueAt(answer, ["response", ...path]);
    if (reviewVersion === "v1" && read("uid") !== request.uid) {
      throw new Error(`expected response.uid="${request.uid}", got "${read("uid") ?? ""}"`);
    }
    const status = read("result", "status");
    const converted = read("convertedObjects");
    if (status !== "Success") {
      throw new Error(
        String(read("result", "message") ?? `response.result.status was '${status ?? ""}', not 'Success'`),
      );
    }
    if (isJsonArray(converted) && converted.length === objects.length) return converted;
    throw new Error(`returned ${isJsonArray(converted) ? converted.length : 0} objects, expected ${objects.length}`);
  }

  return async (object: KubeObject, apiVersion: string): Promise<Json> => {
    if (isBlank(object)) return { ...object, apiVersion };
    let batch = batches.get(apiVersion);
    if (!batch || batch.bytes > REVIEW_BYTES_MAX) {
      const objects: KubeObject[] = [];
      const next = () => review(objects, apiVersion);
      batch = { objects, bytes: 0, converted: Promise.resolve(batch?.converted).then(next, next) };
      batches.set(apiVersion, batch);
    }
    batch.bytes += heapBytesOf(object);
    const index = batch.objects.push(object) - 1;
    // What the conversion left as it was is kept in memory once.
    return accepted(shareEqualParts((await batch.converted)[index], object) as Json, object, apiVersion);
  };
}
