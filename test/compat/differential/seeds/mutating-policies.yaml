apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: { name: sidecar }
spec:
  paramKind: { apiVersion: v1, kind: ConfigMap }
  matchConstraints:
    objectSelector: { matchLabels: { sidecar: wanted } }
    resourceRules: [{ apiGroups: [example.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [boats] }]
    excludeResourceRules:
      - { apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"], resourceNames: [a] }
  matchConditions: [{ name: lacks-one, expression: "!has(object.spec.initContainers)" }]
  variables: [{ name: image, expression: params.data.image }]
  reinvocationPolicy: IfNeeded
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: "Object{spec: Object.spec{initContainers: [Object.spec.initContainers{image: variables.image}]}}"
    - patchType: JSONPatch
      jsonPatch:
        expression: "[JSONPatch{op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey('a.b/c'), value: 'd'}]"
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: { name: sidecar }
spec:
  policyName: sidecar
  paramRef: { name: images, namespace: default, parameterNotFoundAction: Allow }
  matchResources:
    namespaceSelector: { matchLabels: { team: a } }
    resourceRules: [{ apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [boats] }]
