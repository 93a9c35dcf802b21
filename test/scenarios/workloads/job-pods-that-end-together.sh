# Pods that end at about the same time are judged together: none is cut short, and no further one is started.
source "$SCENARIO_DIR/words.bash"
fails='{"sim.wherry/exit-code": "1"}'
ended() {
  await 'any(.status.conditions[]?; .type == "Complete" or .type == "Failed")' job "$1"
  show '[.status.conditions[].reason], (.status | {succeeded, failed, completedIndexes, failedIndexes})' job "$1"
  table pods -l "job-name=$1"
}
job all-fail '{"parallelism": 4, "backoffLimit": 0}' "$fails" | k create -f -
ended all-fail
job two-indexes '{"completionMode": "Indexed", "completions": 6, "parallelism": 2, "backoffLimitPerIndex": 0, "maxFailedIndexes": 1}' "$fails" | k create -f -
ended two-indexes
job any-one '{"completionMode": "Indexed", "completions": 6, "parallelism": 4, "successPolicy": {"rules": [{"succeededCount": 1}]}}' | k create -f -
ended any-one
