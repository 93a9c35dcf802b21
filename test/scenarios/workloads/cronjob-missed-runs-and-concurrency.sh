# A CronJob runs the latest time that it missed. Moving lastScheduleTime back stands in for waiting.
source "$SCENARIO_DIR/words.bash"
cronjob() {
  job "$1" '{}' "${3:-"{}"}" | jq --argjson spec "$2" '.kind = "CronJob" |
    .spec = {schedule: "0 0 1 1 *", jobTemplate: {metadata: {labels: {cron: .metadata.name}, annotations: {note: "kept"}}, spec}} + $spec'
}
rewind() { kubectl patch cronjob "$1" --subresource status --type merge -p "{\"status\":{\"lastScheduleTime\":\"${2:-2020}-01-01T00:00:00Z\"}}" >/dev/null; }
# Upstream looks at a new schedule only when something else changes, hence the label.
reschedule() { k patch cronjob "$1" -p '{"spec":{"schedule":"0 1 1 1 *"}}'; kubectl label cronjob "$1" edited=yes >/dev/null; }
# Jobs are named for the minute that they were due in.
told() { events CronJob "$@" | sed -E 's/-(HASH|[0-9]{8})\b/-MINUTE/' | LC_ALL=C sort -u; }
runs='{"sim.wherry/run-for": "forever"}'
{
  cronjob zoned '{"timeZone": "Asia/Kolkata", "successfulJobsHistoryLimit": 1}'
  cronjob forbid '{"concurrencyPolicy": "Forbid"}' "$runs"
  cronjob replace '{"concurrencyPolicy": "Replace"}' "$runs"
  cronjob allow '{}' "$runs"
  cronjob late '{"startingDeadlineSeconds": 10}'
  cronjob held '{"suspend": true}'
  cronjob never '{"schedule": "0 0 30 2 *"}'
} | k create -f -
for name in zoned forbid replace late held; do rewind $name; done
rewind allow 1900
await '.status.lastSuccessfulTime' cronjob zoned
for name in forbid replace allow; do await '.status.active | length == 1' cronjob $name; done
show '.items[].metadata | .labels, (.annotations | map_values(sub("^[0-9]{4}"; "YEAR"))), .ownerReferences[0].kind' jobs -l cron=zoned
show '.status | keys, (.active[0] | keys)' cronjob allow
for name in zoned forbid replace allow; do reschedule $name; done
await '.status.active | length == 2' cronjob allow
told zoned SuccessfulDelete
told forbid JobAlreadyActive
told replace SuccessfulDelete
told allow TooManyMissedTimes
told never InvalidSchedule
show '[.items[].metadata.labels.cron]' jobs

kubectl delete jobs -l cron=forbid >/dev/null
await '.status.lastScheduleTime | endswith("T01:00:00Z")' cronjob forbid
told forbid MissingJob
k patch cronjob held -p '{"spec":{"suspend":false}}'
await '.status.lastSuccessfulTime' cronjob held
k create job by-hand --from cronjob/late
await '.status.lastSuccessfulTime' cronjob late
told late UnexpectedJob
