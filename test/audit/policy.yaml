apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    userGroups: [system:serviceaccounts, system:nodes]
  - level: None
    users: [system:apiserver]
  - level: None
    resources: [{ group: "", resources: [configmaps], resourceNames: [quiet] }]
  - level: RequestResponse
    omitManagedFields: true
    resources: [{ group: "", resources: [configmaps] }, { group: apps, resources: ["*/scale"] }]
  - level: Request
    verbs: [create, update, patch, delete]
    resources: [{ group: "", resources: [secrets] }]
  - level: None
    nonResourceURLs: [/livez*]
  - level: Metadata
    omitStages: [ResponseComplete]
    verbs: [watch]
    resources: [{ group: "", resources: ["secrets/*"] }]
  - level: Metadata
