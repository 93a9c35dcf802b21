# Quotas count by scope, by storage class and by kind; a LimitRange fills in and bounds containers, pods and claims.
source "$SCENARIO_DIR/words.bash"
trap 'kubectl delete priorityclass -l "scenario=$NS" >/dev/null 2>&1' EXIT
make 'def quota($name; $hard): object("v1"; "ResourceQuota"; $name) | .spec.hard = $hard; def scope($s): .spec.scopeSelector.matchExpressions = [$s];
  priority("high"; 1000), (quota("best-effort"; {pods: 1}) | .spec.scopes = ["BestEffort"]), (quota("terminating"; {"limits.memory": "1Gi", cpu: 1}) | .spec.scopes = ["Terminating", "NotBestEffort"]),
  (quota("high"; {pods: 1}) | scope({scopeName: "PriorityClass", operator: "In", values: [env.NS + "-high"]})),
  (quota("cross"; {pods: 0}) | scope({scopeName: "CrossNamespacePodAffinity", operator: "Exists"})),
  quota("things"; {"count/pods": 9, pods: 9, "count/deployments.apps": 0, "services.nodeports": 2, "services.loadbalancers": 1, "requests.example.com/gpu": 1, "requests.storage": "3Gi",
    (env.NS + "-a.storageclass.storage.k8s.io/persistentvolumeclaims"): 1, "count/things.example.com": 1})'
await 'all(.items[]; .status.used)' quota
make 'def brief: .spec.activeDeadlineSeconds = 600; def ports: [{name: "a", port: 1}, {name: "b", port: 2}];
  pod("plain", "plain-again"), (pod("vague") | brief | requests({cpu: 1})), (pod("brief", "brief-again") | brief | limits({cpu: "600m", memory: "600Mi"})),
  (pod("high", "high-again") | ranked("high") | requests({cpu: 1})), (pod("gpu") | limits({cpu: 1, "example.com/gpu": 2})), (pod("done") | requests({cpu: 1}) | .spec.restartPolicy = "Never"),
  (pod("cross") | requests({cpu: 1}) | .spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution = [{topologyKey: hostname, namespaceSelector: {}}]),
  workload("Deployment"; "web"), service("balanced"; {type: "LoadBalancer", ports: ports}), service("outer"; {type: "NodePort", ports: ports}),
  claim("one", "two"; "a"; "1Gi"), claim("large"; "b"; "2500Mi")'
await '.status.used.pods == "3"' quota things
table quota
k describe quota things terminating
k delete pods,services,pvc --all
await '[.items[].status.used[]] | unique == ["0"]' quota
kubectl delete quota --all >/dev/null
make 'object("v1"; "LimitRange"; "range") | .spec.limits = [{type: "Container", min: {cpu: "100m"}, max: {cpu: 2}, default: {memory: "1Gi"}, maxLimitRequestRatio: {cpu: 4}},
  {type: "Pod", max: {memory: "2Gi"}}, {type: "PersistentVolumeClaim", min: {storage: "1Gi"}, max: {storage: "2Gi"}}]'
# kubectl lists these in no fixed order.
k describe limitrange range | LC_ALL=C sort
make '(pod("filled") | .spec.initContainers = [container("init"; {cpu: 1})]), (pod("tiny") | requests({cpu: "50m"})), (pod("large") | limits({cpu: 3, memory: "3Gi"})), (pod("over-default") | requests({memory: "1500Mi"})),
  claim("small"; "a"; "1Mi"), claim("large"; "a"; "3Gi")'
show '.items[] | [.metadata.annotations, .spec.initContainers[].resources, .spec.containers[].resources]' pods
