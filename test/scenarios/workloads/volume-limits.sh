# A node takes no more volumes of a driver than its CSINode allows. Pods that share a volume count it once.
source "$SCENARIO_DIR/words.bash"
trap '{ kubectl delete pods,pvc --all --wait=false; kubectl delete pv,csinode -l "scenario=$NS" --wait=false; } >/dev/null 2>&1' EXIT
make '{apiVersion: "storage.k8s.io/v1", kind: "CSINode", metadata: {name: "node-0", labels: {scenario: env.NS}},
    spec: {drivers: [{name: "limited.example.com", nodeID: "0", allocatable: {count: 1}}]}},
  (("a", "b") as $name | (volume($name; $name; "1Gi") | .spec.csi = {driver: "limited.example.com", volumeHandle: $name}), claim($name; $name; "1Gi")),
  volume("other"; "c"; "1Gi"), claim("other"; "c"; "1Gi")'
await 'all(.items[]; .status.phase == "Bound")' pvc
make 'pod("first") | uses("a") | on("node-0")'
placed
make '(pod("same") | uses("a")), (pod("second") | uses("b")), (pod("other") | uses("other")) | on("node-0")'
placed
kubectl delete pod first same >/dev/null
await .spec.nodeName pod second
placed
