# A Node that is made by hand is tainted by its conditions, and its pods go when it is out of service or deleted.
source "$SCENARIO_DIR/words.bash"
node=$NS-extra
trap '{ kubectl delete daemonsets,pods --all --force; kubectl delete node "$node"; } >/dev/null 2>&1' EXIT
report() {
  kubectl patch node "$node" --subresource status -p "$(jq -n '{status: {conditions: [$ARGS.positional[] | split("=") | {type: .[0], status: .[1], lastHeartbeatTime: (now | todate)}]}}' --args "$@")" >/dev/null
}
announced() { await '.items != []' events -n default --field-selector "involvedObject.name=$node,reason=$1"; }
tainted() { await "[.spec.taints[]?] | length == $1" node "$node"; show '[.spec.taints[]? | [.key, .effect, .timeAdded != null]] | sort' node "$node"; }
make 'global("v1"; "Node"; "extra") | tag(hostname; "extra") | tag(zone; "zone-a") | tag("kubernetes.io/os"; "linux") | .spec.taints = [{key: "example.com/extra", effect: "NoSchedule"}]
  | .status = {capacity: {cpu: 1, memory: "1Gi", pods: 2}, conditions: [{type: "Ready", status: "True", lastHeartbeatTime: (now | todate)}]}'
await .metadata.annotations node "$node"
announced RegisteredNode
tainted 1
show '[.metadata.labels, .metadata.annotations, .spec, .status.allocatable]' node "$node"
make 'pod("a", "b", "c") | on("extra") | .spec.tolerations = [{key: "example.com/extra", operator: "Exists"}]'
placed
kubectl delete pod c >/dev/null
kubectl patch pod a --subresource status -p '{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}' >/dev/null
report MemoryPressure=True DiskPressure=True PIDPressure=True NetworkUnavailable=True
tainted 5
report MemoryPressure=False DiskPressure=False PIDPressure=False NetworkUnavailable=False Ready=False
tainted 3
table node "$node"
show "[.status.phase, ($conditions)]" pod a
k taint node "$node" node.kubernetes.io/out-of-service=nodeshutdown:NoExecute
await 'all(.items[]; .metadata.deletionTimestamp)' pods
told Pod | grep -v Scheduling
report Ready=True
tainted 2
k delete node "$node"
announced RemovingNode
told Node
