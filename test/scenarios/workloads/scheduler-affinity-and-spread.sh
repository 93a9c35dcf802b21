# Pods are placed by other pods: affinity within and across namespaces, anti-affinity both ways, and spread with its policies.
source "$SCENARIO_DIR/words.bash"
trap '{ kubectl delete pods --all --force; kubectl delete pods -n "$NS-other" --all --force; kubectl delete namespace "$NS-other" --wait=false; kubectl taint nodes --all example.com/team-; } >/dev/null 2>&1' EXIT
words='def term($app): {topologyKey: hostname, labelSelector: app($app)};
  def near($term): .spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution += [$term];
  def apart($term): .spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution += [$term];
  def spread($more): tag("app"; "web") | .spec.topologySpreadConstraints = [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: "DoNotSchedule", labelSelector: app("web")} + $more];'
make 'global("v1"; "Namespace"; "other")'
await . serviceaccount default -n "$NS-other"
make 'pod("cache") | tag("app"; "cache") | on("node-2")' >/dev/null
kubectl run db -n "$NS-other" --image app:1 -l app=db --overrides '{"spec":{"nodeName":"node-1"}}' >/dev/null
make "$words"'pod("loner") | on("node-0") | apart(term("noisy"))'
pods 2
make "$words"'(pod("db-here") | near(term("db"))),
  (pod("db-by-name") | near(term("db") | .namespaces = [env.NS + "-other"])),
  (pod("db-by-label") | near(term("db") | .namespaceSelector.matchLabels.scenario = env.NS)),
  (pod("db-anywhere") | near(term("db") | .namespaceSelector = {})),
  (pod("two-terms") | near(term("cache")) | near(term("db") | .namespaceSelector = {})),
  (pod("first-of-its-kind") | tag("app"; "herd") | on("node-1") | near(term("herd"))),
  (pod("unknown-key") | tag("app"; "flock") | near(term("flock") | .topologyKey = "rack")),
  (pod("apart") | on("node-2") | apart(term("cache"))),
  (pod("apart-unknown-key") | on("node-2") | apart(term("cache") | .topologyKey = "rack")),
  (pod("noisy") | tag("app"; "noisy") | on("node-0")),
  (pod("prefers-cache") | .spec.affinity.podAffinity.preferredDuringSchedulingIgnoredDuringExecution = [{weight: 100, podAffinityTerm: term("cache")}]),
  (pod("prefers-zone") | .spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution = [{weight: 1, preference: {matchExpressions: [{key: zone, operator: "In", values: ["zone-b"]}]}}]),
  (pod("waits") | near(term("late")))'
placed
make 'pod("late") | tag("app"; "late") | on("node-2")'
await '.spec.nodeName == "node-2"' pod waits
kubectl delete pods --all >/dev/null

kubectl taint node node-2 example.com/team=data:NoSchedule >/dev/null
make '(pod("web-0") | on("node-0")), (pod("web-1") | on("node-1")) | tag("app"; "web")'
pods 2
try() { make "$words pod(\"$1\") | $2"; placed --field-selector "metadata.name=$1" | sed -E 's/: node-[01]$/: node-0 or node-1/'; kubectl delete pod "$1" >/dev/null; }
try plain 'spread({})'
try honours-taints 'spread({nodeTaintsPolicy: "Honor"})'
try min-domains 'spread({nodeTaintsPolicy: "Honor", minDomains: 3})'
try honours-affinity 'spread({}) | on("node-0")'
try ignores-affinity 'spread({nodeAffinityPolicy: "Ignore"}) | on("node-0")'
try own-version 'spread({matchLabelKeys: ["version"]}) | tag("version"; "2")'
try unknown-key 'spread({topologyKey: "rack"})'
try anyway 'spread({whenUnsatisfiable: "ScheduleAnyway"})'
