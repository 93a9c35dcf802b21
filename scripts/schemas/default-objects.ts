// Records the roles, flow-control objects and APIServices that the reference creates at start-up.

import type { ObjectMeta } from "../../src/model/generated/types.ts";
import { canonicalize } from "../../src/model/schema/canonical.ts";
import { structSchema } from "../../src/model/schema/schema.ts";

interface List {
  readonly apiVersion: string;
  readonly kind: string;
  readonly items: readonly { readonly metadata: ObjectMeta }[];
}

export const defaultObjectPaths = [
  ...["clusterroles", "clusterrolebindings", "roles", "rolebindings"].map(
    (plural) => `/apis/rbac.authorization.k8s.io/v1/${plural}`,
  ),
  ...["prioritylevelconfigurations", "flowschemas"].map((plural) => `/apis/flowcontrol.apiserver.k8s.io/v1/${plural}`),
  "/apis/apiregistration.k8s.io/v1/apiservices",
];

const isDefault = ({ labels, annotations }: ObjectMeta) =>
  labels?.["kubernetes.io/bootstrapping"] !== undefined ||
  labels?.["kube-aggregator.kubernetes.io/automanaged"] === "onstart" ||
  annotations?.["apf.kubernetes.io/autoupdate-spec"] !== undefined;

/** Writes the objects with "-" for each uid, resourceVersion and time, which a new cluster fills in. */
export function writeDefaultObjects(lists: readonly List[]): string {
  const lines = lists.flatMap(({ apiVersion, kind: listKind, items }) =>
    items
      .filter(({ metadata }) => isDefault(metadata))
      .map((item) => {
        const kind = listKind.replace(/List$/, "");
        const metadata = { ...item.metadata, uid: "-", resourceVersion: "-" };
        const object = canonicalize({ ...item, apiVersion, kind, metadata }, structSchema(kind));
        return JSON.stringify(object).replace(/"\d{4}-\d\d-\d\dT[\d:]{8}Z"/g, '"-"');
      }),
  );
  return `[\n${lines.join(",\n")}\n]\n`;
}
