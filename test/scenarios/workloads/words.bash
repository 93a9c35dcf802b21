# More words, for the scenarios of workload controllers.

# job NAME [SPEC-JSON] [POD-ANNOTATIONS-JSON]: prints a Job whose pods are never restarted.
job() {
  jq -n --arg name "$1" --argjson spec "${2:-"{}"}" --argjson notes "${3:-"{}"}" '{apiVersion: "batch/v1", kind: "Job", metadata: {name: $name},
    spec: ({template: {metadata: {annotations: $notes}, spec: {restartPolicy: "Never", containers: [{name: "main", image: "task:1"}]}}} * $spec)}'
}

# finish POD PHASE [EXIT-CODE]: ends a running pod from outside, as its node would.
finish() {
  await '.status.phase == "Running"' "$1"
  kubectl patch "$1" --subresource status --type merge -p "$(jq -n --arg phase "$2" --argjson code "${3:-0}" '{status: {phase: $phase,
    containerStatuses: [{name: "main", image: "task:1", imageID: "", ready: false, restartCount: 0, state: {terminated: {exitCode: $code, finishedAt: (now | todate)}}}]}}')" >/dev/null
}

# events KIND NAME LAST-REASON: once an object has an event of that reason, prints its different events, sorted.
events() {
  local selector="involvedObject.kind=$1,involvedObject.name=$2"
  await "any(.items[]; .reason == \"$3\")" events --field-selector "$selector"
  echo "? events of $1 $2" | mask
  kubectl get events --field-selector "$selector" -o json |
    jq -r '.items[] | "\(.source.component) \(.type) \(.reason): \(.message)"' | mask | LC_ALL=C sort -u
}
verdicts='(.status.conditions[]? | [.type, .status, .reason, .message])'

# make JQ: creates the objects that a program over objects.jq gives, in order, and prints only complaints.
make() { jq -n -L "$SCENARIO_DIR" "include \"objects\"; $1" | kubectl create -f - 2>&1 >/dev/null | mask; }

# told KIND: prints the different events of all objects of a kind that belong to this scenario, sorted.
told() {
  echo "? events of every $1"
  kubectl get events -A --field-selector "involvedObject.kind=$1" -o json | jq -r '.items[] | select(.involvedObject | .namespace // .name | startswith(env.NS))
    | "\(.involvedObject.name) \(.source.component // .reportingComponent) \(.type) \(.reason): \(.message)"' | mask | LC_ALL=C sort -u
}

# placed [GET-ARGS...]: once the scheduler has seen every pod, prints the node of each, or why it has none.
placed() {
  await 'all(.items[]; .status.conditions)' pods "$@"
  kubectl get pods "$@" -o json | jq -r '.items[] | "\(.metadata.name): \(.spec.nodeName // (.status.conditions[0] | "\(.reason): \(.message)"))"' | mask
}
