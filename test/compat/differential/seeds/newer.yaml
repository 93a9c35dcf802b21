# What later releases have added. `since` is the minor version of the first release that a seed is sent to.
since: 35
apiVersion: v1
kind: Pod
metadata: { name: restarting }
spec:
  restartPolicy: Never
  hostnameOverride: web.example.com
  volumes:
    - { name: scratch, emptyDir: {} }
    - { name: model, image: { reference: "example.com/model:1", pullPolicy: Never } }
  initContainers:
    - { name: setup, image: busybox, restartPolicy: OnFailure, resources: { requests: { cpu: 100m } } }
  containers:
    - name: main
      image: app:1
      restartPolicy: Never
      restartPolicyRules: [{ action: Restart, exitCodes: { operator: In, values: [42] } }]
      env: [{ name: TOKEN, valueFrom: { fileKeyRef: { volumeName: scratch, path: app.env, key: TOKEN } } }]
      volumeMounts: [{ name: model, mountPath: /model, subPath: weights }]
      resources: { requests: { cpu: 100m, memory: 64Mi } }
status:
  phase: Running
  resources: { requests: { cpu: 100m } }
  allocatedResources: { cpu: 100m }
  containerStatuses:
    - name: main
      state: { terminated: { exitCode: 42 } }
      allocatedResourcesStatus: [{ name: cpu, resources: [{ resourceID: a, health: Healthy, message: fine }] }]
  extendedResourceClaimStatus:
    resourceClaimName: extended
    requestMappings: [{ containerName: main, resourceName: example.com/gpu, requestName: one }]
---
since: 35
apiVersion: v1
kind: Pod
metadata: { name: pod-level-resize }
spec:
  resources: { requests: { cpu: 500m }, limits: { cpu: "1", memory: 1Gi } }
  initContainers: [{ name: setup, image: busybox, resources: { requests: { cpu: 100m } } }]
  containers: [{ name: main, image: "app:1", resources: { requests: { cpu: 100m }, limits: { memory: 64Mi } } }]
---
since: 37
apiVersion: v1
kind: Pod
metadata: { name: certified }
spec:
  serviceAccountName: default
  containers: [{ name: main, image: "app:1" }]
  volumes:
    - name: identity
      projected:
        sources:
          - clusterTrustBundle: { name: "example.com:signer:roots", path: roots.pem }
          - clusterTrustBundle:
              { signerName: example.com/signer, labelSelector: { matchLabels: { a: b } }, path: all.pem }
          - podCertificate:
              signerName: example.com/signer
              keyType: ED25519
              maxExpirationSeconds: 7200
              keyPath: key.pem
              certificateChainPath: chain.pem
              userAnnotations: { example.com/team: a }
---
since: 35
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: batches }
spec:
  selector: { matchLabels: { app: db } }
  updateStrategy: { type: RollingUpdate, rollingUpdate: { maxUnavailable: 2, partition: 1 } }
  template:
    metadata: { labels: { app: db } }
    spec:
      containers: [{ name: main, image: "db:1" }]
      volumes: [{ name: model, image: { reference: "example.com/model:1" } }]
---
since: 35
apiVersion: batch/v1
kind: Job
metadata: { name: held }
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      nodeSelector: { pool: a }
      containers: [{ name: main, image: "app:1", resources: { requests: { cpu: 100m }, limits: { memory: 1Gi } } }]
status:
  startTime: "2001-01-01T00:00:00Z"
  conditions: [{ type: Suspended, status: "True" }]
---
since: 35
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: tolerant }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  minReplicas: 1
  maxReplicas: 5
  metrics: [{ type: External, external: { metric: { name: queue }, target: { type: Value, value: "5" } } }]
  behavior: { scaleUp: { tolerance: 50m } }
status:
  desiredReplicas: 1
  conditions: [{ type: AbleToScale, status: "True", observedGeneration: 1 }]
---
since: 35
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: { name: newer.example.com }
spec:
  nodeAllocatableUpdatePeriodSeconds: 60
  serviceAccountTokenInSecrets: true
  preventPodSchedulingIfMissing: true
  tokenRequests: [{ audience: a }]
---
since: 36
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: { name: counters }
spec:
  driver: gpu.example.com
  allNodes: true
  pool: { name: a, generation: 1, resourceSliceCount: 2 }
  sharedCounters: [{ name: gpu-0, counters: { memory: { value: 40Gi } } }]
---
since: 36
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: { name: partitions }
spec:
  driver: gpu.example.com
  perDeviceNodeSelection: true
  pool: { name: a, generation: 1, resourceSliceCount: 2 }
  devices:
    - name: half
      nodeName: node-a
      consumesCounters: [{ counterSet: gpu-0, counters: { memory: { value: 20Gi } } }]
      taints: [{ key: example.com/hot, value: very, effect: NoSchedule, timeAdded: "2001-01-01T00:00:00Z" }]
      bindsToNode: true
      bindingConditions: [Attached]
      bindingFailureConditions: [Failed]
    - name: link
      allNodes: true
      allowMultipleAllocations: true
      capacity:
        bandwidth: { value: "100", requestPolicy: { default: "10", validRange: { min: "10", max: "50", step: "10" } } }
        queues: { value: "8", requestPolicy: { default: "1", validValues: ["1", "2"] } }
