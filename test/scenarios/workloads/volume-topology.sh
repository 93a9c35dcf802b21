# A claim that waits for its first consumer is bound where the pod can run, and a bound one ties later pods to that place.
source "$SCENARIO_DIR/words.bash"
trap '{ kubectl delete pods,pvc --all --wait=false; kubectl delete pv,storageclass -l "scenario=$NS" --wait=false; } >/dev/null 2>&1' EXIT
make 'def late: .volumeBindingMode = "WaitForFirstConsumer";
  def at($node): del(.spec.csi) | .spec.local.path = "/mnt" | .spec.nodeAffinity.required.nodeSelectorTerms = [{matchExpressions: [{key: hostname, operator: "In", values: [$node]}]}];
  (class("local") | late), (class("zonal") | late | .provisioner = "example.com/driver" | .allowedTopologies = [{matchLabelExpressions: [{key: zone, values: ["zone-c"]}]}]),
  (volume("one"; "local"; "1Gi") | at("node-1")), (volume("two"; "local"; "5Gi") | at("node-2")),
  (volume("single"; "a"; "1Gi") | .spec.accessModes = ["ReadWriteOncePod"]), (volume("zoned"; "b"; "1Gi") | tag(zone; "zone-b")),
  claim("big"; "local"; "2Gi"), claim("small"; "local"; "1Gi"), claim("third"; "local"; "1Gi"), claim("zonal"; "zonal"; "1Gi"),
  (claim("single"; "a"; "1Gi") | .spec.accessModes = ["ReadWriteOncePod"]), claim("zoned"; "b"; "1Gi")'
await 'all(.items[]; .status.phase == "Bound")' pvc single zoned
events PersistentVolumeClaim third WaitForFirstConsumer
make 'pod("both") | uses("big") | uses("small")'
placed
make '(pod("big") | uses("big")), (pod("single") | uses("single") | on("node-0")), (pod("zoned") | uses("zoned"))'
pods 3 --field-selector spec.nodeName!=
kubectl delete pod both >/dev/null
make '(pod("big-elsewhere") | uses("big") | on("node-0")), (pod("big-and-third") | uses("big") | uses("third")), (pod("single-again") | uses("single")),
  (pod("zoned-elsewhere") | uses("zoned") | on("node-0")), (pod("zonal-elsewhere") | uses("zonal") | on("node-0"))'
placed
make 'pod("zonal") | uses("zonal")'
await '.metadata.annotations["volume.kubernetes.io/storage-provisioner"]' pvc zonal
show '.items[] | [.metadata.name, .spec.volumeName, .metadata.annotations]' pvc
show '[.spec.nodeName, .status.conditions]' pod zonal
# The scenario plays the driver.
make 'volume("made"; "zonal"; "1Gi") | .spec.claimRef = {namespace: env.NS, name: "zonal", uid: "'"$(kubectl get pvc zonal -o 'jsonpath={.metadata.uid}')"'"}'
kubectl delete pod single >/dev/null
await 'all(.items[]; .spec.nodeName)' pods zonal single-again
show .spec.nodeName pod zonal
make 'pod("scratch") | .spec.volumes = [{name: "tmp", ephemeral: {volumeClaimTemplate: (claim("x"; "local"; "1Gi") | {metadata: {labels: {a: "b"}}, spec})}}]'
await .spec.nodeName pod scratch
show '[.metadata.labels, .metadata.ownerReferences, .spec.volumeName]' pvc scratch-tmp
