# A claim takes the smallest volume that suits it. Neither goes while in use, and a released volume is kept or fails by its policy.
source "$SCENARIO_DIR/words.bash"
trap '{ kubectl delete pods,pvc --all --wait=false; kubectl delete pv,storageclass -l "scenario=$NS" --wait=false; } >/dev/null 2>&1' EXIT
volumes=(pv -l "scenario=$NS")
claims='.items[] | [.metadata.name, .spec.volumeName, .status, .metadata.annotations, .metadata.finalizers]'
make 'class("a"), (class("external") | .provisioner = "example.com/driver"), volume("small"; "a"; "1Gi"), volume("medium"; "a"; "5Gi"), volume("large"; "a"; "50Gi"),
  (volume("gold"; "a"; "60Gi") | tag("tier"; "gold")), (volume("shared"; "a"; "70Gi") | .spec.accessModes += ["ReadWriteMany"]), (volume("block"; "a"; "2Gi") | .spec.volumeMode = "Block"),
  (volume("reserved"; "a"; "80Gi") | .spec.claimRef = {namespace: env.NS, name: "heir"}), (volume("doomed"; "b"; "1Gi") | .spec.persistentVolumeReclaimPolicy = "Delete"),
  (volume("local"; "c"; "1Gi") | .spec.persistentVolumeReclaimPolicy = "Delete" | del(.spec.csi) | .spec.nfs = {server: "nfs.invalid", path: "/"})'
await 'all(.items[]; .status.phase == "Available")' "${volumes[@]}"
make 'def wants($volume): .spec.volumeName = "\(env.NS)-\($volume)";
  claim("fits"; "a"; "2Gi"), (claim("gold"; "a"; "1Gi") | .spec.selector.matchLabels.tier = "gold"), (claim("shared"; "a"; "1Gi") | .spec.accessModes = ["ReadWriteMany"]),
  claim("heir"; "a"; "1Gi"), (claim("named"; "a"; "1Gi") | wants("large")), claim("doomed"; "b"; "1Gi"), claim("local"; "c"; "1Gi"),
  (claim("named-small"; "a"; "3Gi") | wants("small")), (claim("named-block"; "a"; "1Gi") | wants("block")), (claim("named-class"; "b"; "1Gi") | wants("small")),
  (claim("named-taken"; "a"; "1Gi") | wants("medium")), (claim("named-absent"; "a"; "1Gi") | wants("absent")),
  claim("huge"; "a"; "1Ti"), claim("external"; "external"; "1Gi"), claim("no-such-class"; "absent"; "1Gi"), (claim("classless"; "a"; "1Ti") | .spec.storageClassName = "")'
await '[.items[] | select(.status.phase == "Bound")] | length == 7' pvc
await 'any(.items[]; .involvedObject.name == "classless")' events
quiet
show "$claims" pvc
table pvc
told PersistentVolumeClaim
show '.items[] | [.metadata.name, .status.phase, (.spec.claimRef // {} | keys), .metadata.annotations, .metadata.finalizers]' "${volumes[@]}"

make '(pod("user") | uses("fits") | on("node-0")), (pod("waiter") | uses("huge"))'
placed
k delete pvc/fits "pv/$NS-medium" --wait=false
k delete pvc gold doomed local
k patch pvc shared -p '{"spec":{"resources":{"requests":{"storage":"100Gi"}}}}'
make 'pod("late") | uses("fits")'
placed
await '.status.phase == "Failed"' pv "$NS-local"
table "${volumes[@]}"
show '[.status.phase, .status.message]' pv "$NS-local"
k describe pvc fits | sed -E -e "s/ \(lasts .*//" -e 's/[A-Z][a-z]{2}, [0-9]{2} [A-Z][a-z]{2} 2[0-9 :]+[-+][0-9]{4}/TIME/'
kubectl delete pod user >/dev/null
await 'all(.items[]; .metadata.name | endswith("medium") | not)' "${volumes[@]}"
k patch pv "$NS-gold" -p '{"spec":{"claimRef":null}}'
await '.status.phase == "Available"' pv "$NS-gold"
kubectl delete pv "$NS-large" --wait=false >/dev/null
k patch pv "$NS-large" --type merge -p '{"metadata":{"finalizers":null}}'
await '.status.phase == "Lost"' pvc named
show .status pvc named
events PersistentVolumeClaim named ClaimLost
told PersistentVolume
