# The commands that people type between deployments: explain, edit, events, auth, and quotas on custom resources.
k explain deployment.spec.strategy --recursive | sed '/^DESCRIPTION/,/^$/d'
k explain pod.spec.nothing
k api-resources --api-group rbac.authorization.k8s.io -o wide
k api-resources --categories all -o name
kubectl cluster-info | sed 's/\x1b\[[0-9;]*m//g; s/https:.*/URL/' | head -1

k create configmap settings --from-literal colour=red
KUBE_EDITOR='sed -i s/red/blue/' k edit configmap settings
KUBE_EDITOR=true k edit configmap settings
show .data configmap settings

workload Deployment web nginx:1 '{"replicas": 1}' >web.json
k apply --server-side -f web.json
rolled deployment/web
k scale deployment web --replicas 0
await '.status.observedGeneration == 2 and .status.replicas == null' deployment web
pods 0
k get all
k events --for deployment/web | sed -E 's/^[0-9ms]+  //' | LC_ALL=C sort
k apply --server-side -f web.json

jq -n '{apiVersion: "rbac.authorization.k8s.io/v1", kind: "Role", metadata: {name: "reader"},
  rules: [{apiGroups: [""], resources: ["pods"], verbs: ["get"]}]}' >role.json
k auth reconcile -f role.json
sed -i s/get/list/ role.json
k auth reconcile -f role.json --remove-extra-permissions
k create rolebinding readers --role reader --user jane
await '.subjects' rolebinding readers
k auth can-i --list --as jane
k auth whoami --as jane --as-group staff
k get rolebindings -o wide

jq -n --arg group "$NS.example.com" '{apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition",
  metadata: {name: "boats.\($group)"}, spec: {group: $group, scope: "Namespaced", names: {kind: "Boat", plural: "boats"},
  versions: [{name: "v1", served: true, storage: true, schema: {openAPIV3Schema: {type: "object"}}}]}}' >definition.json
kubectl create -f definition.json >/dev/null
trap 'kubectl delete -f definition.json --wait=false >/dev/null' EXIT
kubectl wait --for condition=Established -f definition.json >/dev/null
k create quota fleet --hard "count/boats.$NS.example.com=1"
# Upstream takes minutes to start counting a new kind.
await '.status.hard' quota fleet
kubectl patch quota fleet --subresource status -p "{\"status\": {\"used\": {\"count/boats.$NS.example.com\": \"0\"}}}" >/dev/null
quiet
for name in first second; do
  jq -n --arg name $name --arg version "$NS.example.com/v1" '{apiVersion: $version, kind: "Boat", metadata: {name: $name}}' >boat.json
  k create -f boat.json
done
k get quota fleet
