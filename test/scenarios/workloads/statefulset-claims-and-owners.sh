# Who owns a StatefulSet's claims, whether or not they are ever bound.
source "$SCENARIO_DIR/words.bash"
owners='[.items[].metadata | [.name, .labels, [.ownerReferences[]? | [.kind, .controller]]]][]'
policy() { k patch statefulset db -p "{\"spec\":{\"persistentVolumeClaimRetentionPolicy\":{\"whenDeleted\":\"$1\",\"whenScaled\":\"$2\"}}}"; }
workload StatefulSet db db:1 '{"replicas": 2, "podManagementPolicy": "Parallel",
  "template": {"spec": {"volumes": [{"name": "scratch", "emptyDir": {}}, {"name": "data", "emptyDir": {}}]}},
  "volumeClaimTemplates": [{"metadata": {"name": "data", "labels": {"tier": "fast"}},
    "spec": {"storageClassName": "", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]}' | k create -f -
await '.items | length == 2' pods
show '.spec.volumes[:2]' pod db-1
show "$owners" pvc
kubectl create configmap keeper >/dev/null
kubectl patch pvc data-db-0 -p "$(kubectl get configmap keeper -o json |
  jq '{metadata: {ownerReferences: [{apiVersion, kind, name: .metadata.name, uid: .metadata.uid, controller: true}]}}')" >/dev/null
policy Delete Retain
await '.metadata.ownerReferences' pvc data-db-1
show "$owners" pvc
events StatefulSet db ConflictingController
policy Retain Delete
await '.metadata.ownerReferences == null' pvc data-db-1
k scale statefulset db --replicas 0
await '(.items | length) == 1' pods,pvc
show "$owners" pvc
