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
