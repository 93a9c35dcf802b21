// How the old workload versions differ from apps/v1, as measured on 1.9 and 1.15 servers. The server that serves them
// and `wherry migrate` both work from this table.
import type { Json } from "../../model/values/json.ts";

export interface OldDefault {
  readonly path: readonly string[];
  readonly before: Json;
  readonly now: Json;
  /** The field decides how pods are replaced or what is admitted. The other fields are limits and deadlines. */
  readonly changesBehaviour: boolean;
  /** The default applies only while this other field is absent or has this value. */
  readonly onlyIf?: { readonly path: readonly string[]; readonly is: string };
}

export type RetiredField = "rollbackTo" | "templateGeneration";

export interface OldWorkload {
  readonly apiVersion: string;
  readonly kind: string;
  /** An absent selector, and absent labels of the object itself, were taken from the pod template. */
  readonly derivesFromTemplate?: boolean;
  readonly hasMutableSelector?: boolean;
  /** A field of the spec that apps/v1 keeps in an annotation. */
  readonly retiredField?: RetiredField;
  readonly defaults: readonly OldDefault[];
}

/** How a 32-bit field says that there is no limit. */
export const UNLIMITED = 2 ** 31 - 1;

const limit = (field: string, before: number, now: number): OldDefault => ({
  path: ["spec", field],
  before,
  now,
  changesBehaviour: false,
});

const onePodAtATime = ["maxSurge", "maxUnavailable"].map(
  (field): OldDefault => ({
    path: ["spec", "strategy", "rollingUpdate", field],
    before: 1,
    now: "25%",
    changesBehaviour: true,
    onlyIf: { path: ["spec", "strategy", "type"], is: "RollingUpdate" },
  }),
);

const onDelete: OldDefault = {
  path: ["spec", "updateStrategy", "type"],
  before: "OnDelete",
  now: "RollingUpdate",
  changesBehaviour: true,
};

const extensions = { apiVersion: "extensions/v1beta1", derivesFromTemplate: true, hasMutableSelector: true };
const appsV1beta1 = { apiVersion: "apps/v1beta1", derivesFromTemplate: true };

export const workloadKinds = ["Deployment", "DaemonSet", "ReplicaSet", "StatefulSet"];

export const oldWorkloads: readonly OldWorkload[] = [
  {
    ...extensions,
    kind: "Deployment",
    retiredField: "rollbackTo",
    defaults: [
      ...onePodAtATime,
      limit("revisionHistoryLimit", UNLIMITED, 10),
      limit("progressDeadlineSeconds", UNLIMITED, 600),
    ],
  },
  { ...extensions, kind: "DaemonSet", retiredField: "templateGeneration", defaults: [onDelete] },
  { ...extensions, kind: "ReplicaSet", defaults: [] },
  {
    ...appsV1beta1,
    kind: "Deployment",
    hasMutableSelector: true,
    retiredField: "rollbackTo",
    defaults: [limit("revisionHistoryLimit", 2, 10)],
  },
  { ...appsV1beta1, kind: "StatefulSet", defaults: [onDelete] },
  ...workloadKinds.map((kind) => ({ apiVersion: "apps/v1beta2", kind, defaults: [] })),
];
