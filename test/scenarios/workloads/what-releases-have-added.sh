# Status fields and controller behaviour that differ between releases.
source "$SCENARIO_DIR/words.bash"

workload Deployment web web:1 '{"replicas": 2, "template": {"metadata": {"finalizers": ["example.com/hold"]}}}' | k apply -f -
pods 2
show '.status | {replicas, terminatingReplicas}' deployment web
show '[.items[].status | {replicas, terminatingReplicas}]' replicasets
k scale deployment web --replicas 1
await '.status.replicas == 1' deployment web
quiet
show '.status | {replicas, terminatingReplicas}' deployment web
kubectl get pods -o name | xargs kubectl patch --type merge -p '{"metadata":{"finalizers":null}}' >/dev/null
pods 1
quiet
show '.status | {replicas, terminatingReplicas}' deployment web
k autoscale deployment web --min 1 --max 2
await '.status.conditions' hpa web
show '[.metadata.generation, .status.observedGeneration, [.status.conditions[] | [.type, .observedGeneration]]]' hpa web
k delete hpa,deployment web
pods 0

for policy in OrderedReady Parallel; do
  workload StatefulSet db db:1 '{"replicas": 4, "podManagementPolicy": "'$policy'", "updateStrategy": {"rollingUpdate": {"maxUnavailable": 2}}}' | k apply -f -
  pods 4
  k set image statefulset/db main=db:does-not-exist
  await '.spec.containers[0].image == "db:does-not-exist"' pod db-3
  quiet
  quiet
  show "$images" pods
  k set image statefulset/db main=db:2
  await '.status.observedGeneration == 3' statefulset db
  quiet
  quiet
  quiet
  show "$images" pods
  k delete statefulset db
  pods 0
done

workload StatefulSet manual db:1 '{"updateStrategy": {"type": "OnDelete"}}' | k apply -f -
pods 1
k set image statefulset/manual main=db:2
await '.status.observedGeneration == 2' statefulset manual
replace manual-0
await '.status | .updatedReplicas == 1 and .readyReplicas == 1' statefulset manual
quiet
show '.status | .currentRevision == .updateRevision' statefulset manual
k delete statefulset manual
pods 0

job queued '{}' '{"sim.wherry/run-for": "1h"}' | k apply -f -
await '.status.ready == 1' job queued
k patch job queued -p '{"spec":{"suspend":true}}'
await '.status | .active == null and .terminating == 0 and .conditions' job queued
show '.status.startTime' job queued
k patch job queued -p '{"spec":{"template":{"spec":{"nodeSelector":{"kubernetes.io/os":"linux"}}}}}'
k set resources job/queued --requests cpu=10m 2>&1 | cut -c1-60
k delete job queued
pods 0

kubectl create -f - <<YAML | mask
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NS}, spec: {storageClassName: $NS, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: $NS, resources: {requests: {storage: 1Gi}}, accessModes: [ReadWriteOnce]}}
YAML
await '.status.phase == "Bound"' pvc data
quiet
show "[$verdicts]" pvc data
k run user --image app:1 --overrides '{"spec":{"volumes":[{"name":"data","persistentVolumeClaim":{"claimName":"data"}}]}}'
pods 1
quiet
show "[$verdicts]" pvc data
k delete pod user
quiet
show "[$verdicts]" pvc data
k delete pvc data
k delete pv "$NS"
