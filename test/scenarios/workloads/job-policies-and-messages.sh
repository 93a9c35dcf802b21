# Failure and success policies, limits per index, and the words in which a Job reports each ending.
source "$SCENARIO_DIR/words.bash"
counts='(.status | del(.conditions, .startTime, .completionTime))'
fails='{"sim.wherry/exit-code": "3"}' runs='{"sim.wherry/run-for": "forever"}'
index() { await '.items != []' pods -l "job-name=$1,batch.kubernetes.io/job-completion-index=$2"; kubectl get pods -l "job-name=$1,batch.kubernetes.io/job-completion-index=$2" -o name; }
ended() {
  await 'any(.status.conditions[]?; .type == "Complete" or .type == "Failed")' job "$1"
  show "$verdicts, $counts" job "$1"
}
{
  job code '{"podFailurePolicy": {"rules": [{"action": "Ignore", "onExitCodes": {"operator": "In", "values": [2]}},
    {"action": "FailJob", "onExitCodes": {"containerName": "main", "operator": "NotIn", "values": [1]}}]}}' "$fails"
  job condition '{"podFailurePolicy": {"rules": [{"action": "FailJob", "onPodConditions": [{"type": "Initialized"}]}]}}' "$fails"
  job too-many '{"completionMode": "Indexed", "completions": 4, "backoffLimitPerIndex": 0, "maxFailedIndexes": 1}' "$fails"
  job some '{"completionMode": "Indexed", "completions": 3, "parallelism": 3, "backoffLimitPerIndex": 5,
    "podFailurePolicy": {"rules": [{"action": "FailIndex", "onExitCodes": {"operator": "In", "values": [42]}}]}}' "$runs"
  job leader '{"completionMode": "Indexed", "completions": 4, "parallelism": 4,
    "successPolicy": {"rules": [{"succeededIndexes": "0"}, {"succeededIndexes": "1-3", "succeededCount": 2}]}}' "$runs"
  job queue '{"parallelism": 2}' "$runs"
  job empty '{"completions": 0}'
  job foreign '{"managedBy": "example.com/other"}'
} | k create -f -
for name in code condition too-many empty; do ended $name; done
events Job too-many MaxFailedIndexesExceeded

finish "$(index some 1)" Failed 42
await '.status | .failedIndexes == "1" and .failed == 1 and .ready == 2' job some
show "$counts" job some
finish "$(index some 0)" Succeeded
finish "$(index some 2)" Succeeded
ended some
show '[.items[].metadata | [.annotations["batch.kubernetes.io/job-index-failure-count"], .finalizers]]' pods -l job-name=some

finish "$(index leader 1)" Succeeded
finish "$(index leader 3)" Succeeded
ended leader
events Job leader Completed

mapfile -t workers < <(kubectl get pods -l job-name=queue -o name)
finish "${workers[0]}" Succeeded
await '.status.succeeded == 1' job queue
show "$verdicts, $counts" job queue
finish "${workers[1]}" Failed 1
ended queue
show .status job foreign
k get pods -l job-name=foreign
