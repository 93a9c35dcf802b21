# What a Deployment says as it rolls, pauses and goes back, and which annotations pass to its ReplicaSets.
source "$SCENARIO_DIR/words.bash"
notes='[.items[] | [.spec.template.spec.containers[0].image, .metadata.generation, .metadata.annotations]] | sort[]'
settled() { rolled deployment/web; pods "$1"; await '.status.conditions[-1].reason == "NewReplicaSetAvailable"' deployment web; }
workload Deployment web app:1 '{"replicas": 2}' | jq '.metadata.annotations = {team: "a", "kubernetes.io/change-cause": "first"}' | k create -f -
settled 2
workload Deployment web app:2 '{"replicas": 2}' | jq '.metadata.annotations = {"kubernetes.io/change-cause": "second"}' | k replace -f -
settled 2
events Deployment web ScalingReplicaSet
k rollout history deployment/web
k rollout history deployment/web --revision 1
for _ in 1 2 3; do k rollout undo deployment/web; settled 2; done
show "$notes" rs
show '.metadata | .generation, .annotations' deployment web
k rollout pause deployment/web
k set image deployment/web main=app:3
k scale deployment web --replicas 3
await '.status.availableReplicas == 3' deployment web
show "[$verdicts] | sort[]" deployment web
show "$replica_sets" rs
k rollout resume deployment/web
settled 3
k annotate deployment web deprecated.deployment.rollback.to=9
await '.metadata.annotations["deprecated.deployment.rollback.to"] == null' deployment web
k annotate deployment web deprecated.deployment.rollback.to=4
await '.spec.template.spec.containers[0].image == "app:2"' deployment web
settled 3
show "$replica_sets" rs
kubectl describe deployment web | sed -e '/^CreationTimestamp/d' -e '/^OldReplicaSets/d' -e '/^Events/,$d' | mask
