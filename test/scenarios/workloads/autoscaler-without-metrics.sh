# With no usage to read, an autoscaler still holds its target within bounds, and its conditions say what it lacks.
source "$SCENARIO_DIR/words.bash"
make 'def scaler($name): object("autoscaling/v2"; "HorizontalPodAutoscaler"; $name) | .spec = {minReplicas: 2, maxReplicas: 3, scaleTargetRef: {apiVersion: "apps/v1", kind: "Deployment", name: $name}};
  def sized($name; $n): workload("Deployment"; $name) | .spec.replicas = $n;
  sized("few"; 1), sized("many"; 5), sized("off"; 0), sized("external"; 2), sized("custom"; 2), sized("shared"; 2), workload("DaemonSet"; "agent"),
  scaler("few", "many", "off", "absent"), (scaler("agent") | .spec.scaleTargetRef.kind = "DaemonSet"), (scaler("unknown") | .spec.scaleTargetRef.kind = "Thing"),
  (scaler("external") | .spec.metrics = [{type: "External", external: {metric: {name: "queue"}, target: {type: "Value", value: 1}}},
    {type: "External", external: {metric: {name: "jobs", selector: app("x")}, target: {type: "AverageValue", averageValue: 1}}}]),
  (scaler("custom") | {metric: {name: "hits"}, target: {type: "AverageValue", averageValue: 1}} as $hits | {describedObject: {apiVersion: "v1", kind: "Service", name: "web"}} as $web
    | .spec.metrics = [{type: "Object", object: ($hits + $web)}, {type: "Object", object: ($hits + $web | .target = {type: "Value", value: 1})}, {type: "Pods", pods: $hits},
      {type: "ContainerResource", containerResource: {name: "memory", container: "main", target: $hits.target}}]),
  (scaler("shared", "shared-too") | .spec.scaleTargetRef.name = "shared")'
await 'all(.items[]; .status.conditions)' hpa
await '[.items[].spec.replicas] == [2, 3]' deployments few many
show ".items[] | [.metadata.name, (.status | del(.conditions))], $verdicts" hpa off absent agent unknown external custom
events HorizontalPodAutoscaler few SuccessfulRescale | grep -v Failed
events HorizontalPodAutoscaler many SuccessfulRescale | grep -v Failed
await 'any(.status.conditions[]; .type == "ScalingActive")' hpa few
show "(.status | del(.conditions)), $verdicts" hpa few
told HorizontalPodAutoscaler | grep -v '^many\|^shared'
await 'any(.status.conditions[]; .reason == "AmbiguousSelector")' hpa shared-too
show '.status.conditions[1].message | sub(" \\(e.g. (?<list>.*)\\)"; ": \(.list)") | split(": ") | [.[0], (.[1][1:-1] | split(" ") | sort)]' hpa shared-too
table hpa
k top pods
