# A Deployment takes back orphaned ReplicaSets without a rollout, and finds another name when its own is taken.
source "$SCENARIO_DIR/words.bash"
workload Deployment web app:1 '{"replicas": 2}' >web.json
k create -f web.json
rolled deployment/web
first=$(kubectl get rs -o name)
before=$(kubectl get pods -o name)
k delete deployment web --cascade=orphan
k create -f web.json
rolled deployment/web
await '.items[0].metadata.ownerReferences[0].name == "web"' rs
[[ $before == "$(kubectl get pods -o name)" ]] && echo "the same pods"
show "$replica_sets" rs
k label "$first" app=other --overwrite
await '.status | .collisionCount == 1 and .availableReplicas == 2' deployment web
pods 4
show '[.items[] | [.metadata.labels.app, .metadata.ownerReferences[0].name, .spec.replicas]] | sort' rs

workload Deployment paused app:1 '{"paused": true}' | k create -f -
await '.status.observedGeneration == 1' deployment paused
show "$verdicts, .metadata.annotations" deployment paused
k get rs -l app=paused
workload Deployment refused app:1 '{"template": {"spec": {"priorityClassName": "absent"}}}' | k create -f -
await 'any(.status.conditions[]?; .type == "ReplicaFailure")' deployment refused
show "$verdicts, (.status | del(.conditions))" deployment refused
events ReplicaSet "$(kubectl get rs -l app=refused -o 'jsonpath={.items[0].metadata.name}')" FailedCreate
workload Deployment endless app:1 '{"progressDeadlineSeconds": 2147483647}' | k create -f -
rolled deployment/endless
show "$verdicts" deployment endless
