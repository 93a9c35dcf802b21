# Budgets round percentages up, count by their pods' controllers, and treat unready, pending and doubly covered pods each in their way.
source "$SCENARIO_DIR/words.bash"
evict() {
  jq -n --arg name "$1" '{apiVersion: "policy/v1", kind: "Eviction", metadata: {name: $name}}' >eviction.json
  k create --raw "/api/v1/namespaces/$NS/pods/$1/eviction${2:-}" -f eviction.json
}
status='.items[] | [.metadata.name, (.status | del(.conditions, .disruptedPods), (.disruptedPods // {} | keys), (.conditions[]? | del(.lastTransitionTime)))]'
make '(workload("StatefulSet"; "db") | .spec.replicas = 3), (workload("Deployment"; "web") | .spec.replicas = 5), workload("DaemonSet"; "agent"),
  (pod("bare") | tag("app"; "bare")), (pod("well") | tag("app"; "sick") | note("stop-after"; "30s")), (pod("sick-1", "sick-2") | tag("app"; "sick") | note("ready"; "false")),
  (pod("pending") | tag("app"; "sick") | on("node-9")),
  (pod("ghost") | tag("app"; "ghost") | on("node-9") | .metadata.ownerReferences = [{apiVersion: "example.com/v1", kind: "Thing", name: "x", uid: "1", controller: true}])'
await '[.items[] | select(.status.phase == "Running")] | length == 15' pods
make 'budget("db"; {maxUnavailable: "34%", selector: app("db")}), budget("web-min"; {minAvailable: "50%", selector: app("web")}), budget("web-max"; {maxUnavailable: 0, selector: app("web")}),
  budget("agent"; {maxUnavailable: 1, selector: app("agent")}), budget("bare"; {maxUnavailable: 1, selector: app("bare")}), budget("sick"; {minAvailable: 2, selector: app("sick")}),
  budget("nobody"; {minAvailable: 1, selector: app("nobody")}), budget("no-selector"; {minAvailable: 1}), budget("ghost"; {maxUnavailable: 1, selector: app("ghost")})'
await 'all(.items[]; .status.conditions)' pdb
quiet
show "$status" pdb
table pdb
told PodDisruptionBudget
evict "$(kubectl get pods -l app=web -o 'jsonpath={.items[0].metadata.name}')"
evict "$(kubectl get pods -l app=agent -o 'jsonpath={.items[0].metadata.name}')"
evict bare
evict pending
evict sick-1
evict db-0 '?dryRun=All'
k patch pdb sick -p '{"spec":{"unhealthyPodEvictionPolicy":"AlwaysAllow"}}'
await '.status.observedGeneration == 2' pdb sick
evict sick-1
evict well
k patch pdb sick -p '{"spec":{"minAvailable":0}}'
await '.status.observedGeneration == 3' pdb sick
evict well
await '.status | .currentHealthy == 0 and .disruptedPods == null and .expectedPods == 2' pdb sick
show "$status" pdb --field-selector metadata.name=sick
show '.status.conditions[] | select(.type == "DisruptionTarget") | [.status, .reason, .message]' pod well
k describe pdb db
kubectl delete pod well --force >/dev/null 2>&1
