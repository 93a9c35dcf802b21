# A CronJob's lastScheduleTime is what was last written, whatever Jobs it has.
jq -n --arg schedule "$(date -u -d '2 hours ago' '+%-M %-H') * * *" '{apiVersion: "batch/v1", kind: "CronJob", metadata: {name: "daily"}, spec: {
  schedule: $schedule, timeZone: "Etc/UTC",
  jobTemplate: {spec: {suspend: true, template: {spec: {restartPolicy: "Never", containers: [{name: "main", image: "app:1"}]}}}}}}' | k create -f -
earlier=$(date -u -d '8 hours ago' +%FT%TZ)
write() { kubectl patch cronjob daily --subresource status --type merge -p "{\"status\":$1}" >/dev/null; quiet; quiet; }
state() {
  kubectl get cronjob daily -o json | jq -c --arg t "$earlier" '{kept: (.status.lastScheduleTime == $t), active: (.status.active | length)}'
  show '.items | length' jobs
}
echo "# a run was missed"
write "{\"lastScheduleTime\":\"$earlier\"}"; state
echo "# the time is wound back while that run is active"
write "{\"lastScheduleTime\":\"$earlier\"}"; state
echo "# the run is forgotten too"
write '{"active":null}'; state
echo "# the same while suspended"
kubectl patch cronjob daily -p '{"spec":{"suspend":true}}' >/dev/null
write "{\"lastScheduleTime\":\"$earlier\",\"active\":null}"; state
show '[.items[].reason] | unique' events --field-selector involvedObject.kind=CronJob
