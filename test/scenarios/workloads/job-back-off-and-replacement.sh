# A failed pod is replaced after ten seconds; a terminating one holds its place only under the policy Failed.
# The servers of 1.32.3 and 1.33.4 refuse their own controller's status for a resumed Job, so the script cannot end there.
# Since 1.34.
source "$SCENARIO_DIR/words.bash"
counts='.status | {active, terminating, failed, succeeded}'
slow='{"sim.wherry/run-for": "forever", "sim.wherry/stop-after": "4s"}'
{
  job retried '{"backoffLimit": 1}' '{"sim.wherry/exit-code": "1"}'
  job per-index '{"completionMode": "Indexed", "completions": 1, "backoffLimitPerIndex": 1}' '{"sim.wherry/exit-code": "1"}'
  job eager '{}' "$slow"
  job patient '{"podReplacementPolicy": "Failed"}' "$slow"
  job elastic '{"completionMode": "Indexed", "completions": 3, "parallelism": 3}' '{"sim.wherry/run-for": "forever"}'
  job paused '{"activeDeadlineSeconds": 600}' '{"sim.wherry/run-for": "forever"}'
} | k create -f -
for name in eager patient paused; do await '.status.ready == 1' job $name; done
k delete pods -l 'job-name in (eager,patient)' --wait=false
await '.status | .terminating == 1 and .failed == 1' job eager
await '.status.terminating == 1' job patient
for name in eager patient retried per-index; do show "$counts" job $name; done

k patch job elastic -p '{"spec":{"completions":1,"parallelism":1}}'
pods 1 -l job-name=elastic
await '.status | .active == 1 and .terminating == 0' job elastic
show "$counts" job elastic
show "$images" pods -l job-name=elastic

started=$(kubectl get job paused -o 'jsonpath={.status.startTime}')
k patch job paused -p '{"spec":{"suspend":true}}'
pods 0 -l job-name=paused
quiet
k patch job paused -p '{"spec":{"suspend":false}}'
await '.status.ready == 1' job paused
show "$verdicts, ($counts), .status.startTime > \"$started\"" job paused
events Job paused Resumed
k delete job paused --cascade=orphan
await '.items[0].metadata.finalizers == null' pods -l job-name=paused

for name in retried per-index; do
  await 'any(.status.conditions[]?; .type == "Failed")' job $name
  show "$verdicts, ($counts)" job $name
  show '[.items[].metadata.creationTimestamp | fromdate] | max - min | . >= 9 and . <= 13' pods -l job-name=$name
done
show '[.items[].metadata.annotations["batch.kubernetes.io/job-index-failure-count"]] | sort' pods -l job-name=per-index
