# An object goes when its last owner has. Owners in another namespace or of an unknown kind, and blocking dependents, have rules of their own.
source "$SCENARIO_DIR/words.bash"
trap 'kubectl delete clusterroles,namespaces -l "scenario=$NS" --wait=false >/dev/null 2>&1' EXIT
ref() { kubectl get "$@" -o json | jq -c '{apiVersion, kind, name: .metadata.name, uid: .metadata.uid}'; }
words='def map($name): object("v1"; "ConfigMap"; $name); def role($name): global("rbac.authorization.k8s.io/v1"; "ClusterRole"; $name);
  def of($owner): .metadata.ownerReferences += [$owner]; def held: .metadata.finalizers = ["example.com/hold"];'
left() { show '.items[] | select(.metadata.name != "kube-root-ca.crt") | .metadata | [.name, [.ownerReferences[]?.name], .finalizers, .deletionTimestamp != null]' configmaps; }
make "$words"'map("one", "two", "front", "parent"), role("owner"), global("v1"; "Namespace"; "other")'
kubectl create configmap far -n "$NS-other" >/dev/null
one=$(ref configmap one) two=$(ref configmap two) front=$(ref configmap front)
make "$words (map(\"of-both\") | of($one) | of($two)), (map(\"of-role\") | of($(ref clusterrole "$NS-owner"))), (map(\"of-far\") | of($(ref configmap far -n "$NS-other"))),
  (map(\"of-wrong-uid\") | of($one | .uid = \"0\")), (map(\"of-unknown-kind\") | of({apiVersion: \"example.com/v1\", kind: \"Thing\", name: \"x\", uid: \"1\"})),
  (role(\"of-map\") | of($one)), (map(\"orphan\") | of($(ref configmap parent))),
  (map(\"blocks\") | held | of($front | .blockOwnerDeletion = true)), (map(\"lingers\") | held | of($front)), (map(\"shared\") | of($front | .blockOwnerDeletion = true) | of($two))"
await 'all(.items[].metadata.name; . != "of-far" and . != "of-wrong-uid")' configmaps
left
k delete configmap/one "clusterrole/$NS-owner"
k delete configmap parent --cascade=orphan
k delete configmap front --cascade=foreground --wait=false
await '.metadata.deletionTimestamp' configmap blocks
quiet
left
show '[.items[].metadata.name]' clusterroles -l "scenario=$NS"
told ConfigMap
told ClusterRole
k patch configmap blocks --type json -p '[{"op":"replace","path":"/metadata/ownerReferences/0/blockOwnerDeletion","value":false}]'
k delete configmap two
await 'all(.items[].metadata.name; . != "front" and . != "of-both" and . != "shared")' configmaps
left
await . serviceaccount default -n "$NS-other"
make 'pod("held") | .metadata += {namespace: (env.NS + "-other"), finalizers: ["example.com/hold"]}'
k delete namespace "$NS-other" --wait=false
await .status.conditions namespace "$NS-other"
show "$conditions" namespace "$NS-other"
k patch pod held -n "$NS-other" --type merge -p '{"metadata":{"finalizers":null}}'
k patch configmap blocks lingers --type merge -p '{"metadata":{"finalizers":null}}'
