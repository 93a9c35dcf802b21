// The roles and flow-control objects that the reference makes for itself. Charts bind to them by name.

interface Listed {
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  aggregationRule?: unknown;
  rules?: unknown;
}

export const defaultObjectPaths = [
  ...["clusterroles", "clusterrolebindings", "roles", "rolebindings"].map(
    (plural) => `/apis/rbac.authorization.k8s.io/v1/${plural}`,
  ),
  ...["prioritylevelconfigurations", "flowschemas"].map((plural) => `/apis/flowcontrol.apiserver.k8s.io/v1/${plural}`),
];

const isDefault = ({ metadata: { labels, annotations } }: Listed) =>
  labels?.["kubernetes.io/bootstrapping"] !== undefined ||
  annotations?.["apf.kubernetes.io/autoupdate-spec"] !== undefined;

export function writeDefaultObjects(lists: readonly { kind: string; items: Listed[] }[]): string {
  const lines = lists.flatMap(({ kind, items }) =>
    items.filter(isDefault).map((item) => {
      const { name, namespace, labels, annotations } = item.metadata;
      // A controller fills in an aggregated role.
      const rules = item.aggregationRule ? undefined : item.rules;
      return JSON.stringify({
        ...item,
        kind: kind.replace(/List$/, ""),
        metadata: { name, namespace, labels, annotations },
        rules,
        status: undefined,
      });
    }),
  );
  return `[\n${lines.join(",\n")}\n]\n`;
}
