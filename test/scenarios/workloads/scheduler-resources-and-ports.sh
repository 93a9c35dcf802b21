# What a pod asks of a node is the sum of its containers, sidecars and overhead; every reason that ruled a node out is counted.
source "$SCENARIO_DIR/words.bash"
trap '{ kubectl delete pods --all --force; kubectl delete runtimeclass "$NS-heavy"; kubectl taint nodes --all example.com/team-; kubectl uncordon node-1
  kubectl patch node node-2 --subresource status -p "{\"status\":{\"capacity\":{\"example.com/gpu\":null},\"allocatable\":{\"example.com/gpu\":null}}}"; } >/dev/null 2>&1' EXIT
port='def port($p): .spec.containers[0].ports = [{containerPort: 80, hostPort: 8080} + $p] | on("node-0");'
kubectl patch node node-2 --subresource status -p '{"status":{"capacity":{"example.com/gpu":"2"},"allocatable":{"example.com/gpu":"2"}}}' >/dev/null
make 'global("node.k8s.io/v1"; "RuntimeClass"; "heavy") | .handler = "heavy" | .overhead.podFixed.cpu = "2"'
make "$port"'(pod("gpu") | limits({"example.com/gpu": 2})), (pod("port") | port({hostIP: "192.0.2.1"}))'
pods 2
make "$port"'def sidecar($cpu): container("side"; {cpu: $cpu}) | .restartPolicy = "Always";
  def byName($names): .spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms = [{matchFields: [$names[] | {key: "metadata.name", operator: "In", values: [.]}]}];
  (pod("everything") | requests({cpu: 40, memory: "1Ti", "ephemeral-storage": "1Pi"}) | limits({"example.com/gpu": 1, "hugepages-2Mi": "2Mi"})),
  (pod("gpu-more") | limits({"example.com/gpu": 1})),
  (pod("init") | .spec.initContainers = [container("init"; {cpu: 33})]),
  (pod("init-after-sidecar") | .spec.initContainers = [sidecar(3), container("init"; {cpu: 30})]),
  (pod("init-before-sidecar") | on("node-1") | .spec.initContainers = [container("init"; {cpu: 30}), sidecar(3)]),
  (pod("sidecar") | requests({cpu: 30}) | .spec.initContainers = [sidecar(3)]),
  (pod("overhead") | requests({cpu: 31}) | .spec.runtimeClassName = env.NS + "-heavy"),
  (pod("pod-level") | .spec.resources.requests.cpu = 33),
  (pod("port-any-address") | port({})), (pod("port-other-address") | port({hostIP: "192.0.2.2"})), (pod("port-udp") | port({protocol: "UDP"})),
  (pod("port-of-sidecar") | on("node-0") | .spec.initContainers = [sidecar(0) | .ports = [{containerPort: 80, hostPort: 8080}]]),
  (pod("named") | byName(["node-0"]) | requests({cpu: 33})), (pod("named-absent") | byName(["node-9"])), (pod("named-twice") | byName(["node-0", "node-1"])),
  (pod("claim-absent") | uses("absent"))'
# Where pod-level resources are dropped, that pod fits every node equally well.
placed | sed 's/^pod-level: node-./pod-level: some node/'
kubectl delete pods --field-selector spec.nodeName= >/dev/null
kubectl taint node node-2 example.com/team=data:NoSchedule >/dev/null
kubectl cordon node-1 >/dev/null
await .spec.taints node node-1
make "$port"'(pod("mixed-cpu") | requests({cpu: 33})), (pod("mixed-port") | port({}) | del(.spec.nodeSelector)), (pod("mixed-selector") | on("node-9")),
  (pod("tolerant") | on("node-1") | .spec.tolerations = [{operator: "Exists"}]) | tag("round"; "2")'
placed -l round=2
make 'workload("DaemonSet"; "big") | .spec.template |= requests({cpu: 33})'
await '.items | length == 2' pods -l app=big
placed -l app=big | sort
await '.status.currentNumberScheduled == 2' daemonset big
show .status daemonset big
k delete daemonset big
