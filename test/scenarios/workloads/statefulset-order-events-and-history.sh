# The order in which a StatefulSet acts, what it waits for, and what it remembers.
source "$SCENARIO_DIR/words.bash"
counts='.status | [.replicas, .readyReplicas, .availableReplicas, .currentReplicas, .updatedReplicas, .currentRevision == .updateRevision]'
workload StatefulSet db db:1 '{"replicas": 2, "minReadySeconds": 300, "revisionHistoryLimit": 1}' | k create -f -
await '.status.readyReplicas == 1' statefulset db
quiet
show "$counts" statefulset db
k patch statefulset db -p '{"spec":{"minReadySeconds":0}}'
rolled statefulset/db
show '.metadata | .generateName, (.labels | del(.["controller-revision-hash"], .["topology.kubernetes.io/zone"]))' pod db-1
show '.items[0] | (.metadata.labels | keys), .revision, .data' controllerrevisions
for version in 2 3; do
  k set image statefulset/db "main=db:$version"
  await ".status | .observedGeneration == $version + 1 and .currentRevision == .updateRevision" statefulset db
done
await '.items | length == 2' controllerrevisions
k rollout history statefulset/db
k rollout status statefulset/db

uid=$(kubectl get pod db-0 -o 'jsonpath={.metadata.uid}')
finish pod/db-0 Failed 1
await ".metadata.uid != \"$uid\"" pod db-0
pods 2
k label pod db-1 statefulset.kubernetes.io/pod-name-
events StatefulSet db SuccessfulUpdate
k patch statefulset db -p '{"spec":{"updateStrategy":{"type":"OnDelete","rollingUpdate":null}}}'
k set image statefulset/db main=db:4
await '.status.observedGeneration == .metadata.generation' statefulset db
replace db-0
replace db-1
await '.status | .updatedReplicas == 2 and .availableReplicas == 2' statefulset db
show "$counts" statefulset db

k delete statefulset db --cascade=orphan
workload StatefulSet db db:4 '{"replicas": 1}' | k create -f -
pods 1
await '.status.replicas == 1' statefulset db
show "$counts" statefulset db
show '[.items[] | [.revision, .metadata.ownerReferences[0].name]] | sort' controllerrevisions
workload StatefulSet refused db:1 '{"template": {"spec": {"priorityClassName": "absent"}}}' | k create -f -
events StatefulSet refused FailedCreate
