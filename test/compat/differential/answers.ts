// Reduces a reply to what is compared: everything but prose, ids, the present time, and allocated addresses and ports.

export interface Answer {
  code: number;
  /** Each cause as `field reason`, in order. A cause that repeats word for word counts once, as it does for kubectl. */
  causes?: string[];
  warnings?: string[];
  columns?: string[];
  cells?: unknown[];
  object?: unknown;
}

/** The code of a request whose connection the server dropped. */
export const HUNG_UP = 599;

const DAY_MS = 86_400_000;

function masked(value: unknown) {
  const text = JSON.stringify(value)
    .replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, "UID")
    .replace(/\d{4}-\d\d-\d\dT[\d:]{8}Z/g, (time) => (Math.abs(Date.parse(time) - Date.now()) < DAY_MS ? "NOW" : time))
    .replace(/kube-api-access-\w{5}/g, "kube-api-access")
    .replace(/\b10\.96\.\d+\.\d+\b/g, "CLUSTER-IP")
    .replace(/(Port":|\d:)3[0-2]\d{3}\b/g, "$130000");
  return JSON.parse(text);
}

/** Drops the finalizers and taints that admission plugins add, because this test compares kinds and not admission. */
function withoutAdmitted(object) {
  const without = (list, isAdded) => (list?.every(isAdded) ? undefined : list?.filter((item) => !isAdded(item)));
  const finalizers = without(object.metadata.finalizers, (name) => /^kubernetes\.io\/\w+-protection$/.test(name));
  const taints = without(object.spec?.taints, ({ key }) => key === "node.kubernetes.io/not-ready");
  return { ...object, metadata: { ...object.metadata, finalizers }, spec: object.spec && { ...object.spec, taints } };
}

function causesOf({ details }): string[] {
  const distinct = new Map((details?.causes ?? []).map((cause) => [`${cause.field} ${cause.message}`, cause]));
  return [...distinct.values()].map(({ field, reason, message }) => {
    return `${field} ${reason?.replace("FieldValue", "")}${message.endsWith("field is immutable") ? " immutable" : ""}`;
  });
}

export function answerOf({ code, body, warnings: all }): Answer {
  const warnings = all.filter((warning) => !warning.startsWith("hint: "));
  if (code >= 400) return code === 422 ? masked({ code, causes: causesOf(body) }) : { code };
  const [{ cells, object }] = body.rows ?? [{ object: body }];
  if (object.kind === "FlowSchema") {
    // The reference runs priority and fairness, which writes this status some time after the object.
    object.status = undefined;
    cells?.pop();
  }
  const { resourceVersion: _, managedFields: __, ...metadata } = object.metadata;
  return masked({
    code,
    warnings,
    columns: body.columnDefinitions?.map(({ name, type, format, priority }) => [name, type, format, priority].join()),
    // An IPAddress has one cell more than it has columns, which no client shows.
    cells: cells
      ?.slice(0, body.columnDefinitions.length)
      .map((cell) => (typeof cell === "string" ? cell.replace(/^(\d+[smdy]){1,2}$|\d+y(?= ago)/, "AGE") : cell)),
    object: withoutAdmitted({ ...object, metadata }),
  });
}

/** Returns a line for each path at which two answers differ. */
export function differences(wherry, reference, path = ""): string[] {
  const show = (value) => JSON.stringify(value)?.slice(0, 4000);
  if (path === "" && wherry.code !== reference.code) {
    return [`Wherry ${wherry.code} ${wherry.causes ?? ""}, reference ${reference.code} ${reference.causes ?? ""}`];
  }
  const isWhole = path === ".causes" || path === ".warnings";
  if (isWhole || typeof wherry !== "object" || typeof reference !== "object" || !wherry || !reference) {
    return JSON.stringify(wherry) === JSON.stringify(reference)
      ? []
      : [`${path}: Wherry ${show(wherry)}, reference ${show(reference)}`];
  }
  return Object.keys({ ...wherry, ...reference }).flatMap((key) =>
    differences(wherry[key], reference[key], `${path}.${key}`),
  );
}
