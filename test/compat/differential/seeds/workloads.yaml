apiVersion: apps/v1
kind: Deployment
metadata: { name: web, labels: { app: web }, annotations: { note: a } }
spec:
  replicas: 3
  minReadySeconds: 5
  progressDeadlineSeconds: 60
  selector: { matchLabels: { app: web }, matchExpressions: [{ key: tier, operator: NotIn, values: [db] }] }
  strategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 0, maxUnavailable: 50% } }
  template: { metadata: { labels: { app: web } }, spec: { containers: [{ name: main, image: app:1 }] } }
status: { replicas: 3, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 1, collisionCount: 1 }
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template: { metadata: { labels: { app: web } }, spec: { containers: [{ name: main, image: app:1 }] } }
status: { replicas: 3, fullyLabeledReplicas: 3, readyReplicas: 2, availableReplicas: 1 }
---
apiVersion: v1
kind: ReplicationController
metadata: { name: web }
spec:
  replicas: 2
  selector: { app: web }
  template: { metadata: { labels: { app: web } }, spec: { containers: [{ name: main, image: app:1 }] } }
status: { replicas: 2, readyReplicas: 1 }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: agent, annotations: { deprecated.daemonset.template.generation: "4" } }
spec:
  selector: { matchLabels: { app: web } }
  updateStrategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 10%, maxUnavailable: 0 } }
  template: { metadata: { labels: { app: web } }, spec: { containers: [{ name: main, image: app:1 }] } }
status: { currentNumberScheduled: 3, desiredNumberScheduled: 3, numberReady: 2, numberAvailable: 1, collisionCount: 1 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  serviceName: db
  podManagementPolicy: Parallel
  ordinals: { start: 1 }
  selector: { matchLabels: { app: web } }
  updateStrategy: { type: RollingUpdate, rollingUpdate: { partition: 1 } }
  persistentVolumeClaimRetentionPolicy: { whenScaled: Delete }
  volumeClaimTemplates:
    - { metadata: { name: data }, spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: main, image: db:1, volumeMounts: [{ name: data, mountPath: /data }] }] }
status: { replicas: 2, readyReplicas: 1, currentReplicas: 1, updatedReplicas: 1, availableReplicas: 1 }
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: db-1
  ownerReferences: [{ apiVersion: apps/v1, kind: StatefulSet, name: db, uid: "1", controller: true }]
revision: 1
data: { spec: { replicas: 1 } }
---
apiVersion: batch/v1
kind: Job
metadata: { name: plain }
spec:
  parallelism: 2
  activeDeadlineSeconds: 60
  template:
    metadata: { labels: { app: task } }
    spec: { restartPolicy: OnFailure, containers: [{ name: main, image: app:1 }] }
status:
  startTime: "2001-01-01T00:00:00Z"
  completionTime: "2001-01-01T00:05:00Z"
  succeeded: 2
  conditions: [{ type: SuccessCriteriaMet, status: "True" }, { type: Complete, status: "True" }]
---
apiVersion: batch/v1
kind: Job
metadata: { name: indexed }
spec:
  completionMode: Indexed
  completions: 10
  parallelism: 10
  backoffLimitPerIndex: 1
  maxFailedIndexes: 3
  managedBy: example.com/queue
  successPolicy: { rules: [{ succeededIndexes: "0,2-4", succeededCount: 2 }] }
  podFailurePolicy:
    rules:
      - { action: FailIndex, onExitCodes: { containerName: main, operator: In, values: [1, 42] } }
      - { action: Ignore, onPodConditions: [{ type: DisruptionTarget }] }
  template: { spec: { restartPolicy: Never, containers: [{ name: main, image: app:1 }] } }
status:
  startTime: "2001-01-01T00:00:00Z"
  active: 2
  ready: 1
  failed: 1
  succeeded: 3
  completedIndexes: 0-2
  failedIndexes: "5"
  uncountedTerminatedPods: { succeeded: [a], failed: [b] }
---
apiVersion: batch/v1
kind: Job
metadata: { name: queued }
spec:
  suspend: true
  manualSelector: true
  selector: { matchLabels: { app: task } }
  template:
    metadata: { labels: { app: task } }
    spec: { restartPolicy: Never, nodeSelector: { pool: a }, containers: [{ name: main, image: app:1 }] }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: nightly }
spec:
  schedule: 0 3 * * *
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  jobTemplate:
    spec:
      backoffLimit: 2
      template: { spec: { restartPolicy: Never, containers: [{ name: main, image: app:1 }] } }
status: { lastScheduleTime: "2001-01-01T03:00:00Z", active: [{ name: nightly-1 }] }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: web }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - { type: Resource, resource: { name: cpu, target: { type: Utilization, averageUtilization: 60 } } }
    - { type: Pods, pods: { metric: { name: rps }, target: { type: AverageValue, averageValue: "10" } } }
    - { type: External, external: { metric: { name: queue }, target: { type: Value, value: "30" } } }
    - type: Object
      object:
        { describedObject: { kind: Service, name: web }, metric: { name: hits }, target: { type: Value, value: 1k } }
    - type: ContainerResource
      containerResource: { name: memory, container: main, target: { type: AverageValue, averageValue: 1Gi } }
  behavior:
    scaleDown:
      { stabilizationWindowSeconds: 60, selectPolicy: Min, policies: [{ type: Pods, value: 1, periodSeconds: 60 }] }
status:
  currentReplicas: 2
  desiredReplicas: 3
  currentMetrics:
    - { type: Resource, resource: { name: cpu, current: { averageUtilization: 90, averageValue: 90m } } }
    - { type: Pods, pods: { metric: { name: rps }, current: { averageValue: "7" } } }
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata:
  name: old
  annotations:
    autoscaling.alpha.kubernetes.io/metrics: >-
      [{"type":"Pods","pods":{"metricName":"rps","targetAverageValue":"10"}},
      {"type":"External","external":{"metricName":"queue","targetValue":"30"}},
      {"type":"Object","object":{"target":{"kind":"Service","name":"web"},"metricName":"hits","targetValue":"1k"}}]
    autoscaling.alpha.kubernetes.io/behavior: >-
      {"ScaleUp":{"SelectPolicy":"Min","Policies":[{"Type":"Pods","Value":2,"PeriodSeconds":30}]}}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  maxReplicas: 5
  targetCPUUtilizationPercentage: 50
status: { currentReplicas: 1, desiredReplicas: 2, currentCPUUtilizationPercentage: 70 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web }
spec: { minAvailable: 50%, selector: { matchLabels: { app: web } }, unhealthyPodEvictionPolicy: AlwaysAllow }
status:
  disruptionsAllowed: 1
  currentHealthy: 2
  conditions:
    [{ type: DisruptionAllowed, status: "True", reason: SufficientPods, lastTransitionTime: "2001-01-01T00:00:00Z" }]