---
since: 36
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: { name: shares }
spec:
  devices:
    requests:
      - name: one
        exactly:
          deviceClassName: gpu
          tolerations: [{ key: example.com/hot, value: very, effect: NoExecute, tolerationSeconds: 5 }]
          capacity: { requests: { bandwidth: "10" } }
    constraints: [{ distinctAttribute: example.com/numa }]
status:
  allocation:
    devices:
      results:
        - request: one
          driver: gpu.example.com
          pool: a
          device: link
          shareID: 0d3d3c0e-6f0a-4c3b-8f59-0f6a2f1b7c11
          consumedCapacity: { bandwidth: "10" }
          bindingConditions: [Attached]
          bindingFailureConditions: [Failed]
          tolerations: [{ operator: Exists }]
  devices: [{ driver: gpu.example.com, pool: a, device: link, shareID: 0d3d3c0e-6f0a-4c3b-8f59-0f6a2f1b7c11 }]
---
since: 36
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: { name: extended }
spec: { extendedResourceName: example.com/gpu }
---
apiVersion: resource.k8s.io/v1
kind: DeviceTaintRule
metadata: { name: hot }
spec:
  deviceSelector: { driver: gpu.example.com, pool: a/b, device: gpu-0 }
  taint: { key: example.com/hot, value: very, effect: NoSchedule }
status:
  conditions:
    [
      {
        type: EvictionInProgress,
        status: "False",
        reason: Done,
        message: "",
        lastTransitionTime: "2001-01-01T00:00:00Z",
      },
    ]
---
apiVersion: storagemigration.k8s.io/v1
kind: StorageVersionMigration
metadata: { name: widgets }
spec: { resource: { group: example.com, resource: widgets } }
status:
  resourceVersion: "12"
  conditions:
    [{ type: Running, status: "True", reason: Started, message: "", lastTransitionTime: "2001-01-01T00:00:00Z" }]
---
apiVersion: certificates.k8s.io/v1
kind: ClusterTrustBundle
metadata: { name: "example.com:signer:roots", labels: { app: web, tier: front } }
spec:
  signerName: example.com/signer
  trustBundle: |
    -----BEGIN CERTIFICATE-----
    MIIBdTCCARugAwIBAgIUfKtL6kFdebL+qj56iTuBVVboB84wCgYIKoZIzj0EAwIw
    DzENMAsGA1UEAwwEc2VlZDAgFw0yNjEyMjkxOTE3MzVaGA8yMTI2MTIwNTE5MTcz
    NVowDzENMAsGA1UEAwwEc2VlZDBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IABLzG
    x5qRk36Bo6KFFUQnSNgv4KyqSdyWw+dvbqXFAtW5QcQiyCC9D6Roswgo1Rt0Pu+m
    FUjr/4cU7uSTsc7vj6KjUzBRMB0GA1UdDgQWBBSVC8XPZvsV7UJ+Hu51nmeIrXB+
    hDAfBgNVHSMEGDAWgBSVC8XPZvsV7UJ+Hu51nmeIrXB+hDAPBgNVHRMBAf8EBTAD
    AQH/MAoGCCqGSM49BAMCA0gAMEUCICjq+ps3joNXAIYfmQboNjI0OPrvFAi+dzv3
    +Xff5GzdAiEA6+UBIy2k9+wb0Q1QxgXgL6vhubX7bdGva1nF65NY8ig=
    -----END CERTIFICATE-----
---
apiVersion: certificates.k8s.io/v1
kind: PodCertificateRequest
metadata: { name: web }
spec:
  signerName: example.com/signer
  podName: web
  podUID: "1"
  serviceAccountName: default
  serviceAccountUID: "2"
  nodeName: node-a
  nodeUID: "3"
  maxExpirationSeconds: 7200
  unverifiedUserAnnotations: { example.com/team: a }
  stubPKCS10Request: MIG5MGICAQAwADBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IABLzGx5qRk36Bo6KFFUQnSNgv4KyqSdyWw+dvbqXFAtW5QcQiyCC9D6Roswgo1Rt0Pu+mFUjr/4cU7uSTsc7vj6KgADAKBggqhkjOPQQDAgNHADBEAiA4K5b5f/O7Pb1urLFx7w2MG9VxixlKT8KzHcY937ZxnQIgOIQJCl42cMhSzCdyWKFDio8CeBOjXdLxe8n46Jq/KUE=
status:
  conditions:
    [{ type: Denied, status: "True", reason: Policy, message: "", lastTransitionTime: "2001-01-01T00:00:00Z" }]
