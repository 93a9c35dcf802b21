apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: "team:reader" }
rules: [{ apiGroups: ["", apps], resources: [pods, deployments/scale], resourceNames: [web], verbs: [get, list] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: "team:watcher" }
aggregationRule:
  clusterRoleSelectors: [{ matchLabels: { team: a }, matchExpressions: [{ key: tier, operator: In, values: [web] }] }]
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [watch] }
  - { nonResourceURLs: [/metrics], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: "team:readers" }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: "team:reader" }
subjects:
  - { kind: User, name: jane, apiGroup: rbac.authorization.k8s.io }
  - { kind: ServiceAccount, name: robot }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: "team:watchers" }
roleRef: { kind: ClusterRole, name: "team:watcher" }
subjects:
  - { kind: Group, name: staff }
  - { kind: ServiceAccount, name: robot, namespace: default }
