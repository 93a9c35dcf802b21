apiVersion: v1
kind: Namespace
metadata: { name: team, labels: { team: a } }
spec: { finalizers: [example.com/hold] }
---
apiVersion: v1
kind: Node
metadata: { name: node-a, labels: { node-role.kubernetes.io/worker: "", kubernetes.io/role: edge } }
spec:
  podCIDR: 10.244.0.0/24
  podCIDRs: [10.244.0.0/24, "fd00::/64"]
  providerID: a://b
  unschedulable: true
  taints: [{ key: flaky, effect: NoSchedule }, { key: dedicated, value: db, effect: NoExecute }]
status:
  capacity: { cpu: "4", pods: "110" }
  conditions: [{ type: Ready, status: "True" }]
  addresses: [{ type: InternalIP, address: 192.0.2.1 }]
  nodeInfo: { kubeletVersion: v1.34.0, osImage: Linux }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: settings, finalizers: [example.com/hold] }
immutable: true
data: { color: blue }
binaryData: { logo: AAEC }
---
apiVersion: v1
kind: Secret
metadata: { name: login }
type: kubernetes.io/basic-auth
data: { username: am8= }
stringData: { note: héllo }
---
apiVersion: v1
kind: Secret
metadata: { name: registry }
type: kubernetes.io/dockerconfigjson
immutable: true
stringData: { .dockerconfigjson: "{}" }
---
apiVersion: v1
kind: Secret
metadata: { name: tls }
type: kubernetes.io/tls
stringData: { tls.crt: a, tls.key: b }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: builder, annotations: { kubernetes.io/enforce-mountable-secrets: "true" } }
secrets: [{ name: login, namespace: other }]
imagePullSecrets: [{ name: registry }]
---
apiVersion: v1
kind: Event
metadata: { name: classic }
involvedObject: { kind: Pod, namespace: differential, name: web, fieldPath: "spec.containers{main}" }
reason: Pulled
message: Image is present
type: Normal
count: 2
source: { component: kubelet, host: node-0 }
firstTimestamp: "2001-01-01T00:00:00Z"
lastTimestamp: "2002-01-01T00:00:00Z"
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: { name: modern }
eventTime: "2001-01-01T00:00:00.000000Z"
series: { count: 2, lastObservedTime: "2002-01-01T00:00:00.000000Z" }
regarding: { kind: Pod, namespace: differential, name: web }
reportingController: example.com/scheduler
reportingInstance: a
action: Binding
reason: Scheduled
note: Assigned
type: Normal
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: { name: leader }
spec: { holderIdentity: a, leaseDurationSeconds: 15, leaseTransitions: 1, renewTime: "2001-01-01T00:00:00.000000Z" }
---
apiVersion: v1
kind: LimitRange
metadata: { name: limits }
spec:
  limits:
    - {
        type: Container,
        max: { cpu: "2" },
        min: { cpu: 100m, memory: 1Mi },
        default: { cpu: "1" },
        maxLimitRequestRatio: { cpu: "4" },
      }
    - { type: Pod, max: { memory: 1Gi } }
    - { type: PersistentVolumeClaim, min: { storage: 1Gi } }
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: quota }
spec:
  hard: { pods: "10", requests.cpu: "2", limits.cpu: "4" }
  scopes: [NotTerminating]
  scopeSelector: { matchExpressions: [{ scopeName: PriorityClass, operator: In, values: [high] }] }
status: { hard: { pods: "10", limits.cpu: "4" }, used: { pods: "1" } }
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: high }
value: 1000
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: { name: sandbox }
handler: runsc
overhead: { podFixed: { cpu: 100m } }
scheduling: { nodeSelector: { sandbox: "true" }, tolerations: [{ key: sandbox, operator: Exists }] }
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: { name: jo }
spec:
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHTU1FQUNBUUF3RFRFTE1Ba0dBMVVFQXd3Q2FtOHdLakFGQmdNclpYQURJUUNkUkpnRFRBZ0NSWHZ5a0hSZgppSUVFQ3RIdjBoNFA0NWJ6T2FSOTJLZDVkS0FBTUFVR0F5dGxjQU5CQUtGa1ZGWUp2dzdUMFFNb0o4ZWNFYkNuCmhjcXgrZWU0MDVpZ0h3RmFKKzdvZkRjd0h1cUdmWUhPTTgrdUl0cmowOHAwV0JWZ0hkUm5pTk4xcnNZZE1Bbz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
  signerName: example.com/people
  expirationSeconds: 3600
  usages: [client auth]
status: { conditions: [{ type: Approved, status: "True" }, { type: Reviewed, status: Unknown }] }
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: { name: batch }
spec:
  priorityLevelConfiguration: { name: batch }
  matchingPrecedence: 500
  distinguisherMethod: { type: ByUser }
  rules:
    - subjects:
        - { kind: ServiceAccount, serviceAccount: { name: "*", namespace: batch } }
        - { kind: User, user: { name: jo } }
        - { kind: Group, group: { name: batch } }
      resourceRules: [{ verbs: [get], apiGroups: [""], resources: [pods], namespaces: [batch] }]
      nonResourceRules: [{ verbs: ["*"], nonResourceURLs: [/healthz/*] }]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: { name: batch }
spec:
  type: Limited
  limited:
    {
      lendablePercent: 50,
      borrowingLimitPercent: 10,
      limitResponse: { type: Queue, queuing: { queues: 16, handSize: 4 } },
    }
status: { conditions: [{ type: ConcurrencyShared, status: "True" }] }
