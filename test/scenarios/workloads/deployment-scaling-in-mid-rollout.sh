# Scaling a stuck rollout keeps its ReplicaSets in proportion: up, down, to nothing and back.
sizes='[.items[] | [.spec.template.spec.containers[0].image, .spec.replicas, .metadata.annotations["deployment.kubernetes.io/max-replicas"]]] | sort'
workload Deployment web app:1 '{"replicas": 10, "strategy": {"rollingUpdate": {"maxSurge": 3, "maxUnavailable": 2}}}' | k apply -f -
rolled deployment/web
k set image deployment/web main=app:does-not-exist
await '.status | .replicas == 13 and .updatedReplicas == 5' deployment web
k rollout pause deployment/web
for replicas in 15 16 7 2 0 4; do
  k scale deployment web --replicas $replicas
  await ".status.observedGeneration == .metadata.generation and (.status.replicas // 0) == $((replicas == 0 ? 0 : replicas == 4 ? 4 : replicas + 3))" deployment web
  show "$sizes" rs
done
k rollout resume deployment/web
k rollout undo deployment/web
rolled deployment/web
show "$replica_sets" rs
