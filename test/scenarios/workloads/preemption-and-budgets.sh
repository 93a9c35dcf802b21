# Preemption takes the fewest and least pods, spares those under a budget when it can, and says why when it cannot help.
source "$SCENARIO_DIR/words.bash"
trap '{ kubectl delete pods --all --force; kubectl delete priorityclass -l "scenario=$NS"; } >/dev/null 2>&1' EXIT
make 'priority("low"; 10), priority("mid"; 100), priority("high"; 1000), (priority("polite"; 500) | .preemptionPolicy = "Never")'
make '(pod("guarded") | on("node-0") | ranked("low") | tag("app"; "guarded") | requests({cpu: 30})), (pod("mid") | on("node-1") | ranked("mid") | requests({cpu: 30})),
  (pod("small") | on("node-1") | ranked("low") | requests({cpu: 1})), (pod("top") | on("node-2") | ranked("high") | requests({cpu: 30})),
  budget("guarded"; {minAvailable: 1, selector: app("guarded")})'
pods 4
await '.status.currentHealthy == 1' pdb guarded
make '(pod("polite") | ranked("polite") | requests({cpu: 20})), (pod("least") | requests({cpu: 20})), (pod("too-big") | ranked("high") | requests({cpu: 33})),
  (pod("no-help") | ranked("mid") | requests({cpu: 32}) | on("node-1"))'
placed
kubectl delete pods polite least too-big no-help >/dev/null
make 'pod("first") | ranked("high") | requests({cpu: 20})'
await .spec.nodeName pod first
placed
kubectl annotate pod guarded sim.wherry/stop-after=30s >/dev/null
make 'pod("second") | ranked("high") | requests({cpu: 20})'
await .metadata.deletionTimestamp pod guarded
await .status.nominatedNodeName pod second
show '.status.conditions[] | select(.type == "DisruptionTarget") | [.status, .reason, .message]' pod guarded
table pod second -o wide
kubectl delete pod guarded --force >/dev/null 2>&1
await '.status.phase == "Running"' pod second
show '[.spec.nodeName, .status.nominatedNodeName]' pod second
show '[.items[] | select(.reportingComponent == "default-scheduler") | [.reason, .action, .source, .lastTimestamp, .eventTime != null, .related.kind]] | unique[]' events
told Pod | grep -E 'Preempted|first .* Scheduled'
