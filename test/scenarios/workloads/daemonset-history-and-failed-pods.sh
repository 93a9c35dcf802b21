# A DaemonSet's revisions and labels, and what it does about failed, misplaced and doubled pods.
source "$SCENARIO_DIR/words.bash"
trap 'kubectl taint nodes --all "example.com/$NS-" >/dev/null 2>&1' EXIT
on() { kubectl get pods --field-selector "spec.nodeName=$1" -o name; }
workload DaemonSet agent agent:1 '{"revisionHistoryLimit": 1, "template": {"spec": {"hostNetwork": true,
  "tolerations": [{"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 5}]}}}' |
  jq '.metadata.annotations = {"kubernetes.io/change-cause": "first"}' | k create -f -
rolled daemonset/agent
show '.items[0] | (.metadata | .annotations, (.labels | keys)), .revision, .data' controllerrevisions
show '.items[0] | (.metadata.labels | keys), .spec.tolerations[]' pods
for version in 2 3 2; do k set image daemonset/agent "main=agent:$version"; rolled daemonset/agent; done
await '.items | length == 2' controllerrevisions
k rollout history daemonset/agent
k rollout history daemonset/agent --revision 3
show '[.items[].metadata.labels["pod-template-generation"]]' pods

workload DaemonSet probe probe:1 | k create -f -
k delete daemonset agent
pods 3
failed=$(on node-0)
finish "$failed" Failed 1
await "all(.items[]; \"pod/\" + .metadata.name != \"$failed\")" pods
pods 3
finish "$(on node-1)" Succeeded
events DaemonSet probe SucceededDaemonPod
pods 3
sleep 1
kubectl run double --image probe:1 -l app=probe --overrides '{"spec": {"nodeName": "node-1"}}'
await 'all(.items[]; .metadata.name != "double")' pods
k taint node node-2 "example.com/$NS:NoSchedule"
# A taint that moves no pod goes unnoticed until something else happens.
quiet
table daemonset
k label daemonset probe edited=yes
await '.status.numberMisscheduled == 1' daemonset probe
show .status daemonset probe
pods 3
