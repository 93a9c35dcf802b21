// Records the roles, flow-control objects and APIServices that the reference creates at start-up.

import type { ObjectMeta } from "../../src/model/generated/types.ts";

export interface List {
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

/** The objects by kind and name, with "-" for each uid, resourceVersion and time, which a new cluster fills in. */
export function defaultObjectsOf(lists: readonly List[]): Record<string, object> {
  const entries = lists.flatMap(({ apiVersion, kind: listKind, items }) =>
    items
      .filter(({ metadata }) => isDefault(metadata))
      .map((item) => {
        const kind = listKind.replace(/List$/, "");
        const metadata = { ...item.metadata, uid: "-", resourceVersion: "-" };
        const text = JSON.stringify({ kind, apiVersion, ...item, metadata }).replace(
          /"\d{4}-\d\d-\d\dT[\d:]{8}Z"/g,
          '"-"',
        );
        return [[kind, metadata.namespace, metadata.name].filter(Boolean).join("/"), JSON.parse(text)];
      }),
  );
  return Object.fromEntries(entries);
}
